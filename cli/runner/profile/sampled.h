/* A workload, with its services, under the sampler. */
#pragma once

#include "profile/recording.h"
#include "runner/trial/workload.h"

/* One side's. Set `timeout_seconds` or not, and leave the rest zero. */
struct sampled {
    double timeout_seconds; /* for a cell that has no limit of its own */
    struct recording recording;
    const char *method;
};

/* A `struct wrapper`'s function, whose context is a `struct sampled`. It adds to the recording's
   latest run. */
enum step sampled_run(void *context, struct lane *lane, struct job job, const char *stage,
                      struct job_run *run, struct error *error);
