/* Decides a budget on counts that barely vary. */
#include "rules/steady.h"

#include <math.h>

/* The worst case is a program with two counts, each as likely. The reference then has the lower one
   n times, and the candidate the higher, with a chance of 4^-n. */
size_t steady_pairs(double odds)
{
    return (size_t)fmin(fmax(ceil(log2(odds / STEADY_SHARE) / 2), 4), 1024);
}

enum status steady_status(const struct test *test, const struct result *result, size_t pairs)
{
    double least[SIDE_COUNT] = {INFINITY, INFINITY};
    double most[SIDE_COUNT] = {-INFINITY, -INFINITY};
    double range = 0;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < pairs; i++) {
            least[side] = fmin(least[side], test->values[side][i]);
            most[side] = fmax(most[side], test->values[side][i]);
        }
        range = fmax(range, most[side] - least[side]);
    }
    double bound = result_threshold(result, least[SIDE_REFERENCE], result->allowed_change);
    double count = least[SIDE_CANDIDATE];
    if (range > 0.005 * least[SIDE_REFERENCE] || fabs(count - bound) < 8 * range)
        return STATUS_INCONCLUSIVE;
    return result_is_past(result, count, bound) ? STATUS_MATERIAL_REGRESSION : STATUS_WITHIN_BUDGET;
}
