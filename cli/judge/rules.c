/* The three decision rules. */
#include "judge/rules.h"

#include <math.h>

#include "judge/statistics.h"

static bool bounds_change(const struct result *result)
{
    return result->budget && !isnan(result->budget->max_worse);
}

bool result_is_tested(const struct result *result)
{
    return bounds_change(result) && !result->exact;
}

static double worse_change(const struct result *result, double reference, double candidate)
{
    return result_raw_change(result, relative_change(reference, candidate));
}

/* The worst value that is still within `allowed` of the reference. */
static double threshold(const struct result *result, double reference, double allowed)
{
    double direction = result->better == BETTER_HIGHER ? -1 : 1;
    double outward = reference < 0 ? -direction : direction;
    return reference * (1 + outward * allowed) + direction * result->slack;
}

static bool is_past(const struct result *result, double value, double bound)
{
    return result->better == BETTER_HIGHER ? value < bound : value > bound;
}

static bool medians_exceed(const struct result *result, double allowed)
{
    return is_past(result, result->medians[SIDE_CANDIDATE],
                   threshold(result, result->medians[SIDE_REFERENCE], allowed));
}

static void compare_medians(const struct test *test, struct result *result)
{
    for (size_t side = 0; side < SIDE_COUNT; side++)
        result->medians[side] = median(test->values[side], result->samples[side]);
    result->difference = result->medians[SIDE_CANDIDATE] - result->medians[SIDE_REFERENCE];
    result->worse_change =
        worse_change(result, result->medians[SIDE_REFERENCE], result->medians[SIDE_CANDIDATE]);
}

/* Takes the pairs in turn, and gives how many it took to decide. */
static size_t toss_pairs(const struct test *test, struct result *result)
{
    double to_fail = log(test->tests / test->alpha);
    double to_pass = log(1 / test->alpha);
    size_t worse = 0;
    size_t pairs = 0;
    while (result->status == STATUS_INCONCLUSIVE && pairs < test->counts[SIDE_REFERENCE]) {
        double bound =
            threshold(result, test->values[SIDE_REFERENCE][pairs], result->allowed_change);
        worse += is_past(result, test->values[SIDE_CANDIDATE][pairs], bound);
        if (++pairs < test->least_pairs)
            continue;
        if (log_evidence(worse, pairs - worse) >= to_fail)
            result->status = STATUS_MATERIAL_REGRESSION;
        else if (log_evidence(pairs - worse, worse) >= to_pass)
            result->status = STATUS_WITHIN_BUDGET;
    }
    return pairs;
}

static bool apply_paired(const struct test *test, struct result *result)
{
    bool tested = result_is_tested(result);
    size_t pairs = tested ? toss_pairs(test, result) : test->counts[SIDE_REFERENCE];
    double *changes = allocate(pairs, sizeof *changes);
    for (size_t i = 0; i < pairs; i++)
        changes[i] = test->values[SIDE_CANDIDATE][i] - test->values[SIDE_REFERENCE][i];
    double difference = median(changes, pairs);
    for (size_t i = 0; i < pairs; i++)
        changes[i] =
            worse_change(result, test->values[SIDE_REFERENCE][i], test->values[SIDE_CANDIDATE][i]);
    result->samples[SIDE_REFERENCE] = result->samples[SIDE_CANDIDATE] = pairs;
    compare_medians(test, result);
    result->difference = difference;
    double to_fail = (tested ? test->tests : 1) / test->alpha;
    if (!result->exact) {
        result->worse_change = median(changes, pairs);
        median_interval(changes, pairs, to_fail, 1 / test->alpha, result->interval);
    }
    free(changes);
    if (tested && result->status == STATUS_WITHIN_BUDGET && result->interval[1] < 0)
        result->status = STATUS_IMPROVED;
    return !tested || (pairs >= test->least_pairs && pairs >= tosses_needed(to_fail));
}

