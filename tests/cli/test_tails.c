/* Error rates of the tests of tails, of the guard and of steady counts, by simulation. The draws
   are deterministic, and the figures that it prints are those of docs/performance.md. */
#include <stdio.h>

#include "rules/rule.h"
#include "support/unit.h"

enum { MOST_PAIRS = 1000, TRACE_RUNS = 2000 };

static uint64_t counter;

static double uniform(void)
{
    counter++;
    return (double)(hash_bytes(&counter, sizeof counter, 7) >> 11) * 0x1p-53;
}

static double normal(void)
{
    return sqrt(-2 * log(1 - uniform())) * cos(2 * M_PI * uniform());
}

struct trial_case {
    enum statistic statistic;
    double budget;
    size_t pairs;
    int runs;
    double noise;           /* the deviation of a run's logarithm; 0 with a trace */
    const double *trace;    /* whose neighbours are paired by a coin */
    double change;          /* of every run of the candidate */
    double slow_share;      /* of the candidate's runs, which are seven times slower */
    double both_slow_share; /* the same on both sides */
    bool as_in_1_0, counts, higher;
};

struct rates {
    double fail, pass, pairs;
    double unwarned; /* passes that saw a slow run, and do not tell of it */
};

static size_t draw_pairs(const struct trial_case *given, double *reference, double *candidate)
{
    size_t first_slow = SIZE_MAX;
    size_t start = (size_t)(uniform() * (TRACE_RUNS - 2 * (double)given->pairs));
    for (size_t i = 0; i < given->pairs; i++) {
        double runs[2];
        for (size_t run = 0; run < 2; run++)
            runs[run] =
                (given->trace ? given->trace[start + 2 * i + run] : exp(given->noise * normal())) *
                (uniform() < given->both_slow_share ? 7 : 1);
        bool coin = uniform() < 0.5;
        bool slow = uniform() < given->slow_share;
        if (slow && first_slow == SIZE_MAX)
            first_slow = i;
        reference[i] = given->higher ? 1 / runs[coin] : runs[coin];
        candidate[i] = runs[!coin] * (1 + given->change) * (slow ? 7 : 1);
        candidate[i] = given->higher ? 1 / candidate[i] : candidate[i];
    }
    return first_slow;
}

static struct rates simulate(const char *name, struct trial_case given)
{
    struct rates rates = {0};
    struct budget budget = {.max_worse = given.budget};
    counter = 0;
    for (int run = 0; run < given.runs; run++) {
        double reference[MOST_PAIRS];
        double candidate[MOST_PAIRS];
        size_t first_slow = draw_pairs(&given, reference, candidate);
        struct result result = {.budget = &budget,
                                .statistic = given.statistic,
                                .better = given.higher ? BETTER_HIGHER : BETTER_LOWER};
        struct test test = {{reference, candidate},
                            {given.pairs, given.pairs},
                            0.05,
                            1,
                            10,
                            .steady_from = given.counts,
                            .guards = !given.as_in_1_0,
                            .has_ended = true};
        rule_apply(&paired_rule, &test, &result);
        bool failed = result.status == STATUS_MATERIAL_REGRESSION;
        bool passed = result.status == STATUS_WITHIN_BUDGET || result.status == STATUS_IMPROVED;
        if (given.statistic) {
            assert_int_equal(failed, result.interval[0] >= given.budget);
            assert_int_equal(passed, !failed && result.interval[1] <= given.budget);
        }
        rates.fail += 100.0 / given.runs * failed;
        rates.pass += 100.0 / given.runs * passed;
        rates.unwarned += passed && first_slow < result.samples[0] && !result.far.notable;
        rates.pairs += (double)result.samples[0] / given.runs;
    }
    print_message("%s%s: fail %.1f%%, pass %.1f%%, %.1f pairs\n", name,
                  statistic_suffixes[given.statistic], rates.fail, rates.pass, rates.pairs);
    return rates;
}
#define SIMULATE(name, ...) simulate(name, (struct trial_case){__VA_ARGS__})

