/* Quantiles of a histogram's buckets, and the sum and difference of two. */
#include <math.h>
#include <stdlib.h>

#include "segment/buckets.h"
#include "snapshot/snapshot.h"

const double usual_quantiles[USUAL_QUANTILES] = {0.5, 0.9, 0.99};

double distribution_value(const struct distribution *distribution, uint64_t value)
{
    return distribution->real ? double_from_ordered(value) : (double)value;
}

double distribution_sum(const struct distribution *distribution, uint64_t sum)
{
    if (distribution->real)
        return isfinite(double_from_word(sum)) ? double_from_word(sum) : NAN;
    return sum < UINT64_MAX ? (double)sum : NAN;
}

/* Sums of doubles round, more so in the difference of two, which may take a mean out of its
   bucket. */
static uint64_t typical_real(const struct bucket *bucket, uint64_t max)
{
    double mean = double_from_word(bucket->sum) / (double)bucket->count;
    size_t number = real_bucket(bucket->upper);
    uint64_t value = isfinite(mean) ? ordered_from_double(mean) : bucket->upper;
    if (value > bucket->upper || (number > 0 && value <= real_upper(number - 1)))
        value = bucket->upper;
    return value < max ? value : max;
}

/* The mean of a bucket lies among its values, and so within 1% of each. */
static uint64_t typical_value(const struct distribution *distribution, const struct bucket *bucket)
{
    uint64_t max = distribution->max;
    if (distribution->real)
        return typical_real(bucket, max);
    size_t number = log_linear_bucket(bucket->upper);
    uint64_t lowest = number ? log_linear_upper(number - 1) + 1 : 0;
    uint64_t value = bucket->upper;
    if (bucket->sum < UINT64_MAX && bucket->count < UINT64_MAX) {
        uint64_t remainder = bucket->sum % bucket->count;
        value = bucket->sum / bucket->count + (remainder >= bucket->count - remainder);
    }
    if (value < lowest || value > bucket->upper)
        value = bucket->upper;
    return value < max ? value : max;
}

/* ceil(fraction * count), with the fraction taken as the decimal that was meant:
   0.99 * 100 must be rank 99, though the nearest double may lie above 0.99. */
static uint64_t nearest_rank(double fraction, uint64_t count)
{
    const uint64_t scale = 1000000000000;
    __extension__ unsigned __int128 product = count;
    product *= (uint64_t)llround(fraction * (double)scale);
    uint64_t rank = (uint64_t)((product + scale - 1) / scale);
    return rank ? rank : 1;
}

static bool stated_quantile(const uint64_t *stated, double fraction, uint64_t *value)
{
    for (size_t i = 0; i < USUAL_QUANTILES; i++) {
        if (fabs(fraction - usual_quantiles[i]) < 1e-9) {
            *value = stated[i];
            return true;
        }
    }
    return false;
}

bool distribution_has_buckets(const struct distribution *distribution)
{
    return distribution_count_up_to(distribution, UINT64_MAX) == distribution->count;
}

bool distribution_quantile(const struct distribution *distribution, double fraction,
                           uint64_t *value)
{
    if (distribution->count == 0 || !(fraction >= 0 && fraction <= 1))
        return false;
    if (distribution->stated_quantiles)
        return stated_quantile(distribution->stated_quantiles, fraction, value);
    uint64_t rank = nearest_rank(fraction, distribution->count);
    if (rank == distribution->count) {
        *value = distribution->max;
        return true;
    }
    if (!distribution_has_buckets(distribution))
        return false;
    const struct bucket *bucket = distribution->buckets;
    for (uint64_t seen = bucket->count; seen < rank; seen = saturating_add(seen, bucket->count))
        bucket++;
    *value = typical_value(distribution, bucket);
    return true;
}

uint64_t distribution_count_up_to(const struct distribution *distribution, uint64_t bound)
{
    uint64_t count = 0;
    for (size_t i = 0; i < distribution->bucket_count && distribution->buckets[i].upper <= bound;
         i++)
        count = saturating_add(count, distribution->buckets[i].count);
    return count;
}

static size_t merge_buckets(struct bucket *merged, const struct distribution *a,
                            const struct distribution *b)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a->bucket_count || j < b->bucket_count;) {
        bool from_a = j == b->bucket_count ||
                      (i < a->bucket_count && a->buckets[i].upper <= b->buckets[j].upper);
        const struct bucket *next = from_a ? &a->buckets[i++] : &b->buckets[j++];
        if (count > 0 && merged[count - 1].upper == next->upper) {
            merged[count - 1].count = saturating_add(merged[count - 1].count, next->count);
            merged[count - 1].sum = sums_add(b->real, merged[count - 1].sum, next->sum);
        } else {
            merged[count++] = *next;
        }
    }
    return count;
}

bool distribution_add(struct distribution *into, const struct distribution *from)
{
    into->real = from->real;
    if (from->count == 0)
        return true;
    if (from->bucket_count > 0) {
        struct bucket *merged = calloc(into->bucket_count + from->bucket_count, sizeof *merged);
        if (!merged)
            return false;
        into->bucket_count = merge_buckets(merged, into, from);
        free(into->buckets);
        into->buckets = merged;
    }
    if (into->count == 0 || from->max > into->max)
        into->max = from->max;
    into->count = saturating_add(into->count, from->count);
    into->sum = sums_add(from->real, into->sum, from->sum);
    into->stated_quantiles = NULL;
    return true;
}

/* A saturated total hides how much was added, so it stays saturated. */
static uint64_t total_since(bool real, uint64_t later, uint64_t earlier)
{
    if (real)
        return word_from_double(double_from_word(later) - double_from_word(earlier));
    return later == UINT64_MAX ? later : saturating_subtract(later, earlier);
}

void distribution_subtract(struct distribution *later, const struct distribution *earlier)
{
    if (earlier->count == 0)
        return;
    size_t kept = 0;
    uint64_t sum = 0;
    for (size_t i = 0, j = 0; i < later->bucket_count; i++) {
        struct bucket bucket = later->buckets[i];
        while (j < earlier->bucket_count && earlier->buckets[j].upper < bucket.upper)
            j++;
        if (j < earlier->bucket_count && earlier->buckets[j].upper == bucket.upper) {
            bucket.count = saturating_subtract(bucket.count, earlier->buckets[j].count);
            bucket.sum = total_since(later->real, bucket.sum, earlier->buckets[j].sum);
        }
        if (bucket.count > 0) {
            later->buckets[kept++] = bucket;
            sum = sums_add(later->real, sum, bucket.sum);
        }
    }
    later->bucket_count = kept;
    later->count = saturating_subtract(later->count, earlier->count);
    later->sum =
        distribution_has_buckets(later) ? sum : total_since(later->real, later->sum, earlier->sum);
    later->stated_quantiles = NULL;
    if (later->count == 0)
        later->max = 0;
    else if (later->max <= earlier->max && kept > 0)
        later->max = typical_value(later, &later->buckets[kept - 1]);
}

void distribution_free(struct distribution *distribution)
{
    free(distribution->buckets);
    *distribution = (struct distribution){0};
}
