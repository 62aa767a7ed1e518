/* Signed gauges, and the info series that are made of them. */
#ifndef TARE_NO_INLINE
#define TARE_NO_INLINE
#endif
#include "instruments/signed_gauge.h"

#include <tare/gauge.h>

#include "instruments/labels.h"
#include "instruments/library.h"
#include "instruments/shelf.h"

static_assert(KIND_GAUGE == 3 && offsetof(struct shared_stripe, lane) == 8UL * TARE_CELL_LANE_ &&
                  offsetof(struct shared_stripe, halt) == 8UL * TARE_CELL_HALT_,
              "tare/fast_path.h is compiled into programs");

enum {
    COLLISIONS_FOR_LANES = 64,
    /* A lane can't see the total. So the total is checked whenever a lane moves into another
       span of 2^40, and lanes are left alone while it is beyond 2^61. */
    FAR_BITS = 61,
};

static uint64_t sum_lanes(const struct shared_stripe *gauge)
{
    uint64_t sum = 0;
    for (const struct stripe *lane = LOAD_ACQUIRE(&gauge->newest_lane);
         lane && lane != gauge->stripe;
         lane = segment_at(pair_offset(LOAD_ACQUIRE(&lane->next_and_size))))
        sum += LOAD_ACQUIRE(lane->words);
    return sum;
}

int64_t gauge_total(const struct shared_stripe *gauge)
{
    if (!LOAD_ACQUIRE(&gauge->newest_lane))
        return (int64_t)LOAD_ACQUIRE(gauge->stripe->words);
    int64_t totals[3];
    for (size_t i = 0; i < 3; i++)
        totals[i] = (int64_t)(LOAD_ACQUIRE(gauge->stripe->words) + sum_lanes(gauge));
    return median_of_three(totals);
}

static bool is_far(int64_t value)
{
    return ((uint64_t)value + (UINT64_C(1) << FAR_BITS)) >> (FAR_BITS + 1) != 0;
}

static void note_total(struct shared_stripe *gauge, int64_t total)
{
    if (LOAD_RELAXED(&gauge->is_near_limit) != is_far(total))
        STORE_RELEASE(&gauge->is_near_limit, is_far(total));
}

/* The table's reference to the gauge passes to the copy. */
__attribute__((cold)) static void take_lane(struct shared_stripe *gauge)
{
    if (segment_is_full_for(gauge->stripe) || !library_try_lock())
        return;
    size_t size = shared_stripe_size(KIND_GAUGE);
    /* A signal handler may have taken one meanwhile. */
    const struct entry *entry = shelf_find(gauge->key) == gauge ? entry_of(gauge->key) : NULL;
    struct shared_stripe *own = entry ? arena_allocate(&registry.transient, size) : NULL;
    struct stripe *lane = own ? lane_add(entry) : NULL;
    if (lane) {
        own->lane = lane->words;
        own->halt = &gauge->is_near_limit;
        own->key = gauge->key;
        own->origin = gauge;
        shelf_replace(own->key, own);
    } else {
        arena_free(&registry.transient, own, size);
    }
    library_unlock();
}

static int64_t saturating_change(int64_t total, int64_t amount, bool subtracts)
{
    int64_t difference;
    if (!subtracts)
        return saturating_add_signed(total, amount);
    if (__builtin_sub_overflow(total, amount, &difference))
        return amount < 0 ? INT64_MAX : INT64_MIN;
    return difference;
}

static void note_collision(struct shared_stripe *gauge)
{
    if (LOAD_RELAXED(&gauge->collisions) < COLLISIONS_FOR_LANES)
        __atomic_fetch_add(&gauge->collisions, 1, __ATOMIC_RELAXED);
}

