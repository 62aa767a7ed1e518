/* Gauge histograms: the distribution of things that exist now, for heatmaps.

   N strictly ascending bounds make N + 1 buckets (gt, le], which are not cumulative.
   A value equal to a bound goes in the lower bucket, and 0 in the first. */
#ifndef TARE_GAUGE_HISTOGRAM_H
#define TARE_GAUGE_HISTOGRAM_H

#include <tare/family.h>

TARE_BEGIN_DECLARATIONS_

/* Borrows its array, which must outlive it. */
typedef struct tare_bounds {
    const uint64_t *values;
    size_t count;
} tare_bounds;

/* Checks that there are 1 to 255 values and that they ascend strictly. */
TARE_API bool tare_bounds_init(tare_bounds *bounds, const uint64_t *values, size_t count);

/* 1, 2, 3, 5, 7, 10, 20, 50, 100, 200. */
TARE_API tare_bounds tare_bounds_request_counts(void);
/* In seconds: 30, 60, 180, 300, 600, 1200, 3600, 7200, 14400, 28800, 86400. */
TARE_API tare_bounds tare_bounds_ages(void);

TARE_API size_t tare_bounds_bucket_count(tare_bounds bounds);
TARE_API size_t tare_bounds_bucket_of(tare_bounds bounds, uint64_t value);
/* 0 for the first bucket. */
TARE_API uint64_t tare_bounds_lower(tare_bounds bounds, size_t bucket);
/* UINT64_MAX for the last bucket, which has no upper bound. */
TARE_API uint64_t tare_bounds_upper(tare_bounds bounds, size_t bucket);

/* Replaces `counts` with how many of the values fall in each bucket. Fails, and writes
   nothing, if `bucket_count` is wrong. */
TARE_API bool tare_bounds_count_values(tare_bounds bounds, const uint64_t *values,
                                       size_t value_count, uint64_t *counts, size_t bucket_count);

typedef struct tare_gauge_histogram {
    uint64_t id;
} tare_gauge_histogram;

/* Copies the bounds. */
TARE_API tare_gauge_histogram tare_gauge_histogram_new(const char *name, const char *help,
                                                       const uint64_t *bounds, size_t bound_count);
TARE_API tare_gauge_histogram tare_gauge_histogram_with(tare_family *family,
                                                        const char *const *values, size_t count);

/* These three replace the whole distribution, and readers see all its buckets change
   together. Writers of one series take turns on a mutex; nothing is allocated. */
TARE_API void tare_gauge_histogram_observe(tare_gauge_histogram histogram, const uint64_t *values,
                                           size_t value_count);
/* Fails, and changes nothing, if `bucket_count` is wrong. */
TARE_API bool tare_gauge_histogram_set(tare_gauge_histogram histogram, const uint64_t *counts,
                                       size_t bucket_count);
TARE_API void tare_gauge_histogram_zero(tare_gauge_histogram histogram);

TARE_END_DECLARATIONS_

#endif
