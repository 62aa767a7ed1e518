/* Records to a histogram's stripes, and decides which writers get one of their own. */
#include "instruments/histogram_writer.h"

#include "instruments/common_buckets.h"
#include "instruments/library.h"
#include "segment/buckets.h"

#define CELL_WORD(member)                                                                          \
    (((int)offsetof(struct histogram_writer, member) -                                             \
      (int)offsetof(struct histogram_writer, key)) /                                               \
     8)

static_assert(CELL_WORD(usual_limit) == TARE_CELL_LIMIT_ &&
                  CELL_WORD(ranges) == TARE_CELL_RANGES_ &&
                  CELL_WORD(bounded_limit) == TARE_CELL_BOUNDED_LIMIT_ &&
                  CELL_WORD(bounds) == TARE_CELL_BOUNDS_ &&
                  CELL_WORD(passed) == TARE_CELL_PASSED_ &&
                  offsetof(struct bucket_range, spare_sum) == 8UL * TARE_RANGE_SPARE_SUM_ &&
                  offsetof(struct bucket_range, buckets) == 8UL * TARE_RANGE_FIRST_BUCKET_,
              "tare/fast_path.h is compiled into programs");

enum {
    /* A spell is this many records, and is busy if they came at 10,000 a second. */
    SPELL_RECORDS = 256,
    BUSY_SPELL_NS = 25600000,
    STRIPES_PER_DOUBLING = 8,
};

static struct bucketing bucketing_of(const struct histogram_writer *writer)
{
    const struct tare_family *family = writer->common->family;
    return (struct bucketing){family->bounds, family->bound_count,
                              family->kind == KIND_DOUBLE_HISTOGRAM};
}

/* Without it the family's values all take the library's path. */
static void make_passed(struct tare_family *family)
{
    bool real = family->kind == KIND_DOUBLE_HISTOGRAM;
    size_t count = uncut_bucket(real, UINT64_MAX) + 1;
    uint8_t *passed = arena_allocate(&registry.lasting, count);
    for (size_t i = 1, below = 0; passed && i < count; i++) {
        while (below < family->bound_count && family->bounds[below] <= uncut_upper(real, i - 1))
            below++;
        passed[i] = (uint8_t)below;
    }
    family->passed = passed;
}

static size_t writer_size(uint64_t key, const struct arena *arena)
{
    return sizeof(struct histogram_writer) +
           (arena ? kind_range_limit(key_kind(key)) * sizeof(void *) : 0);
}

struct histogram_writer *writer_new(const struct entry *entry, struct arena *arena)
{
    struct shared_stripe *common = entry->shared;
    struct tare_family *family = entry->family;
    if (!common->ranges)
        common->ranges = (struct bucket_range **)arena_allocate(
            &registry.transient, kind_range_limit(family->kind) * sizeof(void *));
    size_t size = writer_size(entry->key, arena);
    struct histogram_writer *writer =
        common->ranges ? arena_allocate(&registry.transient, size) : NULL;
    if (!writer || (arena && !(writer->stripe = stripe_add(arena, entry, entry->key)))) {
        arena_free(&registry.transient, writer, size);
        return NULL;
    }
    if (arena) {
        if (family->bound_count > 0 && !family->passed)
            make_passed(family);
        arena->writer_count++;
        STORE_RELEASE(&registry.writer_count, registry.writer_count + 1);
    }
    common->references++;
    writer->common = common;
    writer->arena = arena;
    writer->passed = family->passed;
    writer->bounds = family->bounds;
    writer->key = entry->key;
    return writer;
}

void writer_free(struct histogram_writer *writer)
{
    if (writer->stripe) {
        for (size_t i = 0; i < kind_range_limit(key_kind(writer->key)); i++)
            arena_free(writer->arena, writer->ranges[i], sizeof(struct bucket_range));
        stripe_free(writer->arena, writer->stripe);
        writer->arena->writer_count--;
        STORE_RELEASE(&registry.writer_count, registry.writer_count - 1);
    }
    shared_stripe_release(writer->common);
    arena_free(&registry.transient, writer, writer_size(writer->key, writer->arena));
}

