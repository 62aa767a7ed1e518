/* What a thread or a cell has of a histogram or timer. At first a writer records to the series'
   common stripe, with atomic swaps. A stripe of its own is faster and never contends, but takes
   as much memory again. */
#pragma once

#include "instruments/registry.h"

/* It is private, since it holds pointers. A thread's table leads to its `key`. */
struct histogram_writer {
    struct shared_stripe *common;
    struct arena *arena;   /* of its own stripe and ranges */
    struct stripe *stripe; /* NULL, like `arena`, if it has none; it then has no `ranges` */
    union {
        uint64_t above_max; /* the least value that needs announcing */
        struct {            /* until it has a stripe; see writer_is_busy */
            uint32_t records;
            uint32_t busy_spells;
        };
    };
    uint64_t spell_began_ns;

    /* As tare/fast_path.h has them. */
    const uint8_t *passed;
    const uint64_t *bounds;
    uint64_t bounded_limit;
    uint64_t key;
    uint64_t usual_limit;
    struct bucket_range *ranges[];
};

static inline struct histogram_writer *writer_of(void *cell)
{
    return (void *)((char *)cell - offsetof(struct histogram_writer, key));
}

/* These two are under the lock. With no `arena` the writer has no stripe. NULL without room. */
struct histogram_writer *writer_new(const struct entry *entry, struct arena *arena);
void writer_free(struct histogram_writer *writer);

/* Counts a record of a writer that has no stripe, and says whether it should now get one from
   `arena`. */
bool writer_is_busy(struct histogram_writer *writer, const struct arena *arena);

/* For a double histogram the value is an ordered word. The weight is above 0. */
void writer_record(struct histogram_writer *writer, uint64_t value, uint64_t weight);
