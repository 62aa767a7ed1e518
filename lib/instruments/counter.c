/* Counters, and the exported twin of the inline add. */
#ifndef TARE_NO_INLINE
#define TARE_NO_INLINE
#endif
#include <float.h>
#include <math.h>
#include <tare/counter.h>

#include "instruments/labels.h"
#include "instruments/library.h"
#include "instruments/shelf.h"

static_assert(KIND_COUNTER == 1, "the inline add checks the kind by a mask");

tare_counter tare_counter_new(const char *name, const char *help)
{
    return (tare_counter){plain_series(KIND_COUNTER, name, help, NULL, 0)};
}

tare_counter tare_counter_with(tare_family *family, const char *const *values, size_t count)
{
    return (tare_counter){family_lookup(family, KIND_COUNTER, values, count)};
}

/* Amounts and totals are words here: a double's bits, in a double counter. Those compare as the
   doubles do, since none is negative. */
static inline uint64_t add_words(enum series_kind kind, uint64_t a, uint64_t b)
{
    if (kind == KIND_COUNTER)
        return saturating_add(a, b);
    double total = double_from_word(a) + double_from_word(b);
    return word_from_double(total < DBL_MAX ? total : DBL_MAX);
}

static inline void add_to_stripe(struct stripe *stripe, enum series_kind kind, uint64_t amount)
{
    STORE_RELEASE(stripe->words, add_words(kind, LOAD_RELAXED(stripe->words), amount));
}

/* NULL, with the lock not held, if there is no such counter. */
static struct entry *lock_counter(uint64_t key, enum series_kind kind, bool is_recording)
{
    if (key_kind(key) != kind || !entry_of(key))
        return NULL;
    bool locked = library_lock();
    struct entry *entry = locked ? open_entry(key) : NULL;
    if (!entry && is_recording && entry_of(key))
        segment_flag(SEGMENT_LOST_DATA);
    if (!entry && locked)
        library_unlock();
    return entry;
}

__attribute__((cold)) static void add_in_common(uint64_t key, enum series_kind kind,
                                                uint64_t amount)
{
    const struct entry *entry = lock_counter(key, kind, true);
    if (!entry)
        return;
    add_to_stripe(common_counter_stripe(entry), kind, amount);
    library_unlock();
}

static inline void add(uint64_t key, enum series_kind kind, uint64_t amount)
{
    struct stripe *stripe = shelf_stripe(key, kind);
    if (stripe)
        add_to_stripe(stripe, kind, amount);
    else
        add_in_common(key, kind, amount);
}

static uint64_t get(uint64_t key, enum series_kind kind)
{
    const struct entry *entry = lock_counter(key, kind, false);
    if (!entry)
        return 0;
    uint64_t total = 0;
    for (const struct stripe *stripe = segment_at(entry_record(entry)->first_stripe); stripe;
         stripe = segment_at(pair_offset(stripe->next_and_size)))
        total = add_words(kind, total, LOAD_ACQUIRE(stripe->words));
    library_unlock();
    return total;
}

static void mirror(uint64_t key, enum series_kind kind, uint64_t total)
{
    struct entry *entry = lock_counter(key, kind, true);
    if (!entry)
        return;
    struct stripe *common = common_counter_stripe(entry);
    uint64_t before = total >= entry->mirrored ? entry->mirrored : 0;
    if (common->words[0] == before)
        STORE_RELEASE(common->words, total); /* with no rounding */
    else if (kind == KIND_COUNTER)
        add_to_stripe(common, kind, total - before);
    else
        add_to_stripe(common, kind,
                      word_from_double(double_from_word(total) - double_from_word(before)));
    entry->mirrored = total;
    library_unlock();
}

void tare_counter_add(tare_counter counter, uint64_t amount)
{
    add(counter.id, KIND_COUNTER, amount);
}

uint64_t tare_counter_get(tare_counter counter)
{
    return get(counter.id, KIND_COUNTER);
}

void tare_counter_mirror(tare_counter counter, uint64_t total)
{
    mirror(counter.id, KIND_COUNTER, total);
}

/* The inline code can't call tare_counter_add: within it, that name means itself. */
void tare_counter_add_slowly_(tare_counter counter, uint64_t amount)
    __attribute__((alias("tare_counter_add")));

tare_double_counter tare_double_counter_new(const char *name, const char *help)
{
    return (tare_double_counter){plain_series(KIND_DOUBLE_COUNTER, name, help, NULL, 0)};
}

tare_double_counter tare_double_counter_with(tare_family *family, const char *const *values,
                                             size_t count)
{
    return (tare_double_counter){family_lookup(family, KIND_DOUBLE_COUNTER, values, count)};
}

static inline bool accepts(tare_double_counter counter, double amount)
{
    if (amount >= 0 && amount <= DBL_MAX)
        return true;
    count_rejection(counter.id);
    return false;
}

void tare_double_counter_add(tare_double_counter counter, double amount)
{
    if (accepts(counter, amount))
        add(counter.id, KIND_DOUBLE_COUNTER, word_from_double(amount));
}

double tare_double_counter_get(tare_double_counter counter)
{
    return double_from_word(get(counter.id, KIND_DOUBLE_COUNTER));
}

void tare_double_counter_mirror(tare_double_counter counter, double total)
{
    if (accepts(counter, total))
        mirror(counter.id, KIND_DOUBLE_COUNTER, word_from_double(fabs(total))); /* not -0 */
}
