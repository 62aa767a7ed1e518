/* Medians, and the evidence that a run of coin tosses gives. */
#include "rules/statistics.h"

#include <math.h>

#include "util/memory.h"

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_doubles(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, ascending);
}

double median(double *values, size_t count)
{
    if (!count)
        return NAN;
    sort_doubles(values, count);
    return count % 2 ? values[count / 2] : values[count / 2 - 1] / 2 + values[count / 2] / 2;
}

double relative_spread(const double *values, size_t count)
{
    OWNED double *copy = allocate(count, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = values[i];
    double middle = median(copy, count);
    for (size_t i = 0; i < count; i++)
        copy[i] = fabs(copy[i] - middle);
    return middle == 0 ? 0 : median(copy, count) / fabs(middle);
}

double relative_change(double reference, double candidate)
{
    if (reference == 0)
        return candidate == 0 ? 0 : copysign(INFINITY, candidate);
    return (candidate - reference) / fabs(reference);
}

double log_evidence(size_t wins, size_t losses)
{
    static const double stakes[] = {0.15, 0.3, 0.6, 0.9};
    double logs[COUNT_OF(stakes)];
    double largest = -INFINITY;
    for (size_t i = 0; i < COUNT_OF(stakes); i++) {
        logs[i] = (double)wins * log1p(stakes[i]) + (double)losses * log1p(-stakes[i]);
        largest = fmax(largest, logs[i]);
    }
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(stakes); i++)
        sum += exp(logs[i] - largest);
    return largest + log(sum / 4);
}

size_t wins_needed(size_t tosses, double threshold)
{
    size_t low = 0;
    for (size_t high = tosses + 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (log_evidence(middle, tosses - middle) >= log(threshold))
            high = middle;
        else
            low = middle + 1;
    }
    return low <= tosses ? low : 0;
}

size_t tosses_needed(double threshold)
{
    size_t tosses = 1;
    while (isfinite(threshold) && log_evidence(tosses, 0) < log(threshold))
        tosses++;
    return isfinite(threshold) ? tosses : SIZE_MAX;
}

void median_interval(const double *values, size_t count, double lower_threshold,
                     double upper_threshold, double interval[2])
{
    size_t above = wins_needed(count, lower_threshold);
    size_t below = wins_needed(count, upper_threshold);
    interval[0] = above ? values[count - above] : NAN;
    interval[1] = below ? values[below - 1] : NAN;
}
