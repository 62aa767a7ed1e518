/* Cells, for packages that bind libtare to another language and can't afford a call for each
   record. C and C++ programs need none of this.

   A cell is an array of 64-bit words that holds one writer's part of a series. Its layout is
   in tare/fast_path.h, and is fixed for good. docs/segment.md#cells gives the steps for each
   kind. Whatever those steps can't do is left to a call. */
#ifndef TARE_CELL_H
#define TARE_CELL_H

#include <tare/fast_path.h>

TARE_BEGIN_DECLARATIONS_

/* For code that stays on its thread while it records, as Rust's does: the address of the calling
   thread's pointer to its table of cells. It holds for the thread's life, through growth and
   fork, so keep it in a thread-local and load the pointer anew for each record. */
TARE_API const uintptr_t *const *tare_cell_table(void);

/* For code that moves between threads, as Go's does: a cell that belongs to the caller. */
typedef struct tare_cell {
    uint64_t *words; /* NULL if it could not be had */
    void *held_;
} tare_cell;

/* Gives a new cell of a counter, gauge, histogram or timer, which shares no cache line with
   another. An unsigned or double gauge has just one, which every call gives. It fails in a full
   folder, where the series' own calls still work. It takes a lock.

   A histogram's cell grows to tens of kilobytes, so take one only for a busy series. A forked
   child must not use its parent's cells. */
TARE_API tare_cell tare_cell_take(uint64_t id);

/* Records to the cell of a histogram or timer, or with a double's bits to that of a double
   histogram, and readies the cell to take such values without a call. One writer at a time may
   use such a cell, by this call or by its words. */
TARE_API void tare_cell_record(tare_cell cell, uint64_t value);

/* Frees the cell of a series that has been removed; until then it is safe to write to. False,
   with nothing done, while the series exists, since the cell holds a part of its value. */
TARE_API bool tare_cell_free(tare_cell cell);

TARE_END_DECLARATIONS_

#endif
