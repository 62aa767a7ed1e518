/* Reads the stripes of a series, and sums those of its threads. */
#include "snapshot/values.h"

#include <math.h>

#include "os/threads.h"
#include "segment/buckets.h"

enum {
    /* Attempts at one value, and at all of a segment's together. */
    ATTEMPT_LIMIT = 100000,
    RETRY_LIMIT = 2000000,
    ATTEMPTS_BETWEEN_YIELDS = 1000,
    BUCKET_LIMIT = REAL_RANGE_LIMIT * RANGE_BUCKETS,
};

/* The totals of one series. Only the ranges that are marked hold anything. */
struct histogram_scratch {
    struct bucketing by;
    size_t range_limit;
    bool counts_only; /* and so `count` stands for `totals` */
    uint64_t count;
    size_t bucket_count;           /* those with a count */
    size_t first_range, end_range; /* around those in use */
    bool in_use[REAL_RANGE_LIMIT];
    struct {
        uint64_t count;
        uint64_t sum;
    } totals[BUCKET_LIMIT];
    /* The counts of the one thread that is being read. */
    bool in_stripe[REAL_RANGE_LIMIT];
    uint64_t stripe_counts[BUCKET_LIMIT];
};

static bool may_retry(struct segment_reader *reader, unsigned *attempts)
{
    if (++*attempts % ATTEMPTS_BETWEEN_YIELDS == 0)
        thread_yield();
    return *attempts < ATTEMPT_LIMIT && ++reader->retries < RETRY_LIMIT;
}

/* The next stripe's words. NULL means damage. */
static const uint64_t *next_stripe(struct segment_reader *reader, struct stripe_walk *walk)
{
    const struct stripe *stripe = reader_at(reader, walk->next, walk->family->stripe_size);
    if (!stripe || LOAD_ACQUIRE(&stripe->key) != walk->key)
        return NULL;
    walk->next = pair_offset(LOAD_ACQUIRE(&stripe->next_and_size));
    return stripe->words;
}

static enum read_result read_ring(struct segment_reader *reader, const uint64_t *ring,
                                  uint64_t *value, size_t width)
{
    for (unsigned attempts = 0; !ring_try_read(ring, value, width);)
        if (!may_retry(reader, &attempts))
            return READ_TOO_BUSY;
    return READ_DONE;
}

static enum read_result read_number(struct segment_reader *reader, struct stripe_walk walk,
                                    union number_value *value)
{
    while (walk.next) {
        const uint64_t *words = next_stripe(reader, &walk);
        if (!words)
            return READ_DAMAGED;
        uint64_t word = LOAD_ACQUIRE(words);
        if (walk.family->kind == KIND_COUNTER) {
            value->as_unsigned = saturating_add(value->as_unsigned, word);
        } else if (walk.family->kind == KIND_DOUBLE_COUNTER) {
            if (!(double_from_word(word) >= 0))
                return READ_DAMAGED;
            double total = value->as_double + double_from_word(word);
            value->as_double = total < DBL_MAX ? total : DBL_MAX;
        } else {
            value->as_unsigned += word;
        }
    }
    return READ_DONE;
}

/* One thread may add in its lane what another takes away in its own. So a sum of lanes is only
   as true as it is quick. */
static enum read_result read_lanes(struct segment_reader *reader, struct stripe_walk walk,
                                   union number_value *value)
{
    int64_t totals[3];
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        union number_value total = {0};
        enum read_result result = read_number(reader, walk, &total);
        if (result != READ_DONE)
            return result;
        totals[i] = total.as_signed;
    }
    value->as_signed = median_of_three(totals);
    return READ_DONE;
}

