/* Histograms and timers: all that the inline code leaves to the library, and its exported twins. */
#ifndef TARE_NO_INLINE
#define TARE_NO_INLINE
#endif
#include <math.h>
#include <tare/histogram.h>
#include <tare/timer.h>

#include "instruments/clock.h"
#include "instruments/histogram_writer.h"
#include "instruments/labels.h"
#include "instruments/library.h"
#include "instruments/shelf.h"
#include "segment/buckets.h"

/* Gives the thread's writer, which is a new one if there was room for a stripe. */
__attribute__((cold)) static struct histogram_writer *give_stripe(struct histogram_writer *writer)
{
    if (!library_try_lock())
        return writer;
    const struct entry *entry = entry_of(writer->key);
    struct histogram_writer *owner = entry ? writer_new(entry, shelf_arena()) : NULL;
    if (owner) {
        shelf_replace(owner->key, &owner->key);
        writer_free(writer);
    }
    library_unlock();
    return owner ? owner : writer;
}

__attribute__((noinline)) static void record_weighted(uint64_t key, uint64_t value, uint64_t weight,
                                                      enum series_kind kind)
{
    void *cell = weight ? shelf_stripe(key, kind) : NULL;
    if (!cell)
        return;
    struct histogram_writer *writer = writer_of(cell);
    if (!writer->stripe && writer_is_busy(writer, shelf_arena()))
        writer = give_stripe(writer);
    writer_record(writer, value, weight);
}

void tare_record_slowly_(uint64_t id, uint64_t kind, uint64_t value)
{
    record_weighted(id, value, 1, (enum series_kind)kind);
}

static inline __attribute__((always_inline)) void record(uint64_t key, enum series_kind kind,
                                                         uint64_t value)
{
    if (__builtin_expect(!tare_record_usual_(key, kind, value), 0))
        record_weighted(key, value, 1, kind);
}

tare_histogram tare_histogram_new(const char *name, const char *help)
{
    return (tare_histogram){plain_series(KIND_HISTOGRAM, name, help, NULL, 0)};
}

tare_histogram tare_histogram_with(tare_family *family, const char *const *values, size_t count)
{
    return (tare_histogram){family_lookup(family, KIND_HISTOGRAM, values, count)};
}

void tare_histogram_record(tare_histogram histogram, uint64_t value)
{
    record(histogram.id, KIND_HISTOGRAM, value);
}

void tare_histogram_record_weighted(tare_histogram histogram, uint64_t value, uint64_t weight)
{
    /* Programs with the headers of 1.0 come here for every value if there are bounds. */
    if (weight != 1 || !tare_record_usual_(histogram.id, KIND_HISTOGRAM, value))
        record_weighted(histogram.id, value, weight, KIND_HISTOGRAM);
}

tare_double_histogram tare_double_histogram_new(const char *name, const char *help,
                                                const double *bounds, size_t bound_count)
{
    tare_family_options options = {.double_bounds = bounds, .bound_count = bound_count};
    tare_family *family = tare_family_new(TARE_KIND_DOUBLE_HISTOGRAM, name, help, &options);
    return tare_double_histogram_with(family, NULL, 0);
}

tare_double_histogram tare_double_histogram_with(tare_family *family, const char *const *values,
                                                 size_t count)
{
    return (tare_double_histogram){family_lookup(family, KIND_DOUBLE_HISTOGRAM, values, count)};
}

/* The steps that docs/segment.md gives for a double histogram's cell. */
static inline bool record_usual_double(uint64_t *cell, double value)
{
    const struct histogram_writer *writer = writer_of(cell);
    uint64_t bits = word_from_double(value);
    if (bits - 1 >= (writer->usual_limit | writer->bounded_limit) || value < 0x1p-64)
        return false;
    uint64_t number = ((bits - 1) >> REAL_SHIFT) - (REAL_LEAST - REAL_ZERO - 2);
    if (writer->bounded_limit)
        number += tare_bounds_passed_(cell, number, bits + ORDERED_ZERO);
    struct bucket_range *range = writer->ranges[number / RANGE_BUCKETS];
    if (!range)
        return false;
    struct bucket_words *bucket = &range->buckets[number % RANGE_BUCKETS];
    tare_commit_by_spare_(&range->spare_sum, (uint64_t *)bucket, LOAD_RELAXED(&bucket->count) + 1,
                          sums_add(true, LOAD_RELAXED(&bucket->sum), bits));
    return true;
}

void tare_double_histogram_record(tare_double_histogram histogram, double value)
{
    if (key_kind(histogram.id) != KIND_DOUBLE_HISTOGRAM)
        return;
    uint64_t *cell = shelf_find(histogram.id);
    if (__builtin_expect(cell && record_usual_double(cell, value), 1))
        return;
    if (isfinite(value))
        record_weighted(histogram.id, ordered_from_double(value), 1, KIND_DOUBLE_HISTOGRAM);
    else
        count_rejection(histogram.id);
}

tare_timer tare_timer_new(const char *name, const char *help)
{
    return (tare_timer){plain_series(KIND_TIMER, name, help, NULL, 0)};
}

tare_timer tare_timer_with(tare_family *family, const char *const *values, size_t count)
{
    return (tare_timer){family_lookup(family, KIND_TIMER, values, count)};
}

void tare_timer_record(tare_timer timer, uint64_t elapsed_ns)
{
    record(timer.id, KIND_TIMER, elapsed_ns);
}

void tare_timer_record_weighted(tare_timer timer, uint64_t elapsed_ns, uint64_t weight)
{
    if (weight != 1 || !tare_record_usual_(timer.id, KIND_TIMER, elapsed_ns))
        record_weighted(timer.id, elapsed_ns, weight, KIND_TIMER);
}

tare_timing tare_timer_begin(tare_timer timer)
{
    return (tare_timing){timer, stopwatch_start()};
}

uint64_t tare_timer_end(tare_timing *timing)
{
    if (!timing || !timing->began_)
        return 0;
    uint64_t elapsed_ns = stopwatch_elapsed_ns(timing->began_);
    timing->began_ = 0;
    record(timing->timer.id, KIND_TIMER, elapsed_ns);
    return elapsed_ns;
}
