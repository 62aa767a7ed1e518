/* Starts a workload's command on a lane. */
#pragma once

#include "runner/lane/lane.h"

/* Runs a workload's commands in the lane's stead, as under a profiler. `stage` may be NULL. */
struct wrapper {
    void *context;
    enum step (*run)(void *context, struct lane *lane, struct job job, const char *stage,
                     struct job_run *run, struct error *error);
};

/* Without a shell if the command allows it, unless `use_shell`. `wrapper` and `stage` may be NULL.
 */
enum step workload_run(struct lane *lane, const struct wrapper *wrapper, struct job job,
                       bool use_shell, const char *stage, struct job_run *run, struct error *error);