static void add_to_bucket(struct histogram_scratch *scratch, size_t number, uint64_t count,
                          uint64_t sum)
{
    if (scratch->counts_only) {
        scratch->count = saturating_add(scratch->count, count);
        return;
    }
    size_t range = number / RANGE_BUCKETS;
    if (!scratch->in_use[range]) {
        memset(&scratch->totals[range * RANGE_BUCKETS], 0, RANGE_BUCKETS * sizeof *scratch->totals);
        scratch->in_use[range] = true;
        scratch->first_range = range < scratch->first_range ? range : scratch->first_range;
        scratch->end_range = range < scratch->end_range ? scratch->end_range : range + 1;
    }
    scratch->bucket_count += scratch->totals[number].count == 0 && count > 0;
    scratch->totals[number].count = saturating_add(scratch->totals[number].count, count);
    scratch->totals[number].sum = sums_add(scratch->by.real, scratch->totals[number].sum, sum);
}

static enum read_result read_range(struct segment_reader *reader, const struct bucket_range *range,
                                   size_t number)
{
    struct histogram_scratch *scratch = reader->histogram;
    for (size_t i = 0; i < RANGE_BUCKETS; i++) {
        const struct bucket_words *bucket = &range->buckets[i];
        uint64_t count;
        uint64_t sum;
        /* Neither sum is overwritten while the count stands. */
        for (unsigned attempts = 0;;) {
            count = LOAD_ACQUIRE(&bucket->count);
            sum = LOAD_ACQUIRE(count & TARE_SUM_IS_SPARE_ ? &range->spare_sum : &bucket->sum);
            if (LOAD_ACQUIRE(&bucket->count) == count)
                break;
            if (!may_retry(reader, &attempts))
                return READ_TOO_BUSY;
        }
        count &= ~TARE_SUM_IS_SPARE_;
        size_t place = number * RANGE_BUCKETS + i;
        if (number == COARSE_RANGE)
            place = histogram_bucket(scratch->by, coarse_upper(scratch->by.real, i));
        else
            scratch->stripe_counts[place] = count;
        if (count > 0)
            add_to_bucket(scratch, place, count == BUCKET_COUNT_LIMIT ? UINT64_MAX : count, sum);
    }
    return READ_DONE;
}

static void read_packed(struct histogram_scratch *scratch, const struct packed_range *range,
                        size_t number)
{
    for (size_t i = 0; i < RANGE_BUCKETS; i++) {
        uint64_t bucket = LOAD_ACQUIRE(&range->buckets[i]);
        uint64_t count = bucket >> SHORTFALL_BITS;
        if (count == 0)
            continue;
        size_t place = number * RANGE_BUCKETS + i;
        uint64_t edge =
            log_linear_upper(log_linear_bucket(histogram_bucket_upper(scratch->by, place)));
        add_to_bucket(
            scratch, place, count,
            saturating_subtract(saturating_multiply(count, edge), bucket % PACKED_VALUE_LIMIT));
    }
}

static void count_packed(struct histogram_scratch *scratch, const struct packed_range *range)
{
    uint64_t count = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < RANGE_BUCKETS; i++)
        count += LOAD_ACQUIRE(&range->buckets[i]) >> SHORTFALL_BITS;
    scratch->count = saturating_add(scratch->count, count);
}

static void count_range(struct histogram_scratch *scratch, const struct bucket_range *range,
                        size_t number)
{
    uint64_t total = scratch->count;
    for (size_t i = 0; i < RANGE_BUCKETS; i++) {
        uint64_t count = LOAD_ACQUIRE(&range->buckets[i].count) & ~TARE_SUM_IS_SPARE_;
        scratch->stripe_counts[number * RANGE_BUCKETS + i] = count;
        total = count == BUCKET_COUNT_LIMIT ? UINT64_MAX : saturating_add(total, count);
    }
    scratch->count = total;
}

/* Ranges lie far apart, so most of a reading's time would go in waiting for the next. */
static void prefetch_range(const struct segment_view *view, uint64_t offset)
{
    if (offset && view_holds(view, offset, sizeof(struct packed_range)))
        for (size_t at = 0; at < sizeof(struct packed_range); at += 64)
            __builtin_prefetch(view->bytes + (offset - view->begin) + at);
}

