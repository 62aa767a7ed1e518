/* The plain pairs that check a lockstep result. docs/noise.md gives the rule. */
#include "judge/control.h"

#include <math.h>

#include "rules/statistics.h"

enum {
    ROUTINE_PAIRS = 3,
    CLEAR_LEAD = 2,       /* of the pairs that are not far over, for the run to stop taking them */
    CONFIRMING_PAIRS = 6, /* to tell a disagreement from noise */
    STRICTER = 5,         /* their test adds at most a fifth of alpha to lockstep's */
};
/* A few plain pairs on a noisy machine can show no less. */
static const double margin = 0.10;

/* The paired rule can pass from its seventh pair on, and these come before it. */
bool control_is_routine(uint32_t round)
{
    return (round % 2 == 0 && round <= 2 * ROUTINE_PAIRS) || round % 25 == 0;
}

struct tally {
    struct samples values[SIDE_COUNT];
    struct samples changes;
    size_t worse, far;
    bool broke; /* the budget, by a test of their own */
};

static struct tally count_pairs(const struct member *member, uint32_t metric, double odds,
                                const struct result *result)
{
    struct tally tally = {0};
    double allowed = result->allowed_change;
    /* Where higher is better, nothing is more than 100% worse. */
    double far = result->better == BETTER_HIGHER ? 1 - (1 - allowed) * (1 - margin)
                                                 : allowed + fmax(allowed, margin);
    for (size_t i = 0; i < member->counts[SIDE_REFERENCE] && !tally.broke; i++) {
        double reference = trial_get_plain(member_trial(member, SIDE_REFERENCE, i), metric);
        double candidate = trial_get_plain(member_trial(member, SIDE_CANDIDATE, i), metric);
        if (isnan(reference + candidate))
            continue;
        *vector_push(&tally.values[SIDE_REFERENCE]) = reference;
        *vector_push(&tally.values[SIDE_CANDIDATE]) = candidate;
        *vector_push(&tally.changes) = result_worse_change(result, reference, candidate);
        tally.worse +=
            result_is_past(result, candidate, result_threshold(result, reference, allowed));
        tally.far += result_is_past(result, candidate, result_threshold(result, reference, far));
        tally.broke =
            !result->statistic && 2 * tally.far > tally.changes.count &&
            log_evidence(tally.worse, tally.changes.count - tally.worse) >= log(STRICTER * odds);
    }
    return tally;
}

/* Whether the middle of the sorted changes, and of a few pairs all of them, lie off to one side. */
static bool disagree(const struct samples *changes, const struct result *result)
{
    if (changes->count < ROUTINE_PAIRS || result->statistic ||
        fabs(result->difference - result_raw_change(result, result->plain_change) *
                                      result->medians[SIDE_REFERENCE]) <= result->slack)
        return false;
    size_t outliers = changes->count / 8;
    double gap = margin * (1 + fabs(result->worse_change));
    return changes->items[outliers] > result->worse_change + gap ||
           changes->items[changes->count - 1 - outliers] < result->worse_change - gap;
}

/* A rejection must show the figures that it rests on. */
static void take_figures(const struct tally *tally, double alpha, double odds,
                         struct result *result)
{
    result->samples[SIDE_REFERENCE] = result->samples[SIDE_CANDIDATE] = tally->changes.count;
    result_compare_medians(result, (double *[]){tally->values[SIDE_REFERENCE].items,
                                                tally->values[SIDE_CANDIDATE].items});
    result->worse_change = result->plain_change;
    median_interval(tally->changes.items, tally->changes.count, odds, 1 / alpha, result->interval);
    memcpy(result->span, result->interval, sizeof result->span);
}

void control_check(struct verdict *verdict, const struct member *member, double odds,
                   struct result *result)
{
    struct tally tally =
        count_pairs(member, metric_index(verdict->record, result->metric), odds, result);
    size_t pairs = result->plain_pairs = tally.changes.count;
    result->plain_change = median(tally.changes.items, pairs);
    bool differs = !result->statistic && disagree(&tally.changes, result);
    bool passed = result->status == STATUS_WITHIN_BUDGET || result->status == STATUS_IMPROVED;
    bool failed = result->status == STATUS_MATERIAL_REGRESSION;
    const char *effect = "";
    if (!failed && tally.broke) {
        result->status = STATUS_MATERIAL_REGRESSION;
        effect = ", so they decide";
    } else if (passed && 2 * tally.far >= pairs) {
        result->status = STATUS_INCONCLUSIVE;
        effect = ", so it can't pass";
    }
    bool is_unclear = !failed && pairs < 2 * tally.far + CLEAR_LEAD;
    verdict->wants_control |= !tally.broke && (passed || pairs >= ROUTINE_PAIRS) &&
                              (is_unclear || (differs && pairs < CONFIRMING_PAIRS));
    if (!pairs && *effect)
        *vector_push(&verdict->warnings) = format_text("%s in %s has no plain pair to check it%s",
                                                       result_name(result), member->name, effect);
    else if (differs || *effect)
        *vector_push(&verdict->warnings) = format_text(
            "lockstep and the plain pairs disagree on %s in %s: %s in lockstep, and %s in %zu "
            "plain pair%s%s; sharing one CPU distorts a change in working set or in parallelism",
            result_name(result), member->name,
            format_change(result_raw_change(result, result->worse_change)).text,
            format_change(result_raw_change(result, result->plain_change)).text, pairs,
            plural(pairs), effect);
    if (!failed && tally.broke)
        take_figures(&tally, verdict->contract->alpha, odds, result);
    vector_free(&tally.changes);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        vector_free(&tally.values[side]);
}
