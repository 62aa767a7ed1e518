/* Turns what /proc says of each living process into series. */
#include "serve/collect/usage.h"

#include <inttypes.h>
#include <math.h>

#include "os/process_usage.h"
#include "serve/collect/series_sets.h"
#include "util/text.h"

#define CPU_TIME "process_cpu_seconds_total"

bool metric_is_cpu_time(const struct snapshot_metric *metric)
{
    return metric->derived && text_equals(metric->name, CPU_TIME);
}

double cpu_time_of(const struct snapshot_process *reading)
{
    for (size_t i = reading->series_count; i-- > 0;)
        if (metric_is_cpu_time(reading->series[i].metric))
            return reading->series[i].value.as_double;
    return NAN;
}

static void add_if_known(struct snapshot_process *process, enum series_type type, const char *name,
                         const char *help, double value)
{
    if (!isnan(value) && !has_metric(process, name))
        add_number(process, type, name, help, value);
}

void usage_add_series(struct snapshot *readings)
{
    SCOPED(name_table) pids = {0};
    for (size_t i = 0; i < readings->process_count; i++) {
        struct snapshot_process *process = &readings->processes[i];
        struct process_usage usage = process_usage_read(process);
        size_t known = pids.entries.count;
        if (usage.why_absent ||
            name_table_intern(&pids, phrase("%" PRId64, process->pid).text) < known)
            continue;
        add_if_known(process, SERIES_COUNTER, CPU_TIME, "User and system CPU time, in seconds.",
                     usage.cpu_seconds);
        add_if_known(process, SERIES_GAUGE, "process_resident_memory_bytes",
                     "Resident memory, in bytes.", usage.rss_bytes);
        add_if_known(process, SERIES_GAUGE, "process_open_fds", "Open file descriptors.",
                     usage.open_descriptors);
    }
}
