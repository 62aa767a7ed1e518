/* Bounds, and the gauge histograms that count values between them. */
#include <tare/gauge_histogram.h>

#include "base/vector.h"
#include "instruments/labels.h"
#include "instruments/library.h"
#include "instruments/shelf.h"
#include "segment/buckets.h"
#include "snapshot/names.h"

bool tare_bounds_init(tare_bounds *bounds, const uint64_t *values, size_t count)
{
    const char *problem = bounds_problem(values, count);
    *bounds = problem ? (tare_bounds){0} : (tare_bounds){values, count};
    return problem ? library_fail("%s", problem) : true;
}

tare_bounds tare_bounds_request_counts(void)
{
    static const uint64_t values[] = {1, 2, 3, 5, 7, 10, 20, 50, 100, 200};
    return (tare_bounds){values, COUNT_OF(values)};
}

tare_bounds tare_bounds_ages(void)
{
    static const uint64_t values[] = {30, 60, 180, 300, 600, 1200, 3600, 7200, 14400, 28800, 86400};
    return (tare_bounds){values, COUNT_OF(values)};
}

size_t tare_bounds_bucket_count(tare_bounds bounds)
{
    return bounds.count + 1;
}

size_t tare_bounds_bucket_of(tare_bounds bounds, uint64_t value)
{
    return bounds_below(bounds.values, bounds.count, value);
}

uint64_t tare_bounds_lower(tare_bounds bounds, size_t bucket)
{
    return bucket == 0 ? 0 : tare_bounds_upper(bounds, bucket - 1);
}

uint64_t tare_bounds_upper(tare_bounds bounds, size_t bucket)
{
    return bucket < bounds.count ? bounds.values[bucket] : UINT64_MAX;
}

static bool check_length(size_t bound_count, const uint64_t *counts, size_t bucket_count)
{
    if (counts && bucket_count == bound_count + 1)
        return true;
    return library_fail("%zu bounds make %zu buckets, not %zu", bound_count, bound_count + 1,
                        counts ? bucket_count : 0);
}

bool tare_bounds_count_values(tare_bounds bounds, const uint64_t *values, size_t value_count,
                              uint64_t *counts, size_t bucket_count)
{
    if (!check_length(bounds.count, counts, bucket_count))
        return false;
    memset(counts, 0, bucket_count * sizeof *counts);
    for (size_t i = 0; values && i < value_count; i++)
        counts[bounds_below(bounds.values, bounds.count, values[i])]++;
    return true;
}

tare_gauge_histogram tare_gauge_histogram_new(const char *name, const char *help,
                                              const uint64_t *bounds, size_t bound_count)
{
    return (tare_gauge_histogram){
        plain_series(KIND_GAUGE_HISTOGRAM, name, help, bounds, bound_count)};
}

tare_gauge_histogram tare_gauge_histogram_with(tare_family *family, const char *const *values,
                                               size_t count)
{
    return (tare_gauge_histogram){family_lookup(family, KIND_GAUGE_HISTOGRAM, values, count)};
}

static void publish(struct shared_stripe *shared, const uint64_t *counts)
{
    pthread_mutex_lock(&shared->writer_lock);
    ring_publish(shared->stripe->words, counts, shared->family->bound_count + 1);
    pthread_mutex_unlock(&shared->writer_lock);
}

void tare_gauge_histogram_observe(tare_gauge_histogram histogram, const uint64_t *values,
                                  size_t value_count)
{
    struct shared_stripe *shared = shelf_stripe(histogram.id, KIND_GAUGE_HISTOGRAM);
    if (!shared)
        return;
    tare_bounds bounds = {shared->family->bounds, shared->family->bound_count};
    uint64_t counts[BOUND_LIMIT + 1];
    if (tare_bounds_count_values(bounds, values, value_count, counts, bounds.count + 1))
        publish(shared, counts);
}

bool tare_gauge_histogram_set(tare_gauge_histogram histogram, const uint64_t *counts,
                              size_t bucket_count)
{
    struct shared_stripe *shared = shelf_stripe(histogram.id, KIND_GAUGE_HISTOGRAM);
    if (!shared || !check_length(shared->family->bound_count, counts, bucket_count))
        return false;
    publish(shared, counts);
    return true;
}

void tare_gauge_histogram_zero(tare_gauge_histogram histogram)
{
    tare_gauge_histogram_observe(histogram, NULL, 0);
}
