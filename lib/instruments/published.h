/* The value of any length that a probe's record can carry. The caller holds the lock. */
#pragma once

#include "segment/arena.h"
#include "segment/layout.h"

/* Replaces the value. False without memory, and the old one stays. */
bool published_replace(struct arena *arena, struct series_record *record, const void *bytes,
                       size_t size);

/* Which pieces of a value changed before each of its last publications, a bit to a piece. The
   next bank lacks only those, so a large value with few changes is cheap to publish. */
enum { PIECE_SIZE = 24, PATCHED_SIZE_LIMIT = 64 * PIECE_SIZE };
struct published_changes {
    uint64_t pieces[BANK_COUNT];
    size_t next;
};

static inline void published_mark(struct published_changes *changes, size_t offset, size_t size)
{
    changes->pieces[changes->next] |= (UINT64_MAX << offset / PIECE_SIZE) &
                                      (UINT64_MAX >> (63 - (offset + size - 1) / PIECE_SIZE));
}

/* As published_replace, for a value whose size never changes and whose changes are all marked. */
bool published_patch(struct arena *arena, struct series_record *record, const uint64_t *words,
                     size_t size, struct published_changes *changes);

/* NULL if nothing has been published. */
const struct published_block *published_current(const struct series_record *record);

void published_free(struct arena *arena, struct series_record *record);
