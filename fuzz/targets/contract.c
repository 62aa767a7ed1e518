/* A contract, tare's or krabka's: read, sealed, and used to judge a small record. */
#include "formats/krabka/krabka.h"
#include "use_verdict.h"
#include "values/own_metrics.h"

enum { CELLS_MEASURED = 3, ROUNDS_MEASURED = 12 };

static void add_trial(struct record *record, const struct contract *contract,
                      const struct contract_cell *cell, uint32_t round, enum side side)
{
    struct trial *trial = record_add_trial(record, record_cell(record, cell->id), round, side,
                                           record->trials.count + 1);
    double value = 100 + round + 10 * side;
    trial_set_real(trial, record_metric(record, "wall_seconds"), value);
    VECTOR_EACH (budget, &contract->budgets)
        trial_set_real(trial, record_metric(record, budget->metric), value);
    VECTOR_EACH (budget, &cell->budgets)
        trial_set_real(trial, record_metric(record, budget->metric), value);
    VECTOR_EACH (expectation, &cell->expect)
        trial_set_real(trial, record_metric(record, expectation->metric), expectation->value);
}

static void judge_a_run(const struct contract *contract)
{
    SCOPED(record) record = {.design = contract->rule->design};
    for (uint32_t round = 1; round <= ROUNDS_MEASURED && round <= contract->rounds.most; round++)
        for (size_t cell = 0; cell < CELLS_MEASURED && cell < contract->cells.count; cell++)
            for (uint32_t turn = 1; turn <= SIDE_COUNT; turn++)
                add_trial(&record, contract, &contract->cells.items[cell], round,
                          (round + turn) % SIDE_COUNT);
    use_verdict(&record, contract);
}

/* Its own text stands in for what a cell prints. */
static void find_own_metrics(const struct contract *contract)
{
    SCOPED(record) record = {0};
    struct capture output = {.text = contract->bytes};
    struct error error = {""};
    for (size_t i = 0; i < CELLS_MEASURED && i < contract->cells.count; i++) {
        const struct contract_cell *cell = &contract->cells.items[i];
        struct trial *trial =
            record_add_trial(&record, record_cell(&record, cell->id), 1, SIDE_CANDIDATE, i + 1);
        explained(own_metrics_check(cell, &error) &&
                      own_metrics_add(&record, trial, cell, &output, &error),
                  &error);
    }
}

/* Sealing what was sealed changes nothing. */
static void seal_twice(struct contract *contract)
{
    struct error error = {""};
    REQUIRE(contract_seal(contract, &error), error.message);
    SCOPED(contract) copy = {0};
    REQUIRE(contract_parse(contract->bytes.data, contract->bytes.length, "sealed", &copy, &error) &&
                contract_seal(&copy, &error),
            error.message);
    require_same(&contract->bytes, &copy.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(contract) contract = {0};
    struct error error = {""};
    if (explained(contract_parse_any((const char *)data, size, "input", &contract, &error),
                  &error)) {
        explained(contract_check_runnable(&contract, "input", &error), &error);
        explained(judge_check_can_fail(&contract, &error), &error);
        find_own_metrics(&contract);
        judge_a_run(&contract);
        if (!contract_is_krabkas(&contract))
            seal_twice(&contract);
    }
    return 0;
}
