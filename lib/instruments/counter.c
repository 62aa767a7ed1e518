/* Counters, and the exported twin of the inline add. */
#ifndef TARE_NO_INLINE
#define TARE_NO_INLINE
#endif
#include <float.h>
#include <tare/counter.h>

#include "instruments/labels.h"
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

void tare_counter_add(tare_counter counter, uint64_t amount)
{
    struct stripe *stripe = shelf_stripe(counter.id, KIND_COUNTER);
    if (stripe)
        STORE_RELEASE(stripe->words, saturating_add(LOAD_RELAXED(stripe->words), amount));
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

void tare_double_counter_add(tare_double_counter counter, double amount)
{
    if (!(amount >= 0 && amount <= DBL_MAX))
        return;
    struct stripe *stripe = shelf_stripe(counter.id, KIND_DOUBLE_COUNTER);
    if (!stripe)
        return;
    double total = double_from_word(LOAD_RELAXED(stripe->words)) + amount;
    STORE_RELEASE(stripe->words, word_from_double(total < DBL_MAX ? total : DBL_MAX));
}
