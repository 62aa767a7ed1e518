/* What must hold of every decision rule, on seeded random records. */
#include "judge/judge.h"
#include "support/random.h"
#include "support/unit.h"

enum { CASES = 200, CELLS = 3, MOST_PAIRS = 40 };
static const char *const cell_names[CELLS] = {"a", "b", "c"};

/* Whole numbers, so that there are ties, and so that the changes below round nothing. */
struct experiment {
    enum design design;
    uint32_t pairs;
    double values[CELLS][SIDE_COUNT][MOST_PAIRS];
    double max_worse;
    double slack;
    enum direction better;
    bool cells_reversed;
};

static struct experiment experiment_of(enum design design, unsigned number)
{
    uint64_t random = random_for_case(number);
    struct experiment made = {.design = design, .better = BETTER_LOWER};
    made.pairs = 10 + random_below(&random, MOST_PAIRS - 9);
    made.max_worse = (1 + random_below(&random, 8)) / 64.0;
    made.slack = number % 3 ? 0 : random_below(&random, 20);
    for (size_t cell = 0; cell < CELLS; cell++) {
        uint32_t noise = 2 + random_below(&random, 300);
        double centres[SIDE_COUNT] = {1000, 900 + random_below(&random, 300)};
        for (size_t side = 0; side < SIDE_COUNT; side++)
            for (size_t i = 0; i < made.pairs; i++)
                made.values[cell][side][i] = centres[side] + random_below(&random, noise);
    }
    return made;
}

static void add_round(struct record *record, const struct experiment *experiment, uint32_t index)
{
    for (size_t turn = 0; turn < CELLS; turn++) {
        size_t cell = experiment->cells_reversed ? CELLS - 1 - turn : turn;
        for (uint32_t position = 0; position < SIDE_COUNT; position++) {
            enum side side = (position + index) % SIDE_COUNT;
            struct trial *trial = record_add_trial(record, record_cell(record, cell_names[cell]),
                                                   index + 1, side, record->trials.count + 1);
            trial_set_real(trial, record_metric(record, "m"),
                           experiment->values[cell][side][index]);
        }
    }
}

static struct contract contract_of(const struct experiment *experiment, const struct record *record)
{
    struct contract contract = {0};
    contract_from_record(&contract, record);
    struct budget *budget = budgets_add(&contract.budgets, "m");
    budget->max_worse = experiment->max_worse;
    budget->better = experiment->better;
    budget->slack = (struct amount){.given = experiment->slack > 0, .value = experiment->slack};
    return contract;
}

/* The pointers in the results are stale. */
struct judged {
    enum outcome outcome;
    struct result cells[CELLS];
};

static struct judged judge_record(const struct record *record, const struct contract *contract)
{
    struct verdict verdict;
    struct error error;
    if (!judge(record, contract, &verdict, &error))
        fail_msg("%s", error.message);
    struct judged judged = {verdict.outcome};
    assert_int_equal(verdict.cells.count, CELLS);
    VECTOR_EACH (cell, &verdict.cells)
        judged.cells[cell->name[0] - 'a'] = cell->results.items[0];
    verdict_free(&verdict);
    return judged;
}

static struct judged judge_experiment(const struct experiment *experiment)
{
    struct record record = {.design = experiment->design};
    for (uint32_t index = 0; index < experiment->pairs; index++)
        add_round(&record, experiment, index);
    struct contract contract = contract_of(experiment, &record);
    struct judged judged = judge_record(&record, &contract);
    contract_free(&contract);
    record_free(&record);
    return judged;
}

/* Checks that `change` alters no status and no figure, under any rule. */
static void assert_invariant(void (*change)(struct experiment *experiment))
{
    for (enum design design = DESIGN_RANDOMIZED; design <= DESIGN_BLOCKS; design++) {
        unsigned seen = 0;
        for (unsigned number = 0; number < CASES; number++) {
            struct experiment experiment = experiment_of(design, number);
            struct judged before = judge_experiment(&experiment);
            change(&experiment);
            struct judged after = judge_experiment(&experiment);
            assert_int_equal(after.outcome, before.outcome);
            for (size_t cell = 0; cell < CELLS; cell++) {
                const struct result *a = &before.cells[cell];
                const struct result *b = &after.cells[cell];
                if (a->status != b->status || fabs(a->worse_change - b->worse_change) > 1e-12)
                    fail_msg("%s case %u: %s at %g became %s at %g", design_names[design], number,
                             status_names[a->status], a->worse_change, status_names[b->status],
                             b->worse_change);
                seen |= 1U << a->status;
            }
        }
        /* The cases fall on both sides of their budgets. */
        assert_true(seen >> STATUS_WITHIN_BUDGET & seen >> STATUS_MATERIAL_REGRESSION & 1);
    }
}

