/* The arithmetic of budgets that all rules share. */
#include "rules/result.h"

#include <math.h>

#include "rules/statistics.h"

const char *const status_names[] = {
    [STATUS_NOT_BUDGETED] = "not_budgeted",
    [STATUS_WITHIN_BUDGET] = "within_budget",
    [STATUS_IMPROVED] = "improved",
    [STATUS_NOISY_NOT_MATERIAL] = "noisy_not_material",
    [STATUS_INCONCLUSIVE] = "inconclusive",
    [STATUS_EXCESS_VARIANCE] = "excess_variance",
    [STATUS_MATERIAL_REGRESSION] = "material_regression",
};

const double statistic_levels[STATISTIC_COUNT] = {0.5, 0.9, 0.99};

bool result_is_tested(const struct result *result)
{
    return result->budget && !isnan(result->budget->max_worse) && !result->exact;
}

double result_worse_change(const struct result *result, double reference, double candidate)
{
    return result_raw_change(result, relative_change(reference, candidate));
}

double result_threshold(const struct result *result, double reference, double allowed)
{
    double direction = result->better == BETTER_HIGHER ? -1 : 1;
    double outward = reference < 0 ? -direction : direction;
    return reference * (1 + outward * allowed) + direction * result->slack;
}

bool result_is_past(const struct result *result, double value, double bound)
{
    return result->better == BETTER_HIGHER ? value < bound : value > bound;
}

bool result_medians_exceed(const struct result *result, double allowed)
{
    return result_is_past(result, result->medians[SIDE_CANDIDATE],
                          result_threshold(result, result->medians[SIDE_REFERENCE], allowed));
}

/* A quantile is one of the values, counted from the better end. */
static double statistic_of(const struct result *result, double *values, size_t count)
{
    double middle = median(values, count);
    if (result->statistic == STATISTIC_MEDIAN || !count)
        return middle;
    if (result->statistic == STATISTIC_MEAN) {
        double mean = 0;
        for (size_t i = 0; i < count; i++)
            mean += (values[i] - mean) / (double)(i + 1);
        return mean;
    }
    size_t rank = (size_t)ceil(statistic_levels[result->statistic] * (double)count - 1e-9);
    return values[result->better == BETTER_HIGHER ? count - rank : rank - 1];
}

void result_compare_medians(struct result *result, double *const values[SIDE_COUNT])
{
    for (size_t side = 0; side < SIDE_COUNT; side++)
        result->medians[side] = statistic_of(result, values[side], result->samples[side]);
    result->difference = result->medians[SIDE_CANDIDATE] - result->medians[SIDE_REFERENCE];
    result->worse_change = result_worse_change(result, result->medians[SIDE_REFERENCE],
                                               result->medians[SIDE_CANDIDATE]);
}

double result_spread(const struct result *result)
{
    return fmax(result->spreads[SIDE_REFERENCE], result->spreads[SIDE_CANDIDATE]);
}
