/* Small operations on the processes of a snapshot, taken as sets of series. Running out
   of memory ends the program. */
#pragma once

#include "snapshot/snapshot.h"

/* Metrics of the exporter begin with this, and a program's may not. */
#define OWN_METRIC_PREFIX "tare_serve_"

/* Whether its series go when their process does. A probe's maxima are gauges, but they are
   kept as a timer's is. */
static inline bool metric_ends_with_process(const struct snapshot_metric *metric)
{
    return metric_is_level(metric) && !(metric->derived && metric->merge == MERGE_MAX);
}

/* Appends an empty process. The pointer lasts until the next is appended. */
struct snapshot_process *add_program(struct snapshot *snapshot, const char *program);

/* The first process of that program, or NULL. */
struct snapshot_process *find_program(const struct snapshot *snapshot, const char *program);

bool has_metric(const struct snapshot_process *process, const char *name);

/* Merges the series in. False, with no change, if its name means something else there. */
bool merge_series(struct snapshot_process *into, const struct snapshot_series *series);

/* Adds a derived series without labels, whose value is a double. */
void add_number(struct snapshot_process *process, enum series_type type, const char *name,
                const char *help, double value);

/* Takes out the series whose metric is unwanted, and gives their number. */
size_t remove_metrics(struct snapshot_process *process,
                      bool (*is_unwanted)(const struct snapshot_metric *));
