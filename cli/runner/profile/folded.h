/* Samples as folded stacks, sorted into stages by their times. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "util/text.h"

struct folded_stacks {
    struct name_table stacks; /* "program;outermost;...;innermost" */
    VECTOR(uint64_t) counts;  /* nanoseconds */
    uint64_t last_sample;     /* runs of one stage may overlap, and a sample counts once */
};

/* Zero-initialise to use. The stage named "" is the whole run. */
struct folded_profile {
    struct name_table stages;
    VECTOR(struct folded_stacks) stacks;
    uint64_t sample_count;
};

struct timed_sample {
    uint64_t pid, at_ns, weight_ns;
    const char *stack;
};
struct timed_samples VECTOR_OF(struct timed_sample);

/* Sorts the samples, and adds them. `log` has a line
   "PID BEGAN_NS ENDED_NS NAME" for each run of a stage. With an `outer` stage, every sample is
   that one's too, and the others are nested in it. Lines that make no sense are passed over. */
void folded_add(struct folded_profile *profile, struct timed_samples *samples, FILE *log,
                const char *outer);

/* A line "STACK MICROSECONDS" for each stack. */
void folded_write(const struct folded_stacks *stacks, struct buffer *out);

void folded_free(struct folded_profile *profile);
