/* The keys of a contract. docs/contracts.md says what each means. */
#include "contract/contract_keys.h"

#include "contract/contract.h"

const struct key contract_keys[] = {
    {"name", KEY_TEXT, offsetof(struct contract, name)},
    {"rule", KEY_RULE, offsetof(struct contract, rule)},
    {"rounds", KEY_ROUNDS, offsetof(struct contract, rounds)},
    {"max_time", KEY_DURATION, offsetof(struct contract, max_time_seconds)},
    {"hook_timeout", KEY_DURATION, offsetof(struct contract, hook_timeout_seconds)},
    {"warmup", KEY_COUNT, offsetof(struct contract, warmup)},
    {"alpha", KEY_NUMBER, offsetof(struct contract, alpha)},
    {"gate_performance", KEY_BOOL, offsetof(struct contract, gate_performance)},
    {"heap", KEY_BOOL, offsetof(struct contract, heap)},
    {"lockstep", KEY_SWITCH, offsetof(struct contract, lockstep)},
    {"cpus", KEY_TEXT, offsetof(struct contract, cpus)},
    {"allow_same", KEY_SWITCH, offsetof(struct contract, allow_same)},
    {"allow_missing", KEY_BOOL, offsetof(struct contract, allow_missing)},
    {"accept", KEY_ACCEPT, 0},
    {"reference", KEY_SIDE, offsetof(struct contract, sides[SIDE_REFERENCE])},
    {"candidate", KEY_SIDE, offsetof(struct contract, sides[SIDE_CANDIDATE])},
    {"services", KEY_SERVICES, 0},
    {"cells", KEY_CELLS, 0},
    {"budgets", KEY_BUDGETS, offsetof(struct contract, budgets)},
    {0},
};

const struct key side_keys[] = {
    {"label", KEY_TEXT, offsetof(struct contract_side, label)},
    {"git", KEY_TEXT, offsetof(struct contract_side, git)},
    {"build", KEY_TEXT, offsetof(struct contract_side, build)},
    {"run", KEY_TEXT, offsetof(struct contract_side, run)},
    {"image", KEY_TEXT, offsetof(struct contract_side, image)},
    {"image_digest", KEY_TEXT, offsetof(struct contract_side, image_digest)},
    {"env", KEY_ENV, offsetof(struct contract_side, env)},
    {0},
};

const struct key service_keys[] = {
    {"name", KEY_TEXT, offsetof(struct contract_service, name)},
    {"start", KEY_TEXT, offsetof(struct contract_service, start)},
    {"ready", KEY_TEXT, offsetof(struct contract_service, ready)},
    {"ready_timeout", KEY_DURATION, offsetof(struct contract_service, ready_timeout_seconds)},
    {"snapshot", KEY_TEXT, offsetof(struct contract_service, snapshot)},
    {"metrics", KEY_TEXT, offsetof(struct contract_service, metrics)},
    {"env", KEY_ENV, offsetof(struct contract_service, env)},
    {0},
};

const struct key cell_keys[] = {
    {"id", KEY_ID, offsetof(struct contract_cell, id)},
    {"name", KEY_FREE_ID, offsetof(struct contract_cell, id)},
    {"run", KEY_TEXT, offsetof(struct contract_cell, run)},
    {"setup", KEY_TEXT, offsetof(struct contract_cell, setup)},
    {"teardown", KEY_TEXT, offsetof(struct contract_cell, teardown)},
    {"prepare", KEY_TEXT, offsetof(struct contract_cell, prepare)},
    {"conclude", KEY_TEXT, offsetof(struct contract_cell, conclude)},
    {"cleanup", KEY_TEXT, offsetof(struct contract_cell, cleanup)},
    {"input", KEY_TEXT, offsetof(struct contract_cell, input)},
    {"parse", KEY_TEXT, offsetof(struct contract_cell, parse)},
    {"cells_from", KEY_TEXT, offsetof(struct contract_cell, cells_from)},
    {"suite", KEY_TEXT, offsetof(struct contract_cell, suite)},
    {"timeout", KEY_DURATION, offsetof(struct contract_cell, timeout_seconds)},
    {"env", KEY_ENV, offsetof(struct contract_cell, env)},
    {"metrics", KEY_METRICS, 0},
    {"expect", KEY_EXPECT, 0},
    {"budgeted", KEY_BUDGETED, 0},
    {"budgets", KEY_BUDGETS, offsetof(struct contract_cell, budgets)},
    {"default_budgets", KEY_SWITCH, offsetof(struct contract_cell, default_budgets)},
    {"new", KEY_SWITCH, offsetof(struct contract_cell, is_new)},
    {0},
};

