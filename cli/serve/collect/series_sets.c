/* Small operations on the processes of a snapshot, taken as sets of series. */
#include "serve/collect/series_sets.h"

#include "snapshot/index.h"
#include "util/text.h"

struct snapshot_process *add_program(struct snapshot *snapshot, const char *program)
{
    struct snapshot_process process = {0};
    process.program = process_copy_text(&process, program);
    if (!process.program || !snapshot_append(snapshot, &process))
        out_of_memory();
    return &snapshot->processes[snapshot->process_count - 1];
}

struct snapshot_process *find_program(const struct snapshot *snapshot, const char *program)
{
    for (size_t i = 0; i < snapshot->process_count; i++)
        if (text_equals(snapshot->processes[i].program, program))
            return &snapshot->processes[i];
    return NULL;
}

bool has_metric(const struct snapshot_process *process, const char *name)
{
    const struct snapshot_metric *last = NULL;
    for (size_t i = 0; i < process->series_count; i++)
        if (process->series[i].metric != last &&
            text_equals((last = process->series[i].metric)->name, name))
            return true;
    return false;
}

bool merge_series(struct snapshot_process *into, const struct snapshot_series *series)
{
    size_t conflicts = 0;
    if (!process_merge_series(into, series, &conflicts))
        out_of_memory();
    return conflicts == 0;
}

void add_number(struct snapshot_process *process, enum series_type type, const char *name,
                const char *help, double value)
{
    struct snapshot_metric wanted = {
        .name = name, .help = help, .type = type, .number = NUMBER_DOUBLE, .derived = true};
    const struct snapshot_metric *metric = process_add_metric(process, &wanted);
    struct snapshot_series *series = metric ? process_add_series(process, metric, NULL) : NULL;
    if (!series)
        out_of_memory();
    series->value.as_double = value;
}

size_t remove_metrics(struct snapshot_process *process,
                      bool (*is_unwanted)(const struct snapshot_metric *))
{
    const struct snapshot_metric *last = NULL;
    bool unwanted = false;
    size_t removed = 0;
    for (size_t i = 0; i < process->series_count; i++) {
        struct snapshot_series *series = &process->series[i];
        if (series->metric != last)
            unwanted = is_unwanted(last = series->metric);
        if (unwanted && metric_is_distribution(series->metric))
            distribution_free(&series->distribution);
        if (unwanted)
            removed++;
        else if (removed > 0)
            process->series[i - removed] = *series;
    }
    process->series_count -= removed;
    if (removed > 0)
        process_drop_index(process);
    return removed;
}
