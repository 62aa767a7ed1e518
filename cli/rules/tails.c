/* Anytime-valid tests of a quantile and of the mean, and the guard against far-worse runs. */
#include "rules/tails.h"

#include <math.h>

#include "rules/statistics.h"

/* Fewer could easily miss a slowdown of one run in ten, which would move the mean. */
enum { LEAST_PAIRS_FOR_A_MEAN = 50 };
enum { LEAST_PAIRS_TO_OFFSET = 38 };

enum claim { CLAIM_WORSE, CLAIM_WITHIN };

/* The candidate's value, or the bound that the reference's gives; larger is worse. */
static double badness(const struct test *test, const struct result *result, size_t side,
                      size_t pair, double allowed)
{
    double value = test->values[side][pair];
    value = side == SIDE_REFERENCE ? result_threshold(result, value, allowed) : value;
    return result->better == BETTER_HIGHER ? -value : value;
}

/* The evidence that runs pass a level more often, or less often, than `rate`: a mixture of
   likelihood ratios, and so a supermartingale where that is not so. */
static double rate_evidence(size_t past, size_t runs, double rate, bool more)
{
    static const double weights[] = {0.6, 0.2, 0.2};
    static const double factors[2][3] = {{0, 0.25, 0.6}, {2, 4, 8}};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(weights); i++) {
        double factor = factors[more][i];
        sum += weights[i] * exp((past ? (double)past * log(factor) : 0) +
                                (double)(runs - past) * log((1 - factor * rate) / (1 - rate)));
    }
    return sum;
}

struct run {
    double badness;
    size_t side, pair;
};

/* Among equals the bounds come first, since a value on its bound is within it. */
static int worst_first(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    return a->badness != b->badness ? (a->badness < b->badness ? 1 : -1)
                                    : (int)a->side - (int)b->side;
}

/* If the claim is false, there is a level, the bounds' true quantile, at which all three kinds of
   evidence are supermartingales. So the claim is shown only if it is shown at every level. */
static bool quantile_shows(const struct test *test, const struct result *result, size_t pairs,
                           double allowed, enum claim claim, double threshold)
{
    double rate = 1 - statistic_levels[result->statistic];
    OWNED struct run *runs = allocate(2 * pairs, sizeof *runs);
    OWNED bool *other_is_past = allocate(pairs, sizeof *other_is_past);
    for (size_t i = 0; i < 2 * pairs; i++)
        runs[i] = (struct run){badness(test, result, i % 2, i / 2, allowed), i % 2, i / 2};
    qsort(runs, 2 * pairs, sizeof *runs, worst_first);
    size_t high = claim == CLAIM_WORSE ? SIDE_CANDIDATE : SIDE_REFERENCE;
    size_t past[SIDE_COUNT] = {0};
    size_t both = 0;
    for (size_t i = 0;; i++) {
        double evidence = 0.6 * rate_evidence(past[!high], pairs, rate, false);
        if (evidence < threshold)
            evidence += 0.2 * rate_evidence(past[high], pairs, rate, true);
        if (evidence < threshold)
            evidence += 0.2 * exp(log_evidence(past[high] - both, past[!high] - both));
        if (evidence < threshold || i == 2 * pairs)
            return evidence >= threshold;
        past[runs[i].side]++;
        both += other_is_past[runs[i].pair];
        other_is_past[runs[i].pair] = true;
    }
}

/* For symmetric differences with sum S and sum of squares V, exp(sS - s²V/2) is a supermartingale.
   This is its mixture over half-normal stakes s, whose scale the first pairs' sizes fix. */
static bool mean_shows(const struct test *test, const struct result *result, size_t pairs,
                       double allowed, enum claim claim, double threshold)
{
    double sum = 0;
    double squares = 0;
    double prior = 0;
    for (size_t i = 0; i < pairs; i++) {
        double excess = badness(test, result, SIDE_CANDIDATE, i, allowed) -
                        badness(test, result, SIDE_REFERENCE, i, allowed);
        sum += claim == CLAIM_WORSE ? excess : -excess;
        squares += excess * excess;
        if (i < 7 || prior == 0)
            prior = squares / 2;
    }
    if (claim == CLAIM_WITHIN && pairs < LEAST_PAIRS_FOR_A_MEAN)
        return false;
    if (squares == 0)
        return claim == CLAIM_WITHIN;
    double score = sum / sqrt(2 * (prior + squares));
    return score > 0 &&
           sqrt(prior / (prior + squares)) * exp(score * score) * erfc(-score) >= threshold;
}

static bool shows(const struct test *test, const struct result *result, size_t pairs,
                  double allowed, enum claim claim)
{
    double threshold = (claim == CLAIM_WORSE ? test->tests : 1) / test->alpha;
    return (result->statistic == STATISTIC_MEAN ? mean_shows : quantile_shows)(
        test, result, pairs, allowed, claim, threshold);
}

/* The budget nearest to the change at which the claim is still shown, or NaN. The search starts at
   the real budget, so that the interval agrees with the status. */
