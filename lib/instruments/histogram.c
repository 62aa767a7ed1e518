/* Histograms and timers. One store commits an observation: that of its bucket's state. */
#include <tare/histogram.h>
#include <tare/timer.h>

#include "instruments/clock.h"
#include "instruments/labels.h"
#include "instruments/shard.h"
#include "segment/buckets.h"

/* The new sum goes beside the one in use, and the new state then switches to it. */
static inline void commit(struct bucket_words *bucket, uint64_t new_state, uint64_t new_sum)
{
    STORE_RELEASE(&bucket->sums[new_state & 1], new_sum);
    STORE_RELEASE(&bucket->state, new_state);
}

__attribute__((noinline)) static void record_weighted(uint64_t key, uint64_t value, uint64_t weight,
                                                      enum series_kind kind)
{
    struct histogram_writer *writer = weight ? shard_cell(key, kind) : NULL;
    if (!writer)
        return;
    size_t number = histogram_bucket(writer->bounds, writer->bound_count, value);
    struct bucket_range *range = writer->ranges[number / RANGE_BUCKETS];
    if (!range && !(range = shard_add_range(writer, number / RANGE_BUCKETS)))
        return;
    struct bucket_words *bucket = &range->buckets[number % RANGE_BUCKETS];
    uint64_t state = LOAD_RELAXED(&bucket->state);
    uint64_t count = saturating_add(state >> 1, weight);
    count = count < BUCKET_COUNT_LIMIT ? count : BUCKET_COUNT_LIMIT;
    if (value >= writer->above_max) {
        /* Announce the maximum before the bucket: a reader that sees the bucket's
           new count is then sure to see a maximum that covers it. */
        struct histogram_words *words = (struct histogram_words *)writer->cell->words;
        uint64_t announcement[ANNOUNCEMENT_WORDS] = {
            [ANNOUNCED_VALUE] = value, [ANNOUNCED_WEIGHT] = weight, [ANNOUNCED_COUNT] = count};
        ring_publish(words->announcements, announcement, ANNOUNCEMENT_WORDS);
        writer->above_max = saturating_add(value, 1);
        writer->usual_limit = writer->bound_count == 0 ? value : 0;
    }
    uint64_t sum = LOAD_RELAXED(&bucket->sums[state & 1]);
    commit(bucket, count << 1 | (~state & 1),
           saturating_add(sum, saturating_multiply(value, weight)));
}

/* False, with nothing done, unless this is the usual case. Every instruction here shows
   in the cost of a record. */
static inline __attribute__((always_inline)) bool record_usual(uint64_t key, uint64_t value)
{
    const struct histogram_writer *writer = shard_find(key);
    if (__builtin_expect(!writer || value - 1 >= writer->usual_limit, 0))
        return false;
    size_t number = log_linear_bucket_of_positive(value);
    struct bucket_range *range = writer->ranges[number / RANGE_BUCKETS];
    if (__builtin_expect(!range, 0))
        return false;
    struct bucket_words *bucket = &range->buckets[number % RANGE_BUCKETS];
    __asm__("" : "+r"(bucket)); /* or gcc works out the address again for each access */
    uint64_t state = LOAD_RELAXED(&bucket->state);
    uint64_t sum = LOAD_RELAXED(&bucket->sums[state & 1]);
    if (__builtin_add_overflow(state, 2, &state) || __builtin_add_overflow(sum, value, &sum))
        return false;
    commit(bucket, state ^ 1, sum);
    return true;
}

static inline __attribute__((always_inline)) void record(uint64_t key, enum series_kind kind,
                                                         uint64_t value)
{
    if (__builtin_expect(key_kind(key) != kind || !record_usual(key, value), 0))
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
    record_weighted(histogram.id, value, weight, KIND_HISTOGRAM);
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
