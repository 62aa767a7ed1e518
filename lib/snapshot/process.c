/* The memory of snapshots and their processes, and plain access to series. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "segment/arena.h"
#include "snapshot/index.h"
#include "snapshot/probe.h"

enum { FIRST_POOL_CHUNK = 2 << 10, LARGEST_POOL_CHUNK = 64 << 10 };

struct pool_chunk {
    struct pool_chunk *previous;
    size_t size;
    size_t used;
    uint64_t bytes[];
};

void *process_allocate(struct snapshot_process *process, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = round_up(size, 8);
    struct pool_chunk *chunk = process->pool;
    if (!chunk || size > chunk->size - chunk->used) {
        size_t usual = chunk ? chunk->size * 2 : FIRST_POOL_CHUNK;
        usual = usual < LARGEST_POOL_CHUNK ? usual : LARGEST_POOL_CHUNK;
        size_t chunk_size = size > usual ? size : usual;
        chunk = calloc(1, sizeof *chunk + chunk_size);
        if (!chunk)
            return NULL;
        chunk->previous = process->pool;
        chunk->size = chunk_size;
        process->pool = chunk;
    }
    void *place = (char *)chunk->bytes + chunk->used;
    chunk->used += size;
    return place;
}

void *process_copy(struct snapshot_process *process, const void *bytes, size_t size)
{
    void *copy = process_allocate(process, size);
    if (copy && size)
        memcpy(copy, bytes, size);
    return copy;
}

const char *process_copy_text(struct snapshot_process *process, const char *text)
{
    return process_copy(process, text, strlen(text) + 1);
}

void process_free(struct snapshot_process *process)
{
    for (size_t i = 0; probe_types[i]; i++)
        if (process->sections[i] && probe_types[i]->release)
            probe_types[i]->release(process->sections[i]);
    for (size_t i = 0; i < process->series_count; i++)
        if (metric_is_distribution(process->series[i].metric))
            distribution_free(&process->series[i].distribution);
    free(process->series);
    process_drop_index(process);
    while (process->pool) {
        struct pool_chunk *chunk = process->pool;
        process->pool = chunk->previous;
        free(chunk);
    }
    *process = (struct snapshot_process){0};
}

void snapshot_free(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->process_count; i++)
        process_free(&snapshot->processes[i]);
    free(snapshot->processes);
    *snapshot = (struct snapshot){0};
}

bool snapshot_append(struct snapshot *snapshot, struct snapshot_process *process)
{
    struct snapshot_process *place = vector_append_item(
        &snapshot->processes, &snapshot->process_count, &snapshot->process_capacity, sizeof *place);
    if (!place) {
        process_free(process);
        return false;
    }
    *place = *process;
    *process = (struct snapshot_process){0};
    return true;
}

struct snapshot_process *snapshot_find(const struct snapshot *snapshot, const char *id)
{
    for (size_t i = 0; *id && i < snapshot->process_count; i++)
        if (strcmp(snapshot->processes[i].id, id) == 0)
            return &snapshot->processes[i];
    return NULL;
}

void *process_section(const struct snapshot_process *process, const struct probe_type *type)
{
    for (size_t i = 0; probe_types[i]; i++)
        if (probe_types[i] == type)
            return process->sections[i];
    return NULL;
}

const struct snapshot_metric *process_add_metric(struct snapshot_process *process,
                                                 const struct snapshot_metric *metric)
{
    struct snapshot_metric *copy = process_copy(process, metric, sizeof *metric);
    const char **names = process_allocate(process, metric->label_count * sizeof *names);
    if (!copy || !names)
        return NULL;
    for (size_t i = 0; i < metric->label_count; i++) {
        names[i] = process_copy_text(process, metric->label_names[i]);
        if (!names[i])
            return NULL;
    }
    copy->label_names = names;
    copy->name = process_copy_text(process, metric->name);
    copy->help = process_copy_text(process, metric->help ? metric->help : "");
    copy->bounds = process_copy(process, metric->bounds, metric->bound_count * sizeof(uint64_t));
    return copy->name && copy->help && copy->bounds ? copy : NULL;
}

struct snapshot_series *process_add_packed(struct snapshot_process *process,
                                           const struct snapshot_metric *metric, const char *labels,
                                           size_t labels_size)
{
    uint64_t *counts = NULL;
    if (metric->type == SERIES_GAUGE_HISTOGRAM) {
        counts = process_allocate(process, (metric->bound_count + 1) * sizeof *counts);
        if (!counts)
            return NULL;
    }
    struct snapshot_series *series = vector_append_item(&process->series, &process->series_count,
                                                        &process->series_capacity, sizeof *series);
    if (!series)
        return NULL;
    series->metric = metric;
    series->labels = labels;
    series->labels_size = (uint32_t)labels_size;
    if (counts)
        series->counts = counts;
    if (metric_is_real_histogram(metric))
        series->distribution.real = true;
    return series;
}

struct snapshot_series *process_add_series(struct snapshot_process *process,
                                           const struct snapshot_metric *metric,
                                           const char *const *label_values)
{
    size_t size = 0;
    for (size_t i = 0; i < metric->label_count; i++)
        size += strlen(label_values[i]) + 1;
    char *labels = process_allocate(process, size);
    if (!labels)
        return NULL;
    char *end = labels;
    for (size_t i = 0; i < metric->label_count; i++)
        end = stpcpy(end, label_values[i]) + 1;
    return process_add_packed(process, metric, labels, size);
}

const char *series_label(const struct snapshot_series *series, size_t position)
{
    const char *value = series->labels;
    while (position-- > 0)
        value += strlen(value) + 1;
    return value;
}

static int compare_series(const void *left, const void *right)
{
    const struct snapshot_series *a = left;
    const struct snapshot_series *b = right;
    int order = a->metric == b->metric ? 0 : strcmp(a->metric->name, b->metric->name);
    if (order == 0)
        order = memcmp(a->labels, b->labels,
                       a->labels_size < b->labels_size ? a->labels_size : b->labels_size);
    return order ? order : (a->labels_size > b->labels_size) - (a->labels_size < b->labels_size);
}

void process_sort(struct snapshot_process *process)
{
    process_drop_index(process);
    if (process->series_count > 1)
        qsort(process->series, process->series_count, sizeof *process->series, compare_series);
}

double series_number(const struct snapshot_series *series)
{
    switch (series->metric->number) {
    case NUMBER_UNSIGNED:
        return (double)series->value.as_unsigned;
    case NUMBER_SIGNED:
        return (double)series->value.as_signed;
    default:
        return series->value.as_double;
    }
}

bool series_is_saturated(const struct snapshot_series *series)
{
    const struct distribution *distribution = &series->distribution;
    if (metric_is_distribution(series->metric))
        return distribution->count == UINT64_MAX ||
               isnan(distribution_sum(distribution, distribution->sum));
    if (series->metric->type != SERIES_COUNTER)
        return false;
    return series->metric->number == NUMBER_DOUBLE
               ? series->value.as_double >= DBL_MAX
               : series->metric->number == NUMBER_UNSIGNED &&
                     series->value.as_unsigned >= UINT64_MAX - UINT32_MAX;
}

const char *const series_type_names[] = {"counter", "gauge",           "histogram",
                                         "timer",   "gauge_histogram", NULL};
const char *const number_type_names[] = {"unsigned", "signed", "double", NULL};
const char *const process_end_names[] = {"unknown", "exit", "crash", "exec", NULL};
const char *const gauge_merge_names[] = {"sum", "max", "min", NULL};

const char *series_type_name(enum series_type type)
{
    return series_type_names[type];
}
