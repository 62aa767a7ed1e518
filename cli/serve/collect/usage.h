/* A process's CPU time, memory and descriptors as series, under the names that every
   Prometheus client uses. As series they are merged and folded like the program's own. */
#pragma once

#include "snapshot/snapshot.h"

/* Adds what the kernel tells, once for a process that has several segments. A name that
   the program uses itself is left to it. */
void usage_add_series(struct snapshot *readings);

/* Whether it is the CPU time that was added here, which no segment holds. */
bool metric_is_cpu_time(const struct snapshot_metric *metric);

/* The seconds that were added to the reading, or NaN. */
double cpu_time_of(const struct snapshot_process *reading);
