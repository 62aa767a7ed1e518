/* The value of any length that a probe's record can carry. The caller holds the lock. */
#pragma once

#include "segment/arena.h"
#include "segment/layout.h"

/* Replaces the value. False without memory, and the old one stays. */
bool published_replace(struct arena *arena, struct series_record *record, const void *bytes,
                       size_t size);

/* NULL if nothing has been published. */
const struct published_block *published_current(const struct series_record *record);

void published_free(struct arena *arena, struct series_record *record);
