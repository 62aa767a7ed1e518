/* The recording path. A stripe holds one thread's part of a series, and a shelf is a thread's
   table from slots to its stripes. The public headers call a stripe a cell. */
#pragma once

#include <tare/fast_path.h>

#include "instruments/registry.h"

/* What a table leads to for a histogram or timer. It is private, since it holds pointers. */
struct histogram_writer {
    uint64_t key;
    uint64_t usual_limit;         /* see TARE_CELL_LIMIT_ */
    uint64_t ranges[RANGE_LIMIT]; /* addresses of bucket_ranges, as the inline code loads them */
    uint64_t above_max;           /* the least value that needs announcing */
    const uint64_t *bounds;
    size_t bound_count;
    struct stripe *stripe;
};

/* NULL until the thread records to it. */
static inline struct bucket_range *writer_range(const struct histogram_writer *writer,
                                                size_t number)
{
    return (struct bucket_range *)writer->ranges[number]; // NOLINT(*-no-int-to-ptr)
}

/* What the calling thread has for the series, or NULL before its first touch: a
   shared_stripe for a shared kind, a histogram_writer, or else a stripe. Each begins with
   its key. */
static inline void *shelf_find(uint64_t key)
{
    uint64_t *found;
    return tare_find_cell_(key, &found) ? found : NULL;
}

/* The first touch, which locks. NULL, at once, for a failed or stale handle. */
void *shelf_attach(uint64_t key) __attribute__((cold));

/* The kind is checked since other languages pass handles as plain numbers. */
static inline void *shelf_stripe(uint64_t key, enum series_kind kind)
{
    if (__builtin_expect(key_kind(key) != kind, 0))
        return NULL;
    void *found = shelf_find(key);
    return __builtin_expect(found != NULL, 1) ? found : shelf_attach(key);
}

/* Gives the writer a range of buckets, which locks. NULL if that fails. */
struct bucket_range *shelf_add_range(struct histogram_writer *writer, size_t number)
    __attribute__((cold));

/* In a forked child, before registry_close. */
void shelves_abandon(void);