__attribute__((noinline)) static void change_slowly(uint64_t key, int64_t amount, bool subtracts)
{
    struct shared_stripe *own = shelf_stripe(key, KIND_GAUGE);
    if (!own)
        return;
    struct shared_stripe *gauge = own->origin ? own->origin : own;
    uint64_t *word = gauge->stripe->words;
    for (uint64_t seen = LOAD_RELAXED(word);;) {
        uint64_t lanes = sum_lanes(gauge);
        int64_t before = (int64_t)(seen + lanes);
        int64_t total = saturating_change(before, amount, subtracts);
        note_total(gauge, total);
        if (own->origin && !is_far(before) && !is_far(total)) {
            tare_add_to_lane_(own->lane, (uint64_t)total - (uint64_t)before);
            return;
        }
        if (SWAP_IF_EQUAL(word, &seen, (uint64_t)total - lanes))
            break;
        note_collision(gauge);
    }
    if (!own->origin && LOAD_RELAXED(&gauge->collisions) >= COLLISIONS_FOR_LANES)
        take_lane(gauge);
}

/* The usual gauge has no lanes and is far from its limits, so one swap does it. */
static inline __attribute__((always_inline)) void change(uint64_t key, int64_t amount,
                                                         bool subtracts)
{
    struct shared_stripe *gauge = key_kind(key) == KIND_GAUGE ? shelf_find(key) : NULL;
    if (gauge && !gauge->origin && !LOAD_RELAXED(&gauge->newest_lane) &&
        LOAD_RELAXED(&gauge->collisions) < COLLISIONS_FOR_LANES) {
        uint64_t *word = gauge->stripe->words;
        uint64_t seen = LOAD_RELAXED(word);
        int64_t total = saturating_change((int64_t)seen, amount, subtracts);
        if (!is_far(total)) {
            if (SWAP_IF_EQUAL(word, &seen, (uint64_t)total))
                return;
            note_collision(gauge);
        }
    }
    change_slowly(key, amount, subtracts);
}

void tare_gauge_change_slowly_(tare_gauge gauge, int64_t amount, bool subtracts)
{
    change(gauge.id, amount, subtracts);
}

static struct shared_stripe *gauge_of(uint64_t key)
{
    struct shared_stripe *own = shelf_stripe(key, KIND_GAUGE);
    return own && own->origin ? own->origin : own;
}

tare_gauge tare_gauge_new(const char *name, const char *help)
{
    return (tare_gauge){plain_series(KIND_GAUGE, name, help, NULL, 0)};
}

tare_gauge tare_gauge_with(tare_family *family, const char *const *values, size_t count)
{
    return (tare_gauge){family_lookup(family, KIND_GAUGE, values, count)};
}

void tare_gauge_set(tare_gauge gauge, int64_t value)
{
    struct shared_stripe *shared = gauge_of(gauge.id);
    if (!shared)
        return;
    note_total(shared, value);
    STORE_RELEASE(shared->stripe->words, (uint64_t)value - sum_lanes(shared));
}

void tare_gauge_add(tare_gauge gauge, int64_t amount)
{
    if (!tare_change_in_lane_(gauge.id, (uint64_t)amount))
        change(gauge.id, amount, false);
}

void tare_gauge_sub(tare_gauge gauge, int64_t amount)
{
    if (!tare_change_in_lane_(gauge.id, -(uint64_t)amount))
        change(gauge.id, amount, true);
}

int64_t tare_gauge_get(tare_gauge gauge)
{
    /* The thread's table may still lead to the stripe of a series that has been removed. */
    const struct shared_stripe *shared = entry_of(gauge.id) ? gauge_of(gauge.id) : NULL;
    return shared ? gauge_total(shared) : 0;
}

bool tare_info_set(const char *name, const char *help, const char *const *labels,
                   const char *const *values, size_t count)
{
    tare_family_options options = {.labels = labels, .label_count = count, .merge = TARE_MERGE_MAX};
    tare_gauge gauge =
        tare_gauge_with(tare_family_new(TARE_KIND_GAUGE, name, help, &options), values, count);
    tare_gauge_set(gauge, 1);
    return gauge.id != 0;
}
