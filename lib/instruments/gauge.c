/* Gauges that are one atomic word: unsigned ones, which must stop at zero, and doubles. */
#include <tare/gauge.h>

#include "instruments/labels.h"
#include "instruments/shelf.h"

static inline uint64_t *gauge_word(uint64_t key, enum series_kind kind)
{
    struct shared_stripe *shared = shelf_stripe(key, kind);
    return shared ? shared->stripe->words : NULL;
}

static inline void set_word(uint64_t key, enum series_kind kind, uint64_t value)
{
    uint64_t *word = gauge_word(key, kind);
    if (word)
        STORE_RELEASE(word, value);
}

static inline uint64_t get_word(uint64_t key, enum series_kind kind)
{
    /* The thread's table may still lead to the stripe of a series that has been removed. */
    const uint64_t *word = entry_of(key) ? gauge_word(key, kind) : NULL;
    return word ? LOAD_ACQUIRE(word) : 0;
}

static inline void change_word(uint64_t key, enum series_kind kind,
                               uint64_t (*combine)(uint64_t, uint64_t), uint64_t amount)
{
    uint64_t *word = gauge_word(key, kind);
    if (!word)
        return;
    uint64_t value = LOAD_RELAXED(word);
    while (!SWAP_IF_EQUAL(word, &value, combine(value, amount)))
        ;
}

static uint64_t add_doubles(uint64_t value, uint64_t amount)
{
    return word_from_double(double_from_word(value) + double_from_word(amount));
}

tare_unsigned_gauge tare_unsigned_gauge_new(const char *name, const char *help)
{
    return (tare_unsigned_gauge){plain_series(KIND_UNSIGNED_GAUGE, name, help, NULL, 0)};
}

tare_unsigned_gauge tare_unsigned_gauge_with(tare_family *family, const char *const *values,
                                             size_t count)
{
    return (tare_unsigned_gauge){family_lookup(family, KIND_UNSIGNED_GAUGE, values, count)};
}

void tare_unsigned_gauge_set(tare_unsigned_gauge gauge, uint64_t value)
{
    set_word(gauge.id, KIND_UNSIGNED_GAUGE, value);
}

void tare_unsigned_gauge_add(tare_unsigned_gauge gauge, uint64_t amount)
{
    change_word(gauge.id, KIND_UNSIGNED_GAUGE, saturating_add, amount);
}

void tare_unsigned_gauge_sub(tare_unsigned_gauge gauge, uint64_t amount)
{
    change_word(gauge.id, KIND_UNSIGNED_GAUGE, saturating_subtract, amount);
}

uint64_t tare_unsigned_gauge_get(tare_unsigned_gauge gauge)
{
    return get_word(gauge.id, KIND_UNSIGNED_GAUGE);
}

tare_double_gauge tare_double_gauge_new(const char *name, const char *help)
{
    return (tare_double_gauge){plain_series(KIND_DOUBLE_GAUGE, name, help, NULL, 0)};
}

tare_double_gauge tare_double_gauge_with(tare_family *family, const char *const *values,
                                         size_t count)
{
    return (tare_double_gauge){family_lookup(family, KIND_DOUBLE_GAUGE, values, count)};
}

void tare_double_gauge_set(tare_double_gauge gauge, double value)
{
    set_word(gauge.id, KIND_DOUBLE_GAUGE, word_from_double(value));
}

void tare_double_gauge_add(tare_double_gauge gauge, double amount)
{
    change_word(gauge.id, KIND_DOUBLE_GAUGE, add_doubles, word_from_double(amount));
}

void tare_double_gauge_sub(tare_double_gauge gauge, double amount)
{
    change_word(gauge.id, KIND_DOUBLE_GAUGE, add_doubles, word_from_double(-amount));
}

double tare_double_gauge_get(tare_double_gauge gauge)
{
    return double_from_word(get_word(gauge.id, KIND_DOUBLE_GAUGE));
}
