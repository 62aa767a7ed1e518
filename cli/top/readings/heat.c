/* A distribution in the coarse bins that a heatmap shows. */
#include "top/readings/heat.h"

#include <math.h>

#include "util/memory.h"

enum { BINS_PER_DECADE = 10, LAST_BIN = 283 /* 2e28 is above 2^64 in billionths */ };

double heat_bin_upper(int bin)
{
    /* Round numbers, each about 26% above the last. */
    static const double steps[BINS_PER_DECADE] = {100, 125, 160, 200, 250, 320, 400, 500, 630, 800};
    int decade = bin / BINS_PER_DECADE;
    return steps[bin % BINS_PER_DECADE] * pow(10, decade) / 100;
}

double bucket_value(const struct distribution *distribution, const struct bucket *bucket)
{
    double upper = distribution_value(distribution, bucket->upper);
    double mean = distribution_sum(distribution, bucket->sum) / (double)bucket->count;
    double value = mean <= upper && mean >= upper - fabs(upper) * 0.02 ? mean : upper;
    return fmin(fmax(value, -0x1p64), 0x1p64) * chart_scale(distribution->real);
}

static int bin_of(double value)
{
    int bin = value > 1 ? (int)(log10(value) * BINS_PER_DECADE) : 0;
    while (bin < LAST_BIN && heat_bin_upper(bin) < value)
        bin++;
    return bin;
}

static struct heat_column *make_column(int first, int count)
{
    struct heat_column *column = allocate(1, sizeof *column + (size_t)count * sizeof(float));
    column->first = first;
    column->count = count;
    column->p50 = column->p99 = NAN;
    return column;
}

struct heat_column *heat_of_levels(const struct snapshot_series *series)
{
    struct heat_column *column = make_column(0, (int)series->metric->bound_count + 1);
    for (int i = 0; i < column->count; i++)
        column->amounts[i] = (float)series->counts[i];
    return column;
}

static double quantile_of(const struct distribution *distribution, double fraction)
{
    uint64_t value;
    return distribution_quantile(distribution, fraction, &value)
               ? distribution_value(distribution, value)
               : NAN;
}

struct heat_column *heat_of_distribution(const struct distribution *distribution, double scale)
{
    if (distribution->bucket_count == 0)
        return make_column(0, 0);
    const struct bucket *last = &distribution->buckets[distribution->bucket_count - 1];
    int first = bin_of(bucket_value(distribution, distribution->buckets));
    int top = bin_of(bucket_value(distribution, last));
    struct heat_column *column = make_column(first, top > first ? top - first + 1 : 1);
    column->p50 = quantile_of(distribution, 0.5);
    column->p99 = quantile_of(distribution, 0.99);
    int bin = first;
    double upper = heat_bin_upper(bin);
    for (const struct bucket *bucket = distribution->buckets; bucket <= last; bucket++) {
        while (bin < top && bucket_value(distribution, bucket) > upper)
            upper = heat_bin_upper(++bin);
        column->amounts[bin - first] += (float)((double)bucket->count * scale);
    }
    return column;
}

double heat_amount(const struct heat_column *column, int first, int count)
{
    double sum = 0;
    for (int i = first - column->first; count-- > 0; i++)
        if (i >= 0 && i < column->count)
            sum += column->amounts[i];
    return sum;
}
