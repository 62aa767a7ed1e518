/* Counters: totals that only rise. A thread's first add takes a lock and gives it a total of
   its own. Later ones need no lock and no atomic read-modify-write, unless the folder was full. */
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

/* The total stops at UINT64_MAX, as it does when given a negative number, and readers then call
   it saturated. Inline in C and C++, and exported for other languages. */
TARE_API void tare_counter_add(tare_counter counter, uint64_t amount);

/* The sum over this process's threads; 0 for a failed or removed counter. It takes a lock. */
TARE_API uint64_t tare_counter_get(tare_counter counter);

/* Follows a total that is kept elsewhere, by adding what that has risen since the last call.
   A total that has fallen was started again, and is added whole. So only one thread at a time
   may read the total and pass it on. It takes a lock. */
TARE_API void tare_counter_mirror(tare_counter counter, uint64_t total);

TARE_API tare_double_counter tare_double_counter_new(const char *name, const char *help);
TARE_API tare_double_counter tare_double_counter_with(tare_family *family,
                                                      const char *const *values, size_t count);

/* An amount that is negative or not finite is left out, and counted in tare_rejected_total.
   The total stops at DBL_MAX. */
TARE_API void tare_double_counter_add(tare_double_counter counter, double amount);
TARE_API double tare_double_counter_get(tare_double_counter counter);
TARE_API void tare_double_counter_mirror(tare_double_counter counter, double total);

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
