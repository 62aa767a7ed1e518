/* Counters: totals that only rise. Each thread adds to a total of its own, with no
   lock and no atomic read-modify-write. */
#ifndef TARE_COUNTER_H
#define TARE_COUNTER_H

#include <tare/family.h>
#include <tare/fast_path.h>

TARE_BEGIN_DECLARATIONS_

typedef struct tare_counter {
    uint64_t id;
} tare_counter;

typedef struct tare_double_counter {
    uint64_t id;
} tare_double_counter;

TARE_API tare_counter tare_counter_new(const char *name, const char *help);
TARE_API tare_counter tare_counter_with(tare_family *family, const char *const *values,
                                        size_t count);

/* The total stops at UINT64_MAX. Inline in C and C++, and exported for other languages. */
TARE_API void tare_counter_add(tare_counter counter, uint64_t amount);

TARE_API tare_double_counter tare_double_counter_new(const char *name, const char *help);
TARE_API tare_double_counter tare_double_counter_with(tare_family *family,
                                                      const char *const *values, size_t count);

/* Ignores an amount that is negative or not finite. The total stops at DBL_MAX. */
TARE_API void tare_double_counter_add(tare_double_counter counter, double amount);

TARE_API void tare_counter_add_slowly_(tare_counter counter, uint64_t amount);

#ifndef TARE_NO_INLINE
TARE_INLINE_ void tare_counter_add(tare_counter counter, uint64_t amount)
{
    uint64_t *cell;
    /* A counter's kind is 1. With the kind's other bits cleared, no other handle finds its cell. */
    if (tare_find_cell_(counter.id & ~(UINT64_C(14) << 32), &cell)) {
        uint64_t total = cell[TARE_CELL_TOTAL_] + amount;
        if (__builtin_expect(total >= amount, 1)) {
            __atomic_store_n(&cell[TARE_CELL_TOTAL_], total, __ATOMIC_RELAXED);
            return;
        }
    }
    tare_counter_add_slowly_(counter, amount);
}
#endif

TARE_END_DECLARATIONS_

#endif