/* Moves `*offset` on to the stripe's next range. */
static enum read_result read_any_range(struct segment_reader *reader, uint64_t *offset)
{
    struct histogram_scratch *scratch = reader->histogram;
    const struct packed_range *packed = view_at(reader->view, *offset, sizeof *packed);
    uint64_t number = packed ? LOAD_ACQUIRE(&packed->number) : UINT64_MAX;
    bool is_packed = number - PACKED_RANGE < RANGE_LIMIT && !scratch->by.real;
    const struct bucket_range *range =
        reader_at(reader, *offset, is_packed ? sizeof *packed : sizeof *range);
    if (!range || !packed)
        return READ_DAMAGED;
    *offset = LOAD_ACQUIRE(&packed->next);
    prefetch_range(reader->view, *offset);
    if (is_packed) {
        if (scratch->counts_only)
            count_packed(scratch, packed);
        else
            read_packed(scratch, packed, number - PACKED_RANGE);
        return READ_DONE;
    }
    if (number < scratch->range_limit && !scratch->in_stripe[number])
        scratch->in_stripe[number] = true;
    else if (number != COARSE_RANGE)
        return READ_DAMAGED;
    if (!scratch->counts_only || number == COARSE_RANGE)
        return read_range(reader, range, number);
    count_range(scratch, range, number);
    return READ_DONE;
}

/* Counts an observation that was announced but was not in its bucket when that was read. */
static void add_if_missed(struct histogram_scratch *scratch, const uint64_t *announcement)
{
    uint64_t value = announcement[ANNOUNCED_VALUE];
    uint64_t weight = announcement[ANNOUNCED_WEIGHT];
    size_t number = histogram_bucket(scratch->by, value);
    uint64_t seen = scratch->in_stripe[number / RANGE_BUCKETS] ? scratch->stripe_counts[number] : 0;
    if (seen < announcement[ANNOUNCED_COUNT])
        add_to_bucket(scratch, number, weight, sum_of(scratch->by.real, value, weight));
}

/* The later announcement covers every value in the buckets. The earlier one may have
   been counted by the snapshot before this one, and counts must not fall. */
static enum read_result read_histogram_stripe(struct segment_reader *reader,
                                              const struct histogram_words *words, uint64_t *max)
{
    struct histogram_scratch *scratch = reader->histogram;
    uint64_t earlier[ANNOUNCEMENT_WORDS];
    uint64_t later[ANNOUNCEMENT_WORDS];
    enum read_result result = read_ring(reader, words->announcements, earlier, ANNOUNCEMENT_WORDS);
    memset(scratch->in_stripe, 0, scratch->range_limit);
    for (uint64_t next = LOAD_ACQUIRE(&words->first_range); next && result == READ_DONE;)
        result = read_any_range(reader, &next);
    if (result == READ_DONE)
        result = read_ring(reader, words->announcements, later, ANNOUNCEMENT_WORDS);
    if (result != READ_DONE)
        return result;
    add_if_missed(scratch, later);
    if (memcmp(earlier, later, sizeof later) != 0)
        add_if_missed(scratch, earlier);
    /* A common stripe's maximum has no weight, and follows its bucket; see cover_top_bucket. */
    uint64_t own_max = (later[ANNOUNCED_WEIGHT] ? later : earlier)[ANNOUNCED_VALUE];
    *max = own_max > *max ? own_max : *max;
    return READ_DONE;
}

/* The top bucket may hold a value that has not become the maximum yet. If that is all it holds
   then its mean is that value, and otherwise it is within the bucket's width of it. */
static void cover_top_bucket(struct distribution *distribution)
{
    const struct bucket *top = &distribution->buckets[distribution->bucket_count - 1];
    double sum = distribution_sum(distribution, top->sum);
    uint64_t mean = top->upper;
    if (!isnan(sum) && top->count < UINT64_MAX)
        mean = distribution->real ? ordered_from_double(sum / (double)top->count)
                                  : top->sum / top->count + (top->sum % top->count != 0);
    mean = mean < top->upper ? mean : top->upper;
    /* A mean that is rounded or unknown says nothing within a bucket. */
    bool is_exact = !distribution->real && !isnan(sum);
    if (distribution->max < mean && (is_exact || distribution->max == 0 ||
                                     uncut_bucket(distribution->real, distribution->max) <
                                         uncut_bucket(distribution->real, mean)))
        distribution->max = mean;
}