static double interval_end(const struct test *test, const struct result *result, size_t pairs,
                           enum claim claim)
{
    double outward = claim == CLAIM_WORSE ? -1 : 1;
    double start = result->allowed_change;
    bool starts_shown = shows(test, result, pairs, start, claim);
    double other = start;
    for (int far = 0; shows(test, result, pairs, other, claim) == starts_shown; far++) {
        if (far == 10)
            return NAN;
        other = start + (starts_shown ? -outward : outward) * 0.01 * pow(4, far);
    }
    double shown = starts_shown ? start : other;
    double unshown = starts_shown ? other : start;
    for (int i = 0; i < 10; i++) {
        double middle = (shown + unshown) / 2;
        *(shows(test, result, pairs, middle, claim) ? &shown : &unshown) = middle;
    }
    return shown;
}

bool tail_apply(const struct test *test, struct result *result)
{
    size_t count = test->counts[SIDE_REFERENCE];
    size_t pairs = 0;
    /* Each look sorts the runs, so they grow sparser. Looking less often costs no validity. */
    for (size_t next = test->least_pairs; result->status == STATUS_INCONCLUSIVE && pairs < count;
         next = pairs + 1 + pairs / 20) {
        pairs = next < count ? next : count;
        if (pairs < test->least_pairs)
            break;
        if (shows(test, result, pairs, result->allowed_change, CLAIM_WORSE))
            result->status = STATUS_MATERIAL_REGRESSION;
        else if (shows(test, result, pairs, result->allowed_change, CLAIM_WITHIN))
            result->status = STATUS_WITHIN_BUDGET;
    }
    result->interval[0] = result->span[0] = interval_end(test, result, pairs, CLAIM_WORSE);
    result->interval[1] = result->span[1] = interval_end(test, result, pairs, CLAIM_WITHIN);
    if (result->status == STATUS_WITHIN_BUDGET && result->interval[1] < 0)
        result->status = STATUS_IMPROVED;
    result->samples[SIDE_REFERENCE] = result->samples[SIDE_CANDIDATE] = pairs;
    result_compare_medians(result, test->values);
    /* To fail a quantile, the reference's own must be known as well as for a pass. */
    size_t to_fail = tail_pairs_to_pass(result->statistic, test->alpha / test->tests);
    if (result->statistic == STATISTIC_MEAN)
        to_fail = 2 * tosses_needed(test->tests / test->alpha);
    return pairs >= test->least_pairs && pairs >= to_fail;
}

size_t tail_pairs_to_pass(enum statistic statistic, double alpha)
{
    if (statistic == STATISTIC_MEAN)
        return LEAST_PAIRS_FOR_A_MEAN;
    size_t pairs = 1;
    while (0.6 * rate_evidence(0, pairs, 1 - statistic_levels[statistic], false) < 1 / alpha)
        pairs++;
    return pairs;
}

/* ---- The guard. Sizes are in doublings. ---- */

/* How much worse `value` is than `bound`; 0 where a ratio means nothing. */
static double doublings(const struct result *result, double value, double bound)
{
    return value > 0 && bound > 0 ? result_raw_change(result, log2(value / bound)) : 0;
}

struct guard guard_begin(const struct test *test, const struct result *result)
{
    double first[10];
    size_t count = 0;
    for (; count < COUNT_OF(first) && count < test->counts[SIDE_REFERENCE]; count++)
        first[count] = doublings(result, test->values[SIDE_CANDIDATE][count],
                                 test->values[SIDE_REFERENCE][count]);
    double usual = median(first, count);
    return (struct guard){.usual = usual < -0.75 ? usual : 0}; /* less may be noise */
}

void guard_add(struct guard *guard, const struct result *result, double reference, double candidate)
{
    /* No single run, however slow, holds a pass back for more than 38 pairs. */
    static const double most = 3;
    double allowed = result->allowed_change;
    double own = doublings(result, candidate, result_threshold(result, reference, allowed));
    double other =
        doublings(result, reference, result_threshold(result, candidate, allowed)) + guard->usual;
    if (own > 0 && own - guard->usual > 1) {
        guard->scores[SIDE_CANDIDATE] += fmin(own - guard->usual, most);
        guard->seen.counts[SIDE_CANDIDATE]++;
        guard->seen.factor =
            fmax(guard->seen.factor, exp2(doublings(result, candidate, reference)));
    } else if (other > 1) {
        guard->scores[SIDE_REFERENCE] += fmin(other, most);
        guard->seen.counts[SIDE_REFERENCE]++;
    }
}

bool guard_holds(const struct guard *guard, size_t pairs)
{
    /* Early on, one chance spike of the reference would cancel all that the candidate has shown. */
    double offset = pairs < LEAST_PAIRS_TO_OFFSET ? 0 : guard->scores[SIDE_REFERENCE];
    return guard->scores[SIDE_CANDIDATE] - offset > 0.08 * (double)pairs;
}