TEST(one_slow_run_in_five_seldom_passes_and_never_unsaid)
{
    for (int higher = 0; higher < 2; higher++) {
        struct rates rates = SIMULATE("1 in 5 slow", STATISTIC_MEDIAN, 0.05, 400, 2000, 0.01,
                                      .slow_share = 0.2, .higher = higher);
        assert_true(rates.pass <= 15 && rates.unwarned == 0 && rates.pairs < 60);
    }
    assert_true(SIMULATE("1 in 5 slow, the rest much faster", STATISTIC_MEDIAN, 0.05, 400, 1000,
                         0.01, .change = -0.6, .slow_share = 0.2)
                    .pass <= 15);
    assert_true(SIMULATE("1 in 5 slow, and 1 in 10 on both sides", STATISTIC_MEDIAN, 0.05, 400,
                         2000, 0.01, .slow_share = 0.2, .both_slow_share = 0.1)
                    .pass <= 12);
    assert_true(SIMULATE("1 in 5 slow, as in 1.0", STATISTIC_MEDIAN, 0.05, 400, 200, 0.01,
                         .slow_share = 0.2, .as_in_1_0 = true)
                    .pass > 99);
    assert_true(SIMULATE("1 in 5 slow on both sides", STATISTIC_MEDIAN, 0.05, 400, 1000, 0.01,
                         .both_slow_share = 0.2)
                    .pass > 95);
}

TEST(a_budget_on_the_tail_fails_it)
{
    for (int higher = 0; higher < 2; higher++) {
        struct rates rates = SIMULATE("1 in 5 slow", STATISTIC_P90, 0.1, 400, 100, 0.02,
                                      .slow_share = 0.2, .higher = higher);
        assert_true(rates.pass <= 1 && rates.fail > 90);
    }
    assert_true(
        SIMULATE("1 in 5 slow", STATISTIC_MEAN, 0.1, 400, 200, 0.02, .slow_share = 0.2).fail > 99);
    assert_true(
        SIMULATE("1 in 20 slow", STATISTIC_P99, 0.1, 1000, 10, 0.02, .slow_share = 0.05).fail > 89);
}

TEST(an_unchanged_tail_passes)
{
    for (enum statistic statistic = STATISTIC_P90; statistic < STATISTIC_COUNT; statistic++)
        assert_true(SIMULATE("unchanged", statistic, 0.1, 400, 20, 0.02).pass > 99);
}

TEST(at_the_budget_either_answer_is_rare)
{
    for (enum statistic statistic = STATISTIC_P90; statistic < STATISTIC_COUNT; statistic++) {
        for (int slow = 0; slow < 2; slow++) {
            struct rates rates = SIMULATE(slow ? "at the budget, both skewed" : "at the budget",
                                          statistic, 0.1, statistic == STATISTIC_P99 ? 1000 : 400,
                                          statistic == STATISTIC_MEAN ? 1000 : 100, 0.1,
                                          .change = 0.1, .both_slow_share = slow * 0.1);
            assert_true(rates.fail <= 5 && rates.pass <= 5);
        }
    }
    /* Here the sides differ in shape, so that the pairs' differences are not symmetric. */
    struct rates rates = SIMULATE("at the budget by 1 in 5 slow", STATISTIC_MEAN, 1.2, 400, 1000,
                                  0.02, .slow_share = 0.2);
    assert_true(rates.fail <= 5 && rates.pass <= 5);
    rates = SIMULATE("at the budget by 1 in 10 slow", STATISTIC_MEAN, 0.6, 400, 1000, 0.02,
                     .slow_share = 0.1);
    assert_true(rates.fail <= 5 && rates.pass <= 10); /* the limit that docs/verdicts.md states */
    rates = SIMULATE("past the budget by 1 in 10 slow", STATISTIC_P90, 0.1, 400, 100, 0.01,
                     .slow_share = 0.101);
    assert_true(rates.pass <= 5);
}

