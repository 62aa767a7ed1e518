/* The paired rule's published vectors, and its error rates on recorded traces. */
#include <stdio.h>

#include "rules/rule.h"
#include "rules/statistics.h"
#include "support/unit.h"
#include "util/file.h"

enum { MOST_PAIRS = 200 };

static struct result judge_pairs(double *reference, double *candidate, size_t pairs, double allowed)
{
    static struct budget budget;
    budget.max_worse = allowed;
    struct result result = {.budget = &budget, .better = BETTER_LOWER};
    struct test test = {{reference, candidate}, {pairs, pairs}, 0.05, 1, 10};
    rule_apply(&paired_rule, &test, &result);
    return result;
}

static uint64_t draw(uint64_t *counter)
{
    ++*counter;
    return hash_bytes(counter, sizeof *counter, 7);
}

static double uniform(uint64_t *counter)
{
    return (double)(draw(counter) >> 11) * 0x1p-53;
}

TEST(evidence_matches_its_vectors)
{
    assert_near(exp(log_evidence(9, 1)), 17.5425, 5e-5);
    assert_near(exp(log_evidence(20, 10)), 2.4646, 5e-5);
    assert_near(exp(log_evidence(60, 40)), 2.7392, 5e-5);
    assert_true(isfinite(log_evidence(1000000, 1000000)));
}

TEST(wins_needed_match_their_vectors)
{
    static const size_t vectors[][2] = {{10, 10},  {20, 17},   {30, 23}, {50, 36},
                                        {100, 65}, {200, 121}, {6, 0}};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        assert_int_equal(wins_needed(vectors[i][0], 20), vectors[i][1]);
    assert_int_equal(tosses_needed(20), 7);
}

TEST(the_first_crossing_is_final)
{
    double reference[100];
    double candidate[100];
    for (size_t i = 0; i < 100; i++) {
        reference[i] = 100;
        candidate[i] = i < 10 ? 120 : 50;
    }
    struct result result = judge_pairs(reference, candidate, 100, 0.05);
    assert_int_equal(result.status, STATUS_MATERIAL_REGRESSION);
    assert_int_equal(result.samples[SIDE_REFERENCE], 10);
    assert_near(result.worse_change, 0.2, 1e-12);
    assert_near(result.medians[SIDE_CANDIDATE], 120, 0);
}

TEST(the_interval_agrees_with_the_status_on_random_pairs)
{
    uint64_t counter = 0;
    size_t seen[STATUS_MATERIAL_REGRESSION + 1] = {0};
    for (int run = 0; run < 3000; run++) {
        double reference[MOST_PAIRS];
        double candidate[MOST_PAIRS];
        size_t pairs = 10 + draw(&counter) % 100;
        double effect = 0.85 + 0.3 * uniform(&counter);
        for (size_t i = 0; i < pairs; i++) {
            reference[i] = 1 + 0.2 * uniform(&counter);
            candidate[i] = effect * (1 + 0.2 * uniform(&counter));
        }
        struct result result = judge_pairs(reference, candidate, pairs, 0.05);
        seen[result.status]++;
        assert_int_equal(result.status == STATUS_MATERIAL_REGRESSION, result.interval[0] > 0.05);
        assert_int_equal(result.status == STATUS_WITHIN_BUDGET || result.status == STATUS_IMPROVED,
                         result.interval[1] <= 0.05);
        assert_int_equal(result.status == STATUS_IMPROVED, result.interval[1] < 0);
        assert_true(result.interval[0] <= result.worse_change);
        assert_true(result.worse_change <= result.interval[1]);
    }
    assert_true(seen[STATUS_IMPROVED] && seen[STATUS_WITHIN_BUDGET] && seen[STATUS_INCONCLUSIVE] &&
                seen[STATUS_MATERIAL_REGRESSION]);
}

struct rates {
    double fail, pass, pairs;
};

