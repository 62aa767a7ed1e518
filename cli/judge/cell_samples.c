/* What one cell of a record holds. */
#include "judge/cell_samples.h"

#include <math.h>

static int ascending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

void metric_indices_sort(struct metric_indices *metrics)
{
    vector_sort(metrics, ascending);
    size_t distinct = 0;
    VECTOR_EACH (metric, metrics)
        if (!distinct || *metric != metrics->items[distinct - 1])
            metrics->items[distinct++] = *metric;
    metrics->count = distinct;
}

struct metric_indices cell_metrics(const struct record *record, const struct cell *cell)
{
    struct metric_indices metrics = {0};
    /* Most trials repeat the first one's metrics, and so add nothing to sort. */
    VECTOR_EACH (index, &cell->trials) {
        const struct trial *trial = &record->trials.items[*index];
        for (size_t i = 0; i < trial->values.count; i++)
            if (i >= metrics.count || metrics.items[i] != trial->values.items[i].metric)
                *vector_push(&metrics) = trial->values.items[i].metric;
    }
    metric_indices_sort(&metrics);
    return metrics;
}

struct samples cell_samples(const struct record *record, const struct cell *cell, uint32_t metric,
                            enum side side)
{
    struct samples samples = {0};
    VECTOR_EACH (index, &cell->trials) {
        const struct trial *trial = &record->trials.items[*index];
        if (trial->side == side && !trial->failure && trial_find(trial, metric))
            *vector_push(&samples) = trial_get(trial, metric);
    }
    sort_doubles(samples.items, samples.count);
    return samples;
}

double cell_median(const struct record *record, const struct cell *cell, uint32_t metric,
                   enum side side)
{
    OWNED struct samples samples = cell_samples(record, cell, metric, side);
    return median(samples.items, samples.count);
}

struct range cell_range(const struct record *record, const struct cell *cell, const char *metric)
{
    OWNED VECTOR(double) values = {0};
    VECTOR_EACH (index, &cell->trials) {
        double value = trial_get_named(record, &record->trials.items[*index], metric);
        if (!isnan(value))
            *vector_push(&values) = value;
    }
    if (!values.count)
        return (struct range){0, NAN, NAN, NAN};
    double middle = median(values.items, values.count); /* which sorts them */
    return (struct range){values.count, middle, values.items[0], values.items[values.count - 1]};
}
