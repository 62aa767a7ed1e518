/* A distribution in the coarse bins that a heatmap shows: a gauge histogram's own buckets,
   or for a timer or histogram ten to each power of ten. */
#pragma once

#include "snapshot/snapshot.h"

/* Only the bins from the first in use to the last. Release it with free. */
struct heat_column {
    int first;
    int count;
    double p50, p99; /* of a timer or histogram; NaN where it had no sample */
    float amounts[];
};

static inline bool metric_has_heat(const struct snapshot_metric *metric)
{
    return !metric->derived &&
           (metric_is_distribution(metric) || metric->type == SERIES_GAUGE_HISTOGRAM);
}

struct heat_column *heat_of_levels(const struct snapshot_series *series);

/* Each count is multiplied by `scale`. */
struct heat_column *heat_of_distribution(const struct distribution *distribution, double scale);

/* The sum of `count` bins from `first`. */
double heat_amount(const struct heat_column *column, int first, int count);

/* The greatest value in a bin of a timer or histogram. */
double heat_bin_upper(int bin);

/* Charts take whole numbers, so those of doubles are drawn in billionths. */
static inline double chart_scale(bool real)
{
    return real ? 1e9 : 1;
}

/* The mean of the bucket's values, which is exact for a constant, times the chart_scale. */
double bucket_value(const struct distribution *distribution, const struct bucket *bucket);
