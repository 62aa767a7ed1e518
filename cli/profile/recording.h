/* What the sampler saw of one run, as addresses. Names are looked up afterwards, so that no thread
   waits for debug information to load. */
#pragma once

#include "os/sampler/sample.h"
#include "profile/goroutines.h"
#include "profile/symbolizer.h"

struct sighting {
    uint32_t stack;
    uint32_t strand; /* the thread or goroutine, from 0 */
    uint32_t tick;
    uint32_t since; /* the tick in which a wait was first seen */
    enum activity activity;
    pid_t pid;
    uint64_t at_ns, weight_ns;
};

struct recorded_stack {
    const char *program;
    struct places places;
};

/* Zero-initialise to use. It may record one run after another, and keeps what it learnt of the
   modules. */
struct recording {
    struct symbolizer symbolizer;
    struct unwinder unwinder;
    struct go_runtime go;
    struct name_table stack_keys;
    VECTOR(struct recorded_stack) stacks;

    /* The latest run. Sightings are in the order of their ticks. */
    VECTOR(struct sighting) sightings;
    VECTOR(size_t) running; /* how many threads were, in each tick */
    struct name_table strand_keys;
    VECTOR(struct strand) strands;
};

/* Forgets the last run. */
void recording_begin(struct recording *recording);

/* For a sampler, whose samples join the latest run. */
struct sample_sink recording_sink(struct recording *recording);

/* Appends a stack's functions from the innermost, and then its program. */
void recording_frames(struct recording *recording, uint32_t stack, struct frames *frames);

void recording_free(struct recording *recording);
