/* Series that a probe makes from its section, for Prometheus and for budgets. Their
   metrics are constants, which every process shares. */
#pragma once

#include "base/vector.h"
#include "snapshot/snapshot.h"

/* `labels` is an array of names in strcmp order. */
#define DERIVED_METRIC(text, description, labels, ...)                                             \
    {                                                                                              \
        .name = text, .help = description, .derived = true, .label_count = COUNT_OF(labels),       \
        .label_names = labels, __VA_ARGS__                                                         \
    }
#define DERIVED_TOTAL(...) DERIVED_METRIC(__VA_ARGS__, .type = SERIES_COUNTER)
#define DERIVED_LEVEL(...) DERIVED_METRIC(__VA_ARGS__, .type = SERIES_GAUGE)
#define DERIVED_MAX(...) DERIVED_METRIC(__VA_ARGS__, .type = SERIES_GAUGE, .merge = MERGE_MAX)
#define DERIVED_TOTAL_SECONDS(...)                                                                 \
    DERIVED_METRIC(__VA_ARGS__, .type = SERIES_COUNTER, .number = NUMBER_DOUBLE)
#define DERIVED_MAX_SECONDS(...)                                                                   \
    DERIVED_METRIC(__VA_ARGS__, .type = SERIES_GAUGE, .number = NUMBER_DOUBLE, .merge = MERGE_MAX)

/* For a metric of seconds, `value` is in nanoseconds. False without memory. */
static inline bool derive_series(struct snapshot_process *process,
                                 const struct snapshot_metric *metric, const char *const *labels,
                                 uint64_t value)
{
    struct snapshot_series *series = process_add_series(process, metric, labels);
    if (series && metric->number == NUMBER_DOUBLE)
        series->value.as_double = (double)value / 1e9;
    else if (series)
        series->value.as_unsigned = value;
    return series != NULL;
}
