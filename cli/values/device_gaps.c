/* Finds the gaps in device time from the series that count receipts by their outcome. */
#include "values/device_gaps.h"

#include "util/text.h"

#define RECEIPTS "_receipts_total"

/* `not_requested` is no gap: the program chose it, perhaps to time a sample. */
static const char *const gap_outcomes[] = {"failed_or_unproven", "not_reported", "unavailable",
                                           NULL};

/* The series of seconds has the labels of `receipts`, less its outcome. */
static char *seconds_name(const struct snapshot_series *receipts, const char *suffix)
{
    const struct snapshot_metric *counts = receipts->metric;
    OWNED VECTOR(const char *) label_names = {0};
    SCOPED(buffer) values = {0};
    for (size_t i = 0; i < counts->label_count; i++) {
        if (text_equals(counts->label_names[i], "outcome"))
            continue;
        *vector_push(&label_names) = counts->label_names[i];
        buffer_append(&values, series_label(receipts, i), strlen(series_label(receipts, i)) + 1);
    }
    int prefix_length = (int)(strlen(counts->name) - strlen(RECEIPTS));
    OWNED char *name = format_text("%.*s%s", prefix_length, counts->name, suffix);
    struct snapshot_metric metric = {
        .name = name, .label_count = label_names.count, .label_names = label_names.items};
    OWNED char *labels = buffer_take(&values);
    struct buffer out = {0};
    series_append_name(&(struct snapshot_series){.metric = &metric, .labels = labels}, &out);
    return buffer_take(&out);
}

/* The outcome that the series counts, if that is a gap and has occurred; else NULL. */
static const char *gap_of(const struct snapshot_series *series)
{
    const struct snapshot_metric *metric = series->metric;
    if (!metric->derived || !text_ends_with(metric->name, RECEIPTS) || !series->value.as_unsigned)
        return NULL;
    for (size_t i = 0; i < metric->label_count; i++)
        if (text_equals(metric->label_names[i], "outcome") &&
            text_find(gap_outcomes, series_label(series, i)) != NAME_NOT_FOUND)
            return series_label(series, i);
    return NULL;
}

void device_gaps_withhold(const struct value_sink *sink, const struct snapshot_process *process,
                          struct name_table *withheld)
{
    static const char *const suffixes[] = {"_seconds_total", "_max_seconds"};
    for (size_t i = 0; i < process->series_count; i++) {
        const char *gap = gap_of(&process->series[i]);
        for (size_t j = 0; gap && j < COUNT_OF(suffixes); j++) {
            OWNED char *name = seconds_name(&process->series[i], suffixes[j]);
            (void)name_table_intern(withheld, name);
            OWNED char *reason = format_text("some device operations were not timed (%s)", gap);
            sink_mark_absent(sink, name, reason);
        }
    }
}
