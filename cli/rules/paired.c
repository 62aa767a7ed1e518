/* The paired rule: a sequential sign test on pairs that ran in a random order. */
#include <math.h>

#include "rules/rule.h"
#include "rules/statistics.h"
#include "rules/steady.h"
#include "rules/tails.h"

/* Whether the median's pass may stand. One far run is no pattern, so it does not cost a run that
   has reached its limit the pass. */
static bool guard_allows(const struct test *test, struct guard *guard, size_t pairs)
{
    struct far_runs *far = &guard->seen;
    size_t own = far->counts[SIDE_CANDIDATE];
    size_t other = far->counts[SIDE_REFERENCE];
    bool is_last = test->has_ended && pairs == test->counts[SIDE_REFERENCE];
    far->hold = test->guards && guard_holds(guard, pairs) && !(is_last && own <= other + 1);
    far->persist = far->hold && log_evidence(own, other) >= log(test->tests / test->alpha);
    return !far->hold;
}

/* Takes the pairs in turn, and gives how many it took to decide. `*crossing` is where the median
   was shown to hold, which is final though the guard may take more pairs; else 0. */
static size_t toss_pairs(const struct test *test, double alpha, struct result *result,
                         size_t *crossing)
{
    size_t steady_at = steady_pairs(test->tests / test->alpha);
    steady_at = !test->steady_from              ? 0
                : steady_at > test->steady_from ? steady_at
                                                : test->steady_from;
    struct guard guard = guard_begin(test, result);
    size_t worse = 0;
    size_t pairs = 0;
    while (result->status == STATUS_INCONCLUSIVE && !guard.seen.persist &&
           pairs < test->counts[SIDE_REFERENCE]) {
        double reference = test->values[SIDE_REFERENCE][pairs];
        double candidate = test->values[SIDE_CANDIDATE][pairs++];
        worse += result_is_past(result, candidate,
                                result_threshold(result, reference, result->allowed_change));
        guard_add(&guard, result, reference, candidate);
        if (pairs == steady_at) {
            result->status = steady_status(test, result, pairs);
            result->steady = result->status != STATUS_INCONCLUSIVE;
        }
        if (pairs < test->least_pairs || result->steady)
            continue;
        if (!*crossing && log_evidence(pairs - worse, worse) >= log(1 / alpha))
            *crossing = pairs;
        if (!*crossing && log_evidence(worse, pairs - worse) >= log(test->tests / alpha))
            result->status = STATUS_MATERIAL_REGRESSION;
        else if (*crossing && guard_allows(test, &guard, pairs))
            result->status = STATUS_WITHIN_BUDGET;
    }
    result->far = guard.seen;
    result->far.notable =
        guard.scores[SIDE_CANDIDATE] > guard.scores[SIDE_REFERENCE] || guard.seen.factor >= 5;
    return pairs;
}

static bool apply(const struct test *test, struct result *result)
{
    bool tested = result_is_tested(result);
    if (tested && result->statistic)
        return tail_apply(test, result);
    double alpha = tested && test->steady_from ? test->alpha * (1 - STEADY_SHARE) : test->alpha;
    size_t crossing = 0;
    size_t taken =
        tested ? toss_pairs(test, alpha, result, &crossing) : test->counts[SIDE_REFERENCE];
    size_t pairs = crossing ? crossing : taken;
    OWNED double *changes = allocate(pairs, sizeof *changes);
    for (size_t i = 0; i < pairs; i++)
        changes[i] = test->values[SIDE_CANDIDATE][i] - test->values[SIDE_REFERENCE][i];
    double difference = median(changes, pairs);
    for (size_t i = 0; i < pairs; i++)
        changes[i] = result_worse_change(result, test->values[SIDE_REFERENCE][i],
                                         test->values[SIDE_CANDIDATE][i]);
    result->samples[SIDE_REFERENCE] = result->samples[SIDE_CANDIDATE] = pairs;
    result_compare_medians(result, test->values);
    if (result->statistic) {
        result->span[0] = result->span[1] = result->worse_change;
        return true;
    }
    result->difference = difference;
    result->samples[SIDE_REFERENCE] = result->samples[SIDE_CANDIDATE] = taken;
    double to_fail = (tested ? test->tests : 1) / alpha;
    if (!result->exact) {
        result->worse_change = median(changes, pairs);
        median_interval(changes, pairs, to_fail, 1 / alpha, result->interval);
    }
    if (result->steady) {
        result->interval[0] = changes[0];
        result->interval[1] = changes[pairs - 1];
    }
    memcpy(result->span, result->interval, sizeof result->span);
    if (tested && result->status == STATUS_WITHIN_BUDGET && result->interval[1] < 0)
        result->status = STATUS_IMPROVED;
    return !tested || result->steady ||
           (pairs >= test->least_pairs && pairs >= tosses_needed(to_fail));
}

static void write_json(struct json_writer *json, const struct result *result)
{
    json_begin_array(json, "interval");
    json_write_double(json, NULL, result->interval[0]);
    json_write_double(json, NULL, result->interval[1]);
    json_end_array(json);
    json_write_u64(json, "pairs", result->samples[SIDE_REFERENCE]);
    if (!result->far.notable)
        return;
    json_begin_object(json, "far_worse_runs");
    for (size_t side = 0; side < SIDE_COUNT; side++)
        json_write_u64(json, side_names[side], result->far.counts[side]);
    json_end_object(json);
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
