/* Records to a wide, packed or coarse range, as there is room. */
#include "instruments/common_buckets.h"

#include "instruments/library.h"
#include "segment/buckets.h"

/* Past these 8 MiB, new ranges are packed. Until then release 1.0 can read every series. */
enum { WIDE_RANGE_LIMIT = 8000 };

void range_link(struct stripe *stripe, struct bucket_range *range, size_t number)
{
    uint64_t *first = &((struct histogram_words *)stripe->words)->first_range;
    uint64_t next = LOAD_ACQUIRE(first);
    STORE_RELEASE(&range->number, number);
    do
        STORE_RELEASE(&range->next, next);
    while (!SWAP_IF_EQUAL(first, &next, segment_offset_of(range)));
}

/* Its number is far from most buckets, so the index says so in an address's lowest bit. */
static struct packed_range *as_packed(const struct bucket_range *range)
{
    return (uintptr_t)range & 1 ? (struct packed_range *)((char *)range - 1) : NULL;
}

/* Replaces `unfit`, which is NULL or a packed range, unless another thread has. NULL if there is
   no room. */
__attribute__((cold)) static struct bucket_range *add_range(const struct shared_stripe *common,
                                                            size_t number,
                                                            const struct bucket_range *unfit,
                                                            bool may_pack)
{
    struct bucket_range **place = &common->ranges[number];
    if (segment_is_full_for(common->stripe) || !library_lock())
        return NULL;
    struct bucket_range *range = *place;
    if (range == unfit) {
        const struct entry *entry = entry_of(common->key);
        bool packs = may_pack && !unfit && entry && registry.wide_range_count >= WIDE_RANGE_LIMIT;
        range = segment_allocate_for(common->stripe, &registry.values,
                                     packs ? sizeof(struct packed_range) : sizeof *range);
        if (range) {
            if (packs)
                registry_extend(entry);
            registry.wide_range_count += !packs;
            range_link(common->stripe, range, number + (packs ? PACKED_RANGE : 0));
            range = (struct bucket_range *)((char *)range + packs);
            STORE_RELEASE(place, range);
        }
    }
    library_unlock();
    return range;
}

/* False, with nothing done, if the bucket is too full for it. */
static bool add_packed(uint64_t *bucket, uint64_t value, uint64_t weight)
{
    const uint64_t count_limit = UINT64_MAX >> SHORTFALL_BITS;
    if (value > PACKED_VALUE_LIMIT || weight > count_limit)
        return false;
    uint64_t shortfall = (log_linear_upper(log_linear_bucket(value)) - value) * weight;
    for (uint64_t seen = LOAD_RELAXED(bucket);;) {
        if ((seen >> SHORTFALL_BITS) + weight > count_limit ||
            seen % PACKED_VALUE_LIMIT + shortfall >= PACKED_VALUE_LIMIT)
            return false;
        if (SWAP_IF_EQUAL(bucket, &seen, seen + (weight << SHORTFALL_BITS) + shortfall))
            return true;
    }
}

/* Replaces a bucket's count and sum together, if they are still as `seen`. */
static bool swap_bucket(struct bucket_words *bucket, struct bucket_words seen,
                        struct bucket_words wanted)
{
#ifdef __x86_64__
    bool swapped; /* the builtin would need -mcx16 of whoever builds this */
    __asm__ volatile("lock cmpxchg16b %1"
                     : "=@ccz"(swapped), "+m"(*bucket), "+a"(seen.count), "+d"(seen.sum)
                     : "b"(wanted.count), "c"(wanted.sum)
                     : "memory");
    return swapped;
#else
    __extension__ typedef unsigned __int128 __attribute__((may_alias)) pair;
    return __sync_bool_compare_and_swap((pair *)__builtin_assume_aligned(bucket, 16),
                                        (pair)seen.sum << 64 | seen.count,
                                        (pair)wanted.sum << 64 | wanted.count);
#endif
}

static void add_wide(struct bucket_words *bucket, bool real, uint64_t value, uint64_t weight)
{
    uint64_t sum = sum_of(real, value, weight);
    struct bucket_words seen;
    do
        seen = (struct bucket_words){LOAD_RELAXED(&bucket->count), LOAD_RELAXED(&bucket->sum)};
    while (!swap_bucket(bucket, seen,
                        (struct bucket_words){bucket_count_with(seen.count, weight),
                                              sums_add(real, seen.sum, sum)}));
}

__attribute__((cold)) static void add_coarse(const struct shared_stripe *common, bool real,
                                             uint64_t value, uint64_t weight)
{
    uint64_t unused = 0;
    if (!LOAD_RELAXED(&common->coarse->number) &&
        SWAP_IF_EQUAL(&common->coarse->number, &unused, COARSE_RANGE)) {
        segment_flag(SEGMENT_COARSE);
        range_link(common->stripe, common->coarse, COARSE_RANGE);
    }
    add_wide(&common->coarse->buckets[coarse_bucket(real, value)], real, value, weight);
}

void common_buckets_record(const struct shared_stripe *common, bool real, size_t number,
                           uint64_t value, uint64_t weight)
{
    size_t at = number % RANGE_BUCKETS;
    struct bucket_range *range = LOAD_ACQUIRE(&common->ranges[number / RANGE_BUCKETS]);
    if (!range)
        range =
            add_range(common, number / RANGE_BUCKETS, NULL, !real && value <= PACKED_VALUE_LIMIT);
    if (!as_packed(range) || !add_packed(&as_packed(range)->buckets[at], value, weight)) {
        if (as_packed(range))
            range = add_range(common, number / RANGE_BUCKETS, range, false);
        if (range)
            add_wide(&range->buckets[at], real, value, weight);
        else
            add_coarse(common, real, value, weight);
    }

    /* After the bucket: a reader that loads this first is then sure to find its observation. */
    struct histogram_words *words = (struct histogram_words *)common->stripe->words;
    uint64_t *max = &words->announcements[bank_start(0, ANNOUNCEMENT_WORDS) + ANNOUNCED_VALUE];
    for (uint64_t known = LOAD_RELAXED(max); value > known && !SWAP_IF_EQUAL(max, &known, value);)
        ;
}
