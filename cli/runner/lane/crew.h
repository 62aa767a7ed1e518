/* Several lanes at once, each with a thread and CPUs of its own. */
#pragma once

#include "os/cpu_shares.h"
#include "runner/lane/lane.h"

typedef enum step lane_work(void *context, struct lane *lane, struct error *error);

/* Opens a lane like `model` on each share of the CPUs, calls `work` with each, and waits for all.
   Gives the gravest result. */
enum step crew_run(const struct lane *model, const struct cpu_shares *shares, lane_work *work,
                   void *context, struct error *error);
