/* What libtare asks of libtare-heap, when the process has it. The two are separate libraries
   that may be of different releases, so any change here needs a new HEAP_HOOKS_VERSION. */
#pragma once

#include "snapshot/snapshot.h"

enum { HEAP_HOOKS_VERSION = 1 };

/* libtare-heap's counters. */
#define UNTIMED_COUNTER_NAME "tare_libc_untimed_syncs_total"
#define SENT_COUNTER_NAME "tare_libc_sent_bytes_total"
#define RECEIVED_COUNTER_NAME "tare_libc_received_bytes_total"

/* The timer of a process's syncs, in whichever of the two libraries counts them. */
#define SYNC_TIMER_NAME "tare_sync_seconds"
#define SYNC_TIMER_HELP "Time of one fsync or other flush"

struct heap_totals {
    uint64_t allocs, alloc_bytes;
    uint64_t held_bytes;
    uint64_t peak_bytes; /* since it was last restarted */
};

struct heap_hooks {
    /* False if the program has an allocator of its own. */
    bool (*read)(struct heap_totals *totals, bool restart_peak);
    /* Fills an empty distribution, between own_allocations_begin and _end. */
    bool (*read_syncs)(struct distribution *syncs);
    uint64_t (*syncs_of_thread)(void);
    void (*record_sync)(uint64_t elapsed_ns);
};

/* NULL for another version, or where nothing can be counted. */
__attribute__((visibility("default"))) const struct heap_hooks *tare_heap_hooks_(unsigned version);
