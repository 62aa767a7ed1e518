/* The recording path. A stripe holds one thread's part of a series, and a shelf is a thread's
   table from slots to its stripes. The public headers call a stripe a cell. */
#pragma once

#include <tare/fast_path.h>

#include "instruments/registry.h"

/* What the calling thread has for the series, or NULL before its first touch: a
   shared_stripe for a shared kind, the key of a histogram_writer, or else a stripe. Each
   begins with its key. */
static inline void *shelf_find(uint64_t key)
{
    uint64_t *found;
    return tare_find_cell_(key, &found) ? found : NULL;
}

/* The first touch, which locks. NULL, at once, for a failed or stale handle. Also NULL for a
   counter with no room for a stripe, which is the one case that is not flagged as a loss. */
void *shelf_attach(uint64_t key) __attribute__((cold));

/* The kind is checked since other languages pass handles as plain numbers. */
static inline void *shelf_stripe(uint64_t key, enum series_kind kind)
{
    if (__builtin_expect(key_kind(key) != kind, 0))
        return NULL;
    void *found = shelf_find(key);
    return __builtin_expect(found != NULL, 1) ? found : shelf_attach(key);
}

/* These are for a thread that has touched a series. Allocating and replacing need the lock. */
struct arena *shelf_arena(void);
void shelf_replace(uint64_t key, void *cell);

/* In a forked child, before registry_close. */
void shelves_abandon(void);
