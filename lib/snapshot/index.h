/* The index that finds a process's series and metrics; private to this folder. */
#pragma once

#include "snapshot/snapshot.h"

void process_drop_index(struct snapshot_process *process);

/* Whether an earlier series has the name and labels of this one. One that a probe derived
   does not repeat one of the program's own. */
bool process_repeats(struct snapshot_process *process, const struct snapshot_series *series);

/* Sets `*metric` to the process's own copy of `like`, which is added if it is new, or
   to NULL if the process has another kind of metric under that name. */
bool process_adopt_metric(struct snapshot_process *process, const struct snapshot_metric *like,
                          const struct snapshot_metric **metric);
