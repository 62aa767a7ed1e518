/* Counters: totals that only rise. Each thread adds to a cell of its own, with no
   lock and no atomic read-modify-write. */
#ifndef TARE_COUNTER_H
#define TARE_COUNTER_H

#include <tare/family.h>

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

/* The rest is compiled into programs, and so can never change.

   The thread's table is a count followed by that many addresses of cells, or zeroes,
   indexed by the low half of an id. A cell's first word is the id that it serves, and a
   counter's total is its third. */
enum { TARE_CELL_ID_ = 0, TARE_CELL_TOTAL_ = 2 };
TARE_API extern __thread const uintptr_t *tare_thread_table_
    __attribute__((tls_model("initial-exec")));
TARE_API void tare_counter_add_slowly_(tare_counter counter, uint64_t amount);

#ifndef TARE_NO_INLINE
#ifdef __cplusplus
#define TARE_CELL_AT_(address) reinterpret_cast<uint64_t *>(address)
#else
#define TARE_CELL_AT_(address) ((uint64_t *)(address))
#endif

extern __inline __attribute__((gnu_inline, always_inline)) void
tare_counter_add(tare_counter counter, uint64_t amount)
{
    const uintptr_t *table = tare_thread_table_;
    uint64_t slot = counter.id & 0xffffffffU;
    /* Loaded once, since a signal handler that outgrows the table empties it. */
    uintptr_t address = __builtin_expect(slot < table[0], 1)
                            ? __atomic_load_n(&table[1 + slot], __ATOMIC_RELAXED)
                            : 0;
    if (__builtin_expect(address != 0, 1)) {
        uint64_t *cell = TARE_CELL_AT_(address); /* NOLINT(performance-no-int-to-ptr) */
        if (__builtin_expect(cell[TARE_CELL_ID_] == counter.id, 1)) {
            uint64_t total = cell[TARE_CELL_TOTAL_] + amount;
            if (__builtin_expect(total >= amount, 1)) {
                __atomic_store_n(&cell[TARE_CELL_TOTAL_], total, __ATOMIC_RELAXED);
                return;
            }
        }
    }
    tare_counter_add_slowly_(counter, amount);
}
#endif

TARE_END_DECLARATIONS_

#endif