const struct key metric_keys[] = {
    {"pointer", KEY_TEXT, offsetof(struct own_metric, pointer)},
    {"pattern", KEY_TEXT, offsetof(struct own_metric, pattern)},
    {"unit", KEY_TEXT, offsetof(struct own_metric, unit)},
    {"better", KEY_DIRECTION, offsetof(struct own_metric, better)},
    {0},
};

const struct key budget_keys[] = {
    {"max_worse", KEY_PERCENT, offsetof(struct budget, max_worse)},
    {"better", KEY_DIRECTION, offsetof(struct budget, better)},
    {"slack", KEY_AMOUNT, offsetof(struct budget, slack)},
    {"limit", KEY_AMOUNT, offsetof(struct budget, limit)},
    {"exact", KEY_BOOL, offsetof(struct budget, exact)},
    {"spread_multiplier", KEY_NUMBER, offsetof(struct budget, spread_multiplier)},
    {"max_spread", KEY_PERCENT, offsetof(struct budget, max_spread)},
    {0},
};

const struct key accept_keys[] = {
    {"pattern", KEY_TEXT, offsetof(struct acceptance, pattern)},
    {"max_worse", KEY_PERCENT, offsetof(struct acceptance, max_worse)},
    {"reason", KEY_TEXT, offsetof(struct acceptance, reason)},
    {0},
};

const struct key round_keys[] = {
    {"min", KEY_COUNT, offsetof(struct round_limits, least)},
    {"max", KEY_COUNT, offsetof(struct round_limits, most)},
    {0},
};

static void free_keys(const struct key *key, void *owner)
{
    struct contract *contract = owner;
    struct contract_cell *cell = owner;
    for (; key->name; key++) {
        void *field = (char *)owner + key->offset;
        switch (key->type) {
        case KEY_TEXT:
        case KEY_ID:
            replace_text(field, NULL);
            break;
        case KEY_ACCEPT:
            VECTOR_EACH (acceptance, &contract->accept)
                acceptance_free(acceptance);
            vector_free(&contract->accept);
            break;
        case KEY_ENV:
            text_pairs_free(field);
            break;
        case KEY_BUDGETED:
            text_list_free(&cell->budgeted);
            break;
        case KEY_EXPECT:
            VECTOR_EACH (expectation, &cell->expect)
                free(expectation->metric);
            vector_free(&cell->expect);
            break;
        case KEY_METRICS:
            VECTOR_EACH (metric, &cell->metrics) {
                free(metric->name);
                free_keys(metric_keys, metric);
            }
            vector_free(&cell->metrics);
            break;
        case KEY_BUDGETS:
            budgets_free(field);
            break;
        case KEY_SIDE:
            free_keys(side_keys, field);
            break;
        case KEY_SERVICES:
            VECTOR_EACH (service, &contract->services)
                free_keys(service_keys, service);
            vector_free(&contract->services);
            break;
        case KEY_CELLS:
            VECTOR_EACH (each, &contract->cells)
                free_keys(cell_keys, each);
            vector_free(&contract->cells);
            break;
        default:
            break;
        }
    }
}

void contract_free(struct contract *contract)
{
    free_keys(contract_keys, contract);
    buffer_free(&contract->bytes);
    text_list_free(&contract->notices);
    text_list_free(&contract->ungated_modes);
    *contract = (struct contract){0};
}
