/* Turns a segment's header into series. */
#include "serve/collect/lifetime.h"

#include "probes/heap/heap_section.h"
#include "serve/collect/series_sets.h"
#include "util/memory.h"

static void add_start_time(struct snapshot_process *reading)
{
    static const struct snapshot_metric metric = {
        .name = "process_start_time_seconds",
        .help = "When the oldest running process began to record, in seconds since 1970.",
        .type = SERIES_GAUGE,
        .number = NUMBER_DOUBLE,
        .merge = MERGE_MIN,
        .derived = true,
    };
    if (has_metric(reading, metric.name))
        return;
    const struct snapshot_metric *own = process_add_metric(reading, &metric);
    struct snapshot_series *series = own ? process_add_series(reading, own, NULL) : NULL;
    if (!series)
        out_of_memory();
    series->value.as_double = (double)reading->started_unix_ns / 1e9;
}

void lifetime_add_series(struct snapshot_process *reading)
{
    /* libtare-heap's segment would count its process a second time. */
    if (process_section(reading, &heap_probe))
        return;
    if (reading->alive && reading->started_unix_ns)
        add_start_time(reading);
    /* The living give 0, so that Prometheus sees the first end as a rise. */
    add_number(reading, SERIES_COUNTER, OWN_METRIC_PREFIX "exits_total",
               "Processes of the program that have ended, in any way.",
               !reading->alive && reading->end != END_EXEC);
    if (reading->marks_exit)
        add_number(reading, SERIES_COUNTER, OWN_METRIC_PREFIX "crashes_total",
                   "Processes of the program that a signal or _exit ended.",
                   reading->end == END_CRASH);
}
