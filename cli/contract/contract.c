/* A contract in memory: its defaults, and which budget applies where. */
#include "contract/contract.h"

void contract_init(struct contract *contract)
{
    *contract = (struct contract){.rule = &paired_rule,
                                  .rounds = {DEFAULT_LEAST_ROUNDS, DEFAULT_MOST_ROUNDS},
                                  .alpha = 0.05,
                                  .gate_performance = true};
}

void contract_name_after(struct contract *contract, const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *dot = strrchr(name, '.');
    if (!contract->name)
        contract->name = copy_bytes(name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

void record_bind_contract(struct record *record, const struct contract *contract)
{
    if (contract->name)
        replace_text(&record->contract.name, contract->name);
    replace_text(&record->contract.sha256, contract->digest.hex);
    buffer_truncate(&record->contract.bytes, 0);
    buffer_append(&record->contract.bytes, contract->bytes.data, contract->bytes.length);
    VECTOR_EACH (notice, &contract->notices)
        record_warn(record, "%s", *notice);
}

bool contract_accept(struct contract *contract, struct acceptance acceptance)
{
    VECTOR_EACH (cell, &contract->cells)
        if (text_equals(cell->id, acceptance.pattern))
            return acceptances_add(&contract->accept, acceptance);
    OWNED char *written = acceptance.pattern;
    const char *slash = strrchr(written, '/');
    const char *last = slash ? slash + 1 : written;
    OWNED char *metric = metric_expand_short_name(last);
    /* After a slash it may also be a benchmark, as in Encode/cpu, so both are kept. */
    if (slash && !text_equals(metric, last))
        (void)acceptances_add(&contract->accept,
                              (struct acceptance){copy_text(written), acceptance.max_worse,
                                                  copy_text(acceptance.reason)});
    acceptance.pattern = format_text("%.*s%s", (int)(last - written), written, metric);
    return acceptances_add(&contract->accept, acceptance);
}

void contract_from_record(struct contract *contract, const struct record *record)
{
    contract_init(contract);
    contract->rule = rule_for_design(record->design);
    if (contract->rule->fixed_rounds)
        contract->rounds.most = LEAST_FIXED_ROUNDS;
    VECTOR_EACH (trial, &record->trials)
        if (trial->round > contract->rounds.most)
            contract->rounds.most = trial->round;
    if (contract->rule->fixed_rounds)
        contract->rounds.least = contract->rounds.most;
    VECTOR_EACH (cell, &record->cells)
        vector_push(&contract->cells)->id = copy_text(cell->name);
}

bool contract_has_budgets(const struct contract *contract)
{
    VECTOR_EACH (cell, &contract->cells)
        if (cell->budgets.count)
            return true;
    return contract->budgets.count > 0;
}

bool contract_cell_uses(const struct contract_cell *cell, const struct budget *budget)
{
    VECTOR_EACH (pattern, &cell->budgeted)
        if (wildcard_matches(*pattern, budget->metric) ||
            wildcard_matches(budget->metric, *pattern))
            return true;
    return !cell->has_budgeted;
}

const struct budget *contract_find_budget(const struct contract *contract,
                                          const struct contract_cell *cell, const char *metric)
{
    const struct budget *own = budgets_find(&cell->budgets, metric);
    bool listed = !cell->has_budgeted;
    VECTOR_EACH (pattern, &cell->budgeted)
        listed |= wildcard_matches(*pattern, metric);
    return own || !listed ? own : budgets_find(&contract->budgets, metric);
}

bool contract_check_runnable(const struct contract *contract, const char *name, struct error *error)
{
    if (!rule_check_can_gate(contract->rule, error))
        return fail_within(error, "%s", name);
    VECTOR_EACH (cell, &contract->cells)
        if (!cell->run &&
            !(contract->sides[SIDE_REFERENCE].run && contract->sides[SIDE_CANDIDATE].run))
            return fail(error, "%s:%zu: the cell \"%s\" has no \"run\" command", name, cell->line,
                        cell->id);
    return true;
}
