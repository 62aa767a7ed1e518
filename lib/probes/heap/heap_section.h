/* What libtare-heap has counted in one process: `process_section(process, &heap_probe)`. */
#pragma once

#include "snapshot/probe.h"

#define HEAP_PROBE_NAME "heap"

/* A striped record, and a shared one. The first two words of both add up. */
enum heap_part { HEAP_PART_THREADS, HEAP_PART_PROCESS };
enum { HEAP_ALLOCS, HEAP_BYTES, HEAP_ROOM, HEAP_ROOM_GIVEN, HEAP_THREAD_WORDS };
enum { HEAP_PEAK = 2, HEAP_COVERAGE, HEAP_LOADED, HEAP_STARTED, HEAP_PROCESS_WORDS };

enum heap_coverage {
    HEAP_UNDECIDED,
    HEAP_COUNTED,
    HEAP_OWN_ALLOCATOR, /* syncs are still counted */
    HEAP_OWN_RUNTIME,   /* as Go's, which goes round libc for memory and syncs alike */
};

struct heap_section {
    uint64_t allocs, alloc_bytes, peak_bytes;
    enum heap_coverage coverage;
    /* Each fork and exec is one `started`, and should lead to a section whose `loaded` is 1. A
       shortfall over a process tree is a program that nothing counted. */
    uint64_t loaded, started;
};

extern const struct probe_type heap_probe;
