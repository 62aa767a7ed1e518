/* The paired rule: a sequential sign test on pairs that ran in a random order. */
#include <math.h>

#include "rules/rule.h"
#include "rules/statistics.h"

/* Takes the pairs in turn, and gives how many it took to decide. */
static size_t toss_pairs(const struct test *test, struct result *result)
{
    double to_fail = log(test->tests / test->alpha);
    double to_pass = log(1 / test->alpha);
    size_t worse = 0;
    size_t pairs = 0;
    while (result->status == STATUS_INCONCLUSIVE && pairs < test->counts[SIDE_REFERENCE]) {
        double bound =
            result_threshold(result, test->values[SIDE_REFERENCE][pairs], result->allowed_change);
        worse += result_is_past(result, test->values[SIDE_CANDIDATE][pairs], bound);
        if (++pairs < test->least_pairs)
            continue;
        if (log_evidence(worse, pairs - worse) >= to_fail)
            result->status = STATUS_MATERIAL_REGRESSION;
        else if (log_evidence(pairs - worse, worse) >= to_pass)
            result->status = STATUS_WITHIN_BUDGET;
    }
    return pairs;
}

static bool apply(const struct test *test, struct result *result)
{
    bool tested = result_is_tested(result);
    size_t pairs = tested ? toss_pairs(test, result) : test->counts[SIDE_REFERENCE];
    OWNED double *changes = allocate(pairs, sizeof *changes);
    for (size_t i = 0; i < pairs; i++)
        changes[i] = test->values[SIDE_CANDIDATE][i] - test->values[SIDE_REFERENCE][i];
    double difference = median(changes, pairs);
    for (size_t i = 0; i < pairs; i++)
        changes[i] = result_worse_change(result, test->values[SIDE_REFERENCE][i],
                                         test->values[SIDE_CANDIDATE][i]);
    result->samples[SIDE_REFERENCE] = result->samples[SIDE_CANDIDATE] = pairs;
    result_compare_medians(result, test->values);
    result->difference = difference;
    double to_fail = (tested ? test->tests : 1) / test->alpha;
    if (!result->exact) {
        result->worse_change = median(changes, pairs);
        median_interval(changes, pairs, to_fail, 1 / test->alpha, result->interval);
    }
    memcpy(result->span, result->interval, sizeof result->span);
    if (tested && result->status == STATUS_WITHIN_BUDGET && result->interval[1] < 0)
        result->status = STATUS_IMPROVED;
    return !tested || (pairs >= test->least_pairs && pairs >= tosses_needed(to_fail));
}

static void write_json(struct json_writer *json, const struct result *result)
{
    json_begin_array(json, "interval");
    json_write_double(json, NULL, result->interval[0]);
    json_write_double(json, NULL, result->interval[1]);
    json_end_array(json);
    json_write_u64(json, "pairs", result->samples[SIDE_REFERENCE]);
}

static struct short_text interval_end(const struct result *result, size_t end)
{
    double change = result->interval[result->better == BETTER_HIGHER ? 1 - end : end];
    return isnan(change) ? (struct short_text){"?"}
                         : format_change(result_raw_change(result, change));
}

static struct phrase uncertainty(const struct result *result)
{
    if (isnan(result->interval[0]) && isnan(result->interval[1]))
        return phrase("-");
    return phrase("%s to %s", interval_end(result, 0).text, interval_end(result, 1).text);
}

const struct rule paired_rule = {
    .name = "paired",
    .design = DESIGN_RANDOMIZED,
    .needs_its_design = true,
    .compares = true,
    .stops_early = true,
    .apply = apply,
    .rounds_needed = tosses_needed,
    .write_json = write_json,
    .uncertainty = uncertainty,
    .uncertainty_heading = "interval",
    .budget_heading = "budget",
    .legend = "The mark is the median change within a pair, and the bar its interval, dotted where "
              "too few pairs leave it open.",
};
