/* Which bucket of a histogram holds a value.

   Buckets are (lower, upper]. Values up to 256 have one each, and every later power
   of two is cut into 128, so none is wider than 0.79%. A user's own bounds cut those
   buckets further: counts at the bounds are then exact, and quantiles lose nothing. */
#pragma once

#include "segment/layout.h"

enum { SUB_BUCKET_BITS = TARE_SUB_BUCKET_BITS_, LOG_LINEAR_BUCKETS = 7425 };

static_assert(LOG_LINEAR_BUCKETS + BOUND_LIMIT <= RANGE_LIMIT * RANGE_BUCKETS,
              "the ranges hold every bucket");

static inline size_t log_linear_bucket(uint64_t value)
{
    return value ? tare_bucket_of_positive_(value) : 0;
}

static inline uint64_t log_linear_upper(size_t bucket)
{
    if (bucket <= 2U << SUB_BUCKET_BITS)
        return bucket;
    if (bucket >= LOG_LINEAR_BUCKETS - 1)
        return UINT64_MAX;
    size_t shift = ((bucket - 1) >> SUB_BUCKET_BITS) - 1;
    return (uint64_t)(bucket - (shift << SUB_BUCKET_BITS)) << shift;
}

/* How many of the ascending bounds lie below `value`: its bucket among those bounds. */
static inline size_t bounds_below(const uint64_t *bounds, size_t count, uint64_t value)
{
    if (count == 0)
        return 0;
    size_t first = 0;
    while (count > 1) {
        size_t half = count / 2;
        first += bounds[first + half - 1] < value ? half : 0;
        count -= half;
    }
    return first + (bounds[first] < value);
}

/* Both terms only rise with the value, so their sum numbers the pieces in order. */
static inline size_t histogram_bucket(const uint64_t *bounds, size_t count, uint64_t value)
{
    return log_linear_bucket(value) + bounds_below(bounds, count, value);
}

/* The greatest value in a bucket that histogram_bucket gave. */
static inline uint64_t histogram_bucket_upper(const uint64_t *bounds, size_t count, size_t bucket)
{
    size_t passed = 0;
    while (passed < count && log_linear_bucket(bounds[passed]) + passed < bucket)
        passed++;
    uint64_t upper = log_linear_upper(bucket - passed);
    return passed < count && bounds[passed] < upper ? bounds[passed] : upper;
}

static inline bool bounds_ascend(const uint64_t *bounds, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (bounds[i] <= bounds[i - 1])
            return false;
    return true;
}