static void multiply(struct experiment *experiment, double factor)
{
    for (size_t cell = 0; cell < CELLS; cell++)
        for (size_t side = 0; side < SIDE_COUNT; side++)
            for (size_t i = 0; i < experiment->pairs; i++)
                experiment->values[cell][side][i] *= factor;
    experiment->slack *= fabs(factor);
}

static void rescale(struct experiment *experiment)
{
    multiply(experiment, experiment->pairs % 2 ? 0x1p-40 : 0x1p40);
}

TEST(the_unit_of_a_metric_changes_nothing)
{
    assert_invariant(rescale);
}

static void mirror(struct experiment *experiment)
{
    multiply(experiment, -1);
    experiment->better = BETTER_HIGHER;
}

TEST(higher_is_better_is_the_mirror_of_lower_is_better)
{
    assert_invariant(mirror);
}

static void reverse_cells(struct experiment *experiment)
{
    experiment->cells_reversed = true;
}

TEST(the_order_of_cells_changes_nothing)
{
    assert_invariant(reverse_cells);
}

/* From best to worst. Noise that the spread rule refuses is the same under any budget. */
static int severity(enum status status)
{
    return status == STATUS_MATERIAL_REGRESSION ? 2 : status == STATUS_INCONCLUSIVE ? 1 : 0;
}

TEST(a_wider_budget_never_makes_a_status_worse)
{
    for (enum design design = DESIGN_RANDOMIZED; design <= DESIGN_BLOCKS; design++) {
        size_t eased = 0;
        for (unsigned number = 0; number < CASES; number++) {
            struct experiment experiment = experiment_of(design, number);
            struct judged narrow = judge_experiment(&experiment);
            experiment.max_worse += number % 2 ? (1 + number % 5) / 128.0 : 0;
            experiment.slack += number % 2 ? 0 : 1 + number % 40;
            struct judged wide = judge_experiment(&experiment);
            for (size_t cell = 0; cell < CELLS; cell++) {
                int step = severity(wide.cells[cell].status) - severity(narrow.cells[cell].status);
                if (step > 0)
                    fail_msg("%s case %u", design_names[design], number);
                eased += step < 0;
            }
        }
        assert_true(eased > 0);
    }
}

TEST(a_run_that_stops_when_told_gets_the_verdict_of_all_its_rounds)
{
    for (unsigned number = 0; number < CASES / 4; number++) {
        struct experiment experiment = experiment_of(DESIGN_RANDOMIZED, number);
        struct judged whole = judge_experiment(&experiment);
        struct record record = {.design = DESIGN_RANDOMIZED};
        for (uint32_t index = 0; index < experiment.pairs; index++) {
            add_round(&record, &experiment, index);
            struct contract contract = contract_of(&experiment, &record);
            struct judged prefix = judge_record(&record, &contract);
            for (size_t cell = 0; cell < CELLS; cell++) {
                struct standing standing;
                struct error error;
                assert_true(judge_standing(&record, &contract, cell, &standing, &error));
                assert_int_equal(standing.focus.status, prefix.cells[cell].status);
                assert_int_equal(standing.finished, standing.focus.status != STATUS_INCONCLUSIVE);
                if (standing.finished) {
                    assert_int_equal(standing.focus.status, whole.cells[cell].status);
                    assert_near(standing.focus.worse_change, whole.cells[cell].worse_change, 0);
                }
            }
            contract_free(&contract);
        }
        record_free(&record);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_unit_of_a_metric_changes_nothing),
        cmocka_unit_test(higher_is_better_is_the_mirror_of_lower_is_better),
        cmocka_unit_test(the_order_of_cells_changes_nothing),
        cmocka_unit_test(a_wider_budget_never_makes_a_status_worse),
        cmocka_unit_test(a_run_that_stops_when_told_gets_the_verdict_of_all_its_rounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
