/* Measuring one run of a stage. Every call is made under the stages' lock. */
#pragma once

#include "probes/stage/stage_readings.h"

struct stage_run {
    struct stage_run *older; /* the open runs form a list, from the newest */
    uint64_t id;
    uint64_t thread;            /* 0 for a run with a parent of its own choosing */
    struct stage_amounts start; /* the process's totals */
    struct stage_amounts given; /* by the program */
    struct distribution syncs_at_start, hot_at_start;
    uint64_t hot_key;
    /* The high-water mark when it began, or 0 if that was reset. Only a higher one is its own. */
    uint64_t rss_mark;
    uint64_t peak_rss_bytes; /* 0 while unknown */
    enum heap_source heap_source;
    uint64_t peak_heap_bytes;
    bool given_peak_is_sampled;
};

/* Takes the first readings of the newest run, the clock last of all. */
void stage_run_start(struct stage_run *run);

/* Fills an empty stage with what the run cost up to `ended_ns`. `open` is the list that it is
   still in. */
void stage_run_finish(struct stage_run *run, struct stage_run *open, uint64_t ended_ns,
                      struct stage *cost);

void stage_run_free(struct stage_run *run);
