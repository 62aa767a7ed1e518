/* This process's own segment: its mapping and its growth.

   Where no file can be made or grown, the same layout goes on in private memory, so
   callers see no difference. The mapping outlasts exit, since other threads and later exit
   handlers may still record. The caller holds the library's lock, except as noted. */
#pragma once

#include "os/clocks.h"
#include "os/segment_file.h"
#include "segment/arena.h"
#include "segment/layout.h"
#include "segment/view.h"

/* Makes the segment. NULL only if there is no memory at all. */
struct segment_header *segment_create(void);

/* Zeroed space, as an arena takes it, or NULL. */
void *segment_take(size_t size);

/* From the arena, a block for something that readers reach from `anchor`. NULL if they could
   see the anchor but not the block, since they would then lose both. */
void *segment_allocate_for(const void *anchor, struct arena *arena, size_t size);

/* Whether the file has stopped growing and holds `anchor`. Needs no lock. */
bool segment_is_full_for(const void *anchor);

/* Sets room aside, and from then on makes no system call for the segment or for private memory.
   Gives the reason if there was no such room. */
struct file_problem segment_reserve(size_t size);

uint64_t segment_offset_of(const void *place);
void *segment_at(uint64_t offset);

/* Sets a segment_flag. Needs no lock, and is safe in a signal handler. */
void segment_flag(enum segment_flag flag);

/* A view for reading this segment from any thread, with no lock. */
struct segment_view segment_own_view(void);

/* In a forked child: lets go of the parent's segment. */
void segment_abandon(void);

/* Why readers of the folder can't see all that is recorded, if they can't. */
struct file_problem segment_problem(void);