/* Pairs consecutive runs by a coin, from a random start, with the change multiplied in. */
static struct rates replay(const double *trace, double change)
{
    enum { RUNS = 3000 };
    struct rates rates = {0};
    uint64_t counter = 0;
    for (int run = 0; run < RUNS; run++) {
        double reference[MOST_PAIRS];
        double candidate[MOST_PAIRS];
        const double *next = trace + draw(&counter) % 1600;
        for (size_t i = 0; i < MOST_PAIRS; i++, next += 2) {
            uint64_t coin = draw(&counter) & 1;
            reference[i] = next[coin];
            candidate[i] = next[!coin] * (1 + change);
        }
        struct result result = judge_pairs(reference, candidate, MOST_PAIRS, 0.02);
        rates.fail += 100.0 / RUNS * (result.status == STATUS_MATERIAL_REGRESSION);
        rates.pass += 100.0 / RUNS *
                      (result.status == STATUS_WITHIN_BUDGET || result.status == STATUS_IMPROVED);
        rates.pairs += (double)result.samples[SIDE_REFERENCE] / RUNS;
    }
    return rates;
}

TEST(a_machine_that_slows_down_raises_few_false_alarms_at_the_budget)
{
    double trace[2000];
    uint64_t counter = 0;
    for (size_t i = 0; i < COUNT_OF(trace); i++)
        trace[i] = (1 + (double)i / 500) * (i % 2 ? 1.1 : 1) * (1 + 0.01 * uniform(&counter));
    assert_true(replay(trace, 0.02).fail < 5);
    assert_true(replay(trace, 0.25).fail > 99);
}

TEST(recorded_traces_give_the_expected_rates)
{
    static const struct {
        const char *name;
        struct rates unchanged, at_budget, slower;
    } expected[] = {
        {"gcc-quiet", {0.0, 99.9, 0}, {2.9, 2.7, 0}, {100, 0, 25}},
        {"sqlite-quiet", {0.1, 99.5, 0}, {2.5, 3.1, 0}, {100, 0, 39}},
        {"gzip-noisy", {0.2, 94.0, 0}, {2.7, 2.5, 0}, {99, 0, 48}},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const char *source = getenv("TARE_TEST_SOURCE");
        char *path =
            format_text("%s/../shared/data/traces/%s.csv", source ? source : ".", expected[i].name);
        FILE *file = fopen(path, "re");
        free(path);
        if (!file) {
            print_message("../shared/data is absent\n");
            skip();
        }
        double trace[2000];
        for (size_t run = 0; run < COUNT_OF(trace); run++)
            assert_int_equal(fscanf(file, "%*[^\n]\n%*d,%lf", &trace[run]), 1);
        fclose(file);
        struct rates unchanged = replay(trace, 0);
        struct rates at_budget = replay(trace, 0.02);
        struct rates slower = replay(trace, 0.05);
        print_message("%s: fail/pass %.1f/%.1f, %.1f/%.1f; fail %.1f in %.0f pairs\n",
                      expected[i].name, unchanged.fail, unchanged.pass, at_budget.fail,
                      at_budget.pass, slower.fail, slower.pairs);
        /* The replay is deterministic, and these are the figures of docs/performance.md. */
        assert_near(unchanged.fail, expected[i].unchanged.fail, 0.1);
        assert_near(unchanged.pass, expected[i].unchanged.pass, 0.1);
        assert_near(at_budget.fail, expected[i].at_budget.fail, 0.1);
        assert_near(at_budget.pass, expected[i].at_budget.pass, 0.1);
        assert_near(slower.fail, expected[i].slower.fail, 0.1);
        assert_near(slower.pairs, expected[i].slower.pairs, 0.5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(evidence_matches_its_vectors),
        cmocka_unit_test(wins_needed_match_their_vectors),
        cmocka_unit_test(the_first_crossing_is_final),
        cmocka_unit_test(the_interval_agrees_with_the_status_on_random_pairs),
        cmocka_unit_test(a_machine_that_slows_down_raises_few_false_alarms_at_the_budget),
        cmocka_unit_test(recorded_traces_give_the_expected_rates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
