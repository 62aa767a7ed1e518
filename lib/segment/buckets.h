/* Which bucket of a histogram holds a value.

   Buckets are (lower, upper]. Values up to 256 have one each, and every later power
   of two is cut into 128, so none is wider than 0.79%. A user's own bounds cut those
   buckets further: counts at the bounds are then exact, and quantiles lose nothing. */
#pragma once

#include <float.h>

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

/* A double histogram is called real here. Its values are ordered words, and its buckets cut each
   power of two from 2^-64 to 2^64 into 128, on both sides of a bucket for 0. */
enum {
    REAL_SHIFT = 52 - SUB_BUCKET_BITS,
    REAL_LEAST = (1023 - 64) << SUB_BUCKET_BITS, /* the bits of 2^-64, after that shift */
    REAL_MOST = (1023 + 64) << SUB_BUCKET_BITS,
    REAL_ZERO = REAL_MOST - REAL_LEAST + 2, /* the bucket of 0 */
};

static_assert(2 * REAL_ZERO + 1 + BOUND_LIMIT <= REAL_RANGE_LIMIT * RANGE_BUCKETS,
              "the ranges hold every bucket");

static inline size_t real_bucket(uint64_t word)
{
    if (word == ORDERED_ZERO)
        return REAL_ZERO;
    if (word > ORDERED_ZERO) {
        size_t step = ((word - ORDERED_ZERO - 1) >> REAL_SHIFT) + 1;
        step = step < REAL_LEAST ? REAL_LEAST : step > REAL_MOST ? REAL_MOST + 1 : step;
        return REAL_ZERO + 1 + step - REAL_LEAST;
    }
    size_t step = (ORDERED_ZERO - word) >> REAL_SHIFT;
    return step < REAL_LEAST ? REAL_ZERO - 1 : saturating_subtract(REAL_MOST, step);
}

static inline uint64_t real_upper(size_t bucket)
{
    if (bucket >= (size_t)2 * REAL_ZERO)
        return ordered_from_double(DBL_MAX);
    if (bucket > REAL_ZERO)
        return ORDERED_ZERO + ((uint64_t)(bucket - REAL_ZERO - 1 + REAL_LEAST) << REAL_SHIFT);
    if (bucket >= REAL_ZERO - 1)
        return ORDERED_ZERO - (REAL_ZERO - bucket);
    return ORDERED_ZERO - ((uint64_t)(REAL_MOST - bucket) << REAL_SHIFT);
}

/* How the values of one family fall into buckets. */
struct bucketing {
    const uint64_t *bounds;
    size_t bound_count;
    bool real;
};

/* These two take no account of bounds. */
static inline size_t uncut_bucket(bool real, uint64_t value)
{
    return real ? real_bucket(value) : log_linear_bucket(value);
}

static inline uint64_t uncut_upper(bool real, size_t bucket)
{
    return real ? real_upper(bucket) : log_linear_upper(bucket);
}

/* Both terms only rise with the value, so their sum numbers the pieces in order. */
static inline size_t histogram_bucket(struct bucketing by, uint64_t value)
{
    return uncut_bucket(by.real, value) + bounds_below(by.bounds, by.bound_count, value);
}

/* The greatest value in a bucket that histogram_bucket gave. */
static inline uint64_t histogram_bucket_upper(struct bucketing by, size_t bucket)
{
    size_t passed = 0;
    while (passed < by.bound_count && uncut_bucket(by.real, by.bounds[passed]) + passed < bucket)
        passed++;
    uint64_t upper = uncut_upper(by.real, bucket - passed);
    return passed < by.bound_count && by.bounds[passed] < upper ? by.bounds[passed] : upper;
}

/* The buckets of a coarse range end at 1, 2, 4 and so on, or at 0, 2^-24, 2^-23 and so on. */
static inline uint64_t coarse_upper(bool real, size_t bucket)
{
    if (bucket == RANGE_BUCKETS - 1)
        return uncut_upper(real, SIZE_MAX);
    if (!real)
        return UINT64_C(1) << bucket;
    return ORDERED_ZERO + (bucket ? (uint64_t)(1023 - 25 + bucket) << 52 : 0);
}

static inline size_t coarse_bucket(bool real, uint64_t value)
{
    size_t bucket = 0;
    for (size_t half = RANGE_BUCKETS / 2; half > 0; half /= 2)
        bucket += coarse_upper(real, bucket + half - 1) < value ? half : 0;
    return bucket;
}

/* A sum is a double's bits if it is real, and otherwise saturates. */
static inline uint64_t sums_add(bool real, uint64_t a, uint64_t b)
{
    return real ? word_from_double(double_from_word(a) + double_from_word(b))
                : saturating_add(a, b);
}

static inline uint64_t sum_of(bool real, uint64_t value, uint64_t weight)
{
    return real ? word_from_double(double_from_ordered(value) * (double)weight)
                : saturating_multiply(value, weight);
}

static inline bool bounds_ascend(const uint64_t *bounds, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (bounds[i] <= bounds[i - 1])
            return false;
    return true;
}
