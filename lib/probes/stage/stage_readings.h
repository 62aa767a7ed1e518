/* What a stage reads at its begin and its end, and the lock that it does so under. */
#pragma once

#include <tare/meters.h>

#include "probes/common/held_lock.h"
#include "probes/heap/heap_hooks.h"
#include "probes/stage/stage_section.h"

/* Takes the lock over all stages and heap samples. Until it is released the thread can't be
   cancelled and its allocations are tare's own; errno is then restored. */
void stages_lock(void);
void stages_unlock(void);

/* In a forked child, under the lock. */
void stages_forget(void);
void heap_samplers_forget(void);
void own_io_forget(void);

/* Each sets the figures that only ever rise, where they can be had. */
void read_usage(struct stage_amounts *totals); /* with the children that were waited for */
void read_io(struct stage_amounts *totals);
void read_streamed(struct stage_amounts *totals);

/* As tare_rss_read, with no message. Under the lock, as read_io is. */
bool read_rss(tare_rss *rss);

/* Resets the kernel's RSS high-water mark, which stands at `mark`, if that is allowed. The mark
   is saved in the segment first. Under the lock. */
bool reset_peak_rss(uint64_t mark);

/* Puts what the readings have added to the process's I/O counts in the segment. Under the lock. */
void publish_own_io(void);

enum heap_source { HEAP_UNKNOWN, HEAP_EXACT, HEAP_SAMPLED };

/* Restarts the peak. Only HEAP_EXACT has the counts. Under the lock. */
enum heap_source read_heap(struct heap_totals *totals);

/* Fill an empty distribution; false if nothing counts syncs, or if the timer is stale. The name
   is appended unless that is NULL. Between own_allocations_begin and _end. */
bool read_syncs(struct distribution *syncs);
bool read_timer(uint64_t key, struct distribution *times, struct buffer *name);

/* NULL without libtare-heap. */
const struct heap_hooks *find_heap_hooks(void);