/* False if they are out of order. */
static bool gather_buckets(const struct histogram_scratch *scratch,
                           struct distribution *distribution)
{
    for (size_t range = scratch->first_range; range < scratch->end_range; range++) {
        for (size_t i = 0; scratch->in_use[range] && i < RANGE_BUCKETS; i++) {
            size_t number = range * RANGE_BUCKETS + i;
            if (scratch->totals[number].count == 0)
                continue;
            struct bucket *bucket = &distribution->buckets[distribution->bucket_count++];
            *bucket = (struct bucket){histogram_bucket_upper(scratch->by, number),
                                      scratch->totals[number].count, scratch->totals[number].sum};
            if (bucket > distribution->buckets && bucket->upper <= bucket[-1].upper)
                return false;
            distribution->count = saturating_add(distribution->count, bucket->count);
            distribution->sum = sums_add(distribution->real, distribution->sum, bucket->sum);
        }
    }
    return true;
}

static enum read_result read_histogram(struct segment_reader *reader, struct stripe_walk walk,
                                       struct snapshot_series *series)
{
    struct distribution *distribution = &series->distribution;
    if (!reader->histogram && !(reader->histogram = malloc(sizeof *reader->histogram)))
        return READ_OUT_OF_MEMORY;
    const struct snapshot_metric *metric = walk.family->metric;
    reader->histogram->by =
        (struct bucketing){metric->bounds, metric->bound_count, distribution->real};
    reader->histogram->counts_only = reader->choice && reader->process->alive &&
                                     !reader->choice->wants(series, reader->choice->context);
    reader->histogram->count = 0;
    reader->histogram->range_limit = kind_range_limit(walk.family->kind);
    reader->histogram->first_range = reader->histogram->range_limit;
    reader->histogram->end_range = reader->histogram->bucket_count = 0;
    memset(reader->histogram->in_use, 0, reader->histogram->range_limit);
    while (walk.next) {
        const struct histogram_words *words = (const void *)next_stripe(reader, &walk);
        enum read_result result =
            words ? read_histogram_stripe(reader, words, &distribution->max) : READ_DAMAGED;
        if (result != READ_DONE)
            return result;
    }
    distribution->count = reader->histogram->count;
    if (reader->histogram->bucket_count == 0)
        return READ_DONE;
    distribution->buckets = malloc(reader->histogram->bucket_count * sizeof(struct bucket));
    if (!distribution->buckets)
        return READ_OUT_OF_MEMORY;
    if (!gather_buckets(reader->histogram, distribution))
        return READ_DAMAGED;
    cover_top_bucket(distribution);
    /* Damage must not make a value of NaN or an infinity. */
    return !distribution->real || isfinite(double_from_ordered(distribution->max)) ? READ_DONE
                                                                                   : READ_DAMAGED;
}

static enum read_result read_ages(struct segment_reader *reader, const uint64_t *page_offsets,
                                  struct snapshot_series *series)
{
    const struct snapshot_metric *metric = series->metric;
    uint64_t now_ns = reader->process->read_at_ns + reader->process->clock_lead_ns;
    for (unsigned page = 0; page < IN_FLIGHT_PAGES; page++) {
        uint64_t offset = LOAD_ACQUIRE(&page_offsets[page]);
        if (!offset)
            break;
        const uint64_t *starts = reader_at(reader, offset, page_slots(page) * 8);
        if (!starts)
            return READ_DAMAGED;
        for (size_t i = 0; i < page_slots(page); i++) {
            uint64_t began_ns = LOAD_ACQUIRE(&starts[i]);
            if (!began_ns)
                continue;
            /* Rounding up keeps (gt, le] exact: 30.2 s is above a bound of 30. */
            uint64_t age_ns = saturating_subtract(now_ns, began_ns);
            uint64_t seconds = (age_ns + 999999999) / 1000000000;
            series->counts[bounds_below(metric->bounds, metric->bound_count, seconds)]++;
        }
    }
    return READ_DONE;
}

