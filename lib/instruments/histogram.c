/* Histograms and timers: all that the inline code leaves to the library, and its exported twins. */
#ifndef TARE_NO_INLINE
#define TARE_NO_INLINE
#endif
#include <tare/histogram.h>
#include <tare/timer.h>

#include "instruments/clock.h"
#include "instruments/labels.h"
#include "instruments/shelf.h"
#include "segment/buckets.h"

/* On x86-64 the inline code relies on atomic 16-byte stores, which come with AVX. */
static bool inline_code_is_safe(void)
{
#ifdef __x86_64__
    enum { ASKED = 1, AVX = 1 << 28 };
    static unsigned features; /* kept, since a virtual machine traps the question */
    unsigned known = LOAD_RELAXED(&features);
    if (!known) {
        unsigned leaf = 1;
        __asm__("cpuid" : "+a"(leaf), "=c"(known) : : "rbx", "rdx");
        known |= ASKED;
        STORE_RELEASE(&features, known);
    }
    return known & AVX;
#else
    return true;
#endif
}

/* A reader that sees the bucket's new count is then sure to see a maximum that covers it. */
static void announce_maximum(struct histogram_writer *writer, uint64_t value, uint64_t weight,
                             uint64_t count)
{
    struct histogram_words *words = (struct histogram_words *)writer->stripe->words;
    uint64_t announcement[ANNOUNCEMENT_WORDS] = {
        [ANNOUNCED_VALUE] = value, [ANNOUNCED_WEIGHT] = weight, [ANNOUNCED_COUNT] = count};
    ring_publish(words->announcements, announcement, ANNOUNCEMENT_WORDS);
    writer->above_max = saturating_add(value, 1);
    if (writer->bound_count == 0 && inline_code_is_safe())
        writer->usual_limit = value < INT64_MAX ? value : INT64_MAX;
}

__attribute__((noinline)) static void record_weighted(uint64_t key, uint64_t value, uint64_t weight,
                                                      enum series_kind kind)
{
    struct histogram_writer *writer = weight ? shelf_stripe(key, kind) : NULL;
    if (!writer)
        return;
    size_t number = histogram_bucket(writer->bounds, writer->bound_count, value);
    struct bucket_range *range = writer_range(writer, number / RANGE_BUCKETS);
    if (!range && !(range = shelf_add_range(writer, number / RANGE_BUCKETS)))
        return;
    struct bucket_words *bucket = &range->buckets[number % RANGE_BUCKETS];
    uint64_t before = LOAD_RELAXED(&bucket->count) & ~TARE_SUM_IS_SPARE_;
    uint64_t count = saturating_add(before, weight);
    count = count < BUCKET_COUNT_LIMIT ? count : BUCKET_COUNT_LIMIT;
    if (value >= writer->above_max)
        announce_maximum(writer, value, weight, count);
    uint64_t sum = saturating_add(LOAD_RELAXED(&bucket->sum), saturating_multiply(value, weight));
    if (count == before)
        STORE_RELEASE(&bucket->sum, sum);
    else
        tare_commit_by_spare_(&range->spare_sum, (uint64_t *)bucket, count, sum);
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