/* The busy spells that earn a stripe double as stripes are given out. So their memory grows with
   the logarithm of the work done, and yet a series that stays busy gets one in the end. */
bool writer_is_busy(struct histogram_writer *writer, const struct arena *arena)
{
    if (writer->records++ % SPELL_RECORDS != 0)
        return false;
    uint64_t now_ns = coarse_ns();
    if (writer->spell_began_ns && now_ns - writer->spell_began_ns <= BUSY_SPELL_NS)
        writer->busy_spells++;
    else if (writer->busy_spells > 0)
        writer->busy_spells--;
    writer->spell_began_ns = now_ns;
    size_t doublings = LOAD_RELAXED(&registry.writer_count) / STRIPES_PER_DOUBLING;
    doublings = doublings < arena->writer_count ? doublings : arena->writer_count;
    return doublings < 32 && writer->busy_spells >> doublings > 0 &&
           !segment_is_full_for(writer->common->stripe);
}

/* NULL if there is no room, or another thread has the lock: the common stripe can serve. */
__attribute__((cold)) static struct bucket_range *add_range(struct histogram_writer *writer,
                                                            size_t number)
{
    if (segment_is_full_for(writer->stripe) || !library_try_lock())
        return NULL;
    struct bucket_range *range = segment_allocate_for(writer->stripe, writer->arena, sizeof *range);
    if (range)
        range_link(writer->stripe, range, number);
    library_unlock();
    return writer->ranges[number] = range;
}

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

/* What may be recorded without a call, given the maximum. For a double it is in bits. */
static uint64_t inline_limit(bool real, uint64_t max)
{
    uint64_t most = real ? ordered_from_double(0x1p64) : INT64_MAX;
    return saturating_subtract(max < most ? max : most, real ? ORDERED_ZERO : 0);
}

/* A reader that sees the bucket's new count is then sure to see a maximum that covers it. */
static void announce_maximum(struct histogram_writer *writer, bool real, uint64_t value,
                             uint64_t weight, uint64_t count)
{
    struct histogram_words *words = (struct histogram_words *)writer->stripe->words;
    uint64_t announcement[ANNOUNCEMENT_WORDS] = {
        [ANNOUNCED_VALUE] = value, [ANNOUNCED_WEIGHT] = weight, [ANNOUNCED_COUNT] = count};
    ring_publish(words->announcements, announcement, ANNOUNCEMENT_WORDS);
    writer->above_max = saturating_add(value, 1);
    if (!inline_code_is_safe())
        return;
    if (!writer->bounds)
        writer->usual_limit = inline_limit(real, value);
    else if (writer->passed)
        writer->bounded_limit = inline_limit(real, value);
}

void writer_record(struct histogram_writer *writer, uint64_t value, uint64_t weight)
{
    struct bucketing by = bucketing_of(writer);
    size_t number = histogram_bucket(by, value);
    struct bucket_range *range = writer->stripe ? writer->ranges[number / RANGE_BUCKETS] : NULL;
    if (!range && writer->stripe)
        range = add_range(writer, number / RANGE_BUCKETS);
    if (!range) {
        common_buckets_record(writer->common, by.real, number, value, weight);
        return;
    }
    struct bucket_words *bucket = &range->buckets[number % RANGE_BUCKETS];
    uint64_t before = LOAD_RELAXED(&bucket->count) & ~TARE_SUM_IS_SPARE_;
    uint64_t count = bucket_count_with(before, weight);
    if (value >= writer->above_max)
        announce_maximum(writer, by.real, value, weight, count);
    uint64_t sum = sums_add(by.real, LOAD_RELAXED(&bucket->sum), sum_of(by.real, value, weight));
    if (count == before)
        STORE_RELEASE(&bucket->sum, sum);
    else
        tare_commit_by_spare_(&range->spare_sum, (uint64_t *)bucket, count, sum);
}