enum read_result read_series_value(struct segment_reader *reader, struct stripe_walk walk,
                                   struct snapshot_series *series)
{
    const struct snapshot_metric *metric = series->metric;
    if (metric_is_distribution(metric))
        return read_histogram(reader, walk, series);
    if (walk.family->kind == KIND_GAUGE && walk.is_extended)
        return read_lanes(reader, walk, &series->value);
    if (metric->type != SERIES_GAUGE_HISTOGRAM)
        return read_number(reader, walk, &series->value);
    const uint64_t *words = next_stripe(reader, &walk);
    if (!words)
        return READ_DAMAGED;
    return metric->in_flight ? read_ages(reader, words, series)
                             : read_ring(reader, words, series->counts, metric->bound_count + 1);
}

/* One attempt, into the reader's text. */
static enum read_result copy_published(struct segment_reader *reader, uint64_t offset)
{
    const struct published_block *block = reader_at(reader, offset, sizeof *block);
    uint64_t size = block ? LOAD_ACQUIRE(&block->size) : UINT64_MAX;
    if (size > PUBLISHED_SIZE_LIMIT ||
        !reader_at(reader, offset, sizeof *block + words_for(size) * 8))
        return READ_DAMAGED;
    buffer_truncate(&reader->text, 0);
    if (!buffer_reserve(&reader->text, size + 8))
        return READ_OUT_OF_MEMORY;
    words_load(reader->text.data, block->bytes, words_for(size));
    reader->text.length = size;
    reader->text.data[size] = '\0';
    return READ_DONE;
}

static enum read_result read_published(struct segment_reader *reader, uint64_t ring_offset,
                                       struct probe_reading *reading)
{
    const struct published_ring *ring = reader_at(reader, ring_offset, sizeof *ring);
    if (!ring)
        return READ_DAMAGED;
    uint64_t bytes_visited = reader->bytes_visited;
    for (unsigned attempts = 0;;) {
        uint64_t sequence = LOAD_ACQUIRE(&ring->sequence);
        if (sequence == 0)
            return READ_DONE;
        enum read_result result =
            copy_published(reader, LOAD_ACQUIRE(&ring->blocks[sequence % BANK_COUNT]));
        if (bank_survived(sequence, LOAD_ACQUIRE(&ring->sequence))) {
            if (result != READ_DONE)
                return result;
            break;
        }
        /* A long copy costs as much as many attempts at a word. */
        reader->retries += (reader->bytes_visited - bytes_visited) / 4096;
        reader->bytes_visited = bytes_visited;
        if (!may_retry(reader, &attempts))
            return READ_TOO_BUSY;
    }
    reading->value = process_copy(reader->process, reader->text.data, reader->text.length + 1);
    reading->value_size = reader->text.length;
    return reading->value ? READ_DONE : READ_OUT_OF_MEMORY;
}

enum read_result read_probe_value(struct segment_reader *reader, struct stripe_walk walk,
                                  uint64_t ring_offset, struct probe_reading *reading)
{
    size_t count = walk.family->probe_words;
    uint64_t *sums = process_allocate(reader->process, count * 8);
    if (!sums)
        return READ_OUT_OF_MEMORY;
    reading->words = sums;
    reading->word_count = count;
    while (walk.next) {
        const uint64_t *stripe = next_stripe(reader, &walk);
        uint64_t words[PROBE_WORD_LIMIT];
        if (!stripe)
            return READ_DAMAGED;
        if (walk.family->kind == KIND_PROBE_SHARED)
            words_load(words, stripe, count);
        else if (read_ring(reader, stripe, words, count) != READ_DONE)
            return READ_TOO_BUSY;
        for (size_t i = 0; i < count; i++)
            sums[i] = saturating_add(sums[i], words[i]);
    }
    return ring_offset ? read_published(reader, ring_offset, reading) : READ_DONE;
}