static bool apply_spread(const struct test *test, struct result *result)
{
    compare_medians(test, result);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        result->spreads[side] = relative_spread(test->values[side], test->counts[side]);
    if (!result_is_tested(result))
        return true;
    const struct budget *budget = result->budget;
    double spread = fmax(result->spreads[SIDE_REFERENCE], result->spreads[SIDE_CANDIDATE]);
    double allowed = fmax(budget->max_worse, budget->spread_multiplier * spread);
    double change = result->worse_change;
    bool no_slack = result->slack == 0;
    result->allowed_change = allowed;
    if (spread > budget->max_spread)
        result->status = STATUS_EXCESS_VARIANCE;
    else if (no_slack ? change > allowed : medians_exceed(result, allowed))
        result->status = STATUS_MATERIAL_REGRESSION;
    else if (no_slack ? change > budget->max_worse : medians_exceed(result, budget->max_worse))
        result->status = STATUS_NOISY_NOT_MATERIAL;
    else
        result->status = change < -allowed ? STATUS_IMPROVED : STATUS_WITHIN_BUDGET;
    return true;
}

static bool apply_unpaired(const struct test *test, struct result *result)
{
    compare_medians(test, result);
    if (test->summary_only)
        return !result_is_tested(result);
    const double *reference = test->values[SIDE_REFERENCE];
    const double *candidate = test->values[SIDE_CANDIDATE];
    size_t references = test->counts[SIDE_REFERENCE];
    size_t candidates = test->counts[SIDE_CANDIDATE];
    result->p_value = two_sided(mann_whitney(reference, references, candidate, candidates));
    if (!result_is_tested(result))
        return true;

    double *bounds = allocate(references, sizeof *bounds);
    for (size_t i = 0; i < references; i++)
        bounds[i] = threshold(result, reference[i], result->allowed_change);
    struct rank_test ranks = mann_whitney(bounds, references, candidate, candidates);
    bool higher = result->better == BETTER_HIGHER;
    double least_p = least_p_value(references, candidates);
    double p_within = higher ? ranks.p_above : ranks.p_below;
    /* Values that all sit on the bound, as from 0 to 0, are within it; ranks can't say so. */
    if (bounds[0] == bounds[references - 1] && candidate[0] == bounds[0] &&
        candidate[candidates - 1] == bounds[0])
        p_within = least_p;
    free(bounds);
    if ((higher ? ranks.p_below : ranks.p_above) <= test->alpha / test->tests)
        result->status = STATUS_MATERIAL_REGRESSION;
    else if (p_within <= test->alpha)
        result->status = STATUS_WITHIN_BUDGET;
    return least_p <= test->alpha / test->tests;
}

bool apply_rule(enum rule rule, const struct test *test, struct result *result)
{
    result->interval[0] = result->interval[1] = result->p_value = NAN;
    result->spreads[SIDE_REFERENCE] = result->spreads[SIDE_CANDIDATE] = NAN;
    result->samples[SIDE_REFERENCE] = test->counts[SIDE_REFERENCE];
    result->samples[SIDE_CANDIDATE] = test->counts[SIDE_CANDIDATE];
    result->allowed_change = result->budget ? result->budget->max_worse : 0;
    result->status = !result->budget            ? STATUS_NOT_BUDGETED
                     : result_is_tested(result) ? STATUS_INCONCLUSIVE
                                                : STATUS_WITHIN_BUDGET;
    bool could_fail = rule == RULE_PAIRED   ? apply_paired(test, result)
                      : rule == RULE_SPREAD ? apply_spread(test, result)
                                            : apply_unpaired(test, result);
    if (bounds_change(result) && result->exact) {
        if (medians_exceed(result, result->allowed_change))
            result->status = STATUS_MATERIAL_REGRESSION;
        else if (result->worse_change < 0)
            result->status = STATUS_IMPROVED;
    }
    result->over_limit =
        result->budget && result->budget->limit.given &&
        is_past(result, result->medians[SIDE_CANDIDATE], result->budget->limit.value);
    return could_fail;
}