TEST(steady_counts_decide_in_four_pairs_and_others_get_the_usual_test)
{
    struct rates rates = SIMULATE("steady counts, +1.5%", STATISTIC_MEDIAN, 0.01, 400, 200, 1e-5,
                                  .change = 0.015, .counts = true);
    assert_true(rates.fail > 99.9 && rates.pairs < 4.01);
    rates = SIMULATE("varying counts, +1.5%", STATISTIC_MEDIAN, 0.01, 400, 200, 0.005,
                     .change = 0.015, .counts = true);
    assert_true(rates.fail > 95 && rates.pairs > 10);
    for (int slow = 0; slow < 2; slow++) {
        rates = SIMULATE(slow ? "two counts, at the budget" : "steady counts, at the budget",
                         STATISTIC_MEDIAN, 0.01, 400, 1000, 1e-5, .change = 0.01,
                         .both_slow_share = slow * 0.5, .counts = true);
        assert_true(rates.fail <= 5 && rates.pass <= 5);
    }
}

static void read_trace(const char *name, double *trace)
{
    const char *source = getenv("TARE_TEST_SOURCE");
    char *path = format_text("%s/../shared/data/traces/%s.csv", source ? source : ".", name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file) {
        print_message("../shared/data is absent\n");
        skip();
    }
    for (size_t run = 0; run < TRACE_RUNS; run++)
        assert_int_equal(fscanf(file, "%*[^\n]\n%*d,%lf", &trace[run]), 1);
    fclose(file);
}

TEST(on_recorded_traces_the_guard_costs_little_and_tails_hold_their_error)
{
    static const char *const names[] = {"gcc-quiet", "sqlite-quiet", "gzip-noisy"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double trace[TRACE_RUNS];
        read_trace(names[i], trace);
        print_message("%s\n", names[i]);
        for (int percent = 2; percent <= 5; percent += 3) {
            double budget = percent / 100.0;
            struct rates before = SIMULATE("  unchanged, as in 1.0", STATISTIC_MEDIAN, budget, 200,
                                           1000, .trace = trace, .as_in_1_0 = true);
            struct rates now =
                SIMULATE("  unchanged", STATISTIC_MEDIAN, budget, 200, 1000, .trace = trace);
            assert_true(now.pass >= before.pass - 0.15 && now.pairs <= 1.25 * before.pairs);
        }
        struct rates rates = SIMULATE("  1 in 5 slow", STATISTIC_MEDIAN, 0.05, 400, 500,
                                      .trace = trace, .slow_share = 0.2);
        assert_true(rates.pass <= 15 && rates.unwarned == 0);
        assert_true(SIMULATE("  1 in 5 slow", STATISTIC_P90, 0.1, 400, 60, .trace = trace,
                             .slow_share = 0.2)
                        .pass <= 5);
        SIMULATE("  unchanged", STATISTIC_P90, 0.1, 400, 60, .trace = trace);
        for (enum statistic statistic = STATISTIC_P90; statistic <= STATISTIC_MEAN;
             statistic += 2) {
            rates = SIMULATE("  at the budget", statistic, 0.1, 400,
                             statistic == STATISTIC_MEAN ? 500 : 60, .trace = trace, .change = 0.1);
            assert_true(rates.fail <= 5 && rates.pass <= 5);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slow_run_in_five_seldom_passes_and_never_unsaid),
        cmocka_unit_test(a_budget_on_the_tail_fails_it),
        cmocka_unit_test(an_unchanged_tail_passes),
        cmocka_unit_test(at_the_budget_either_answer_is_rare),
        cmocka_unit_test(steady_counts_decide_in_four_pairs_and_others_get_the_usual_test),
        cmocka_unit_test(on_recorded_traces_the_guard_costs_little_and_tails_hold_their_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
