/* A snapshot for a person: a heading for each process, and a table for each sort of series. */
#include "live/snapshot_text.h"

#include <math.h>

#include "base/words.h"
#include "live/section_text.h"
#include "util/memory.h"

static void add_number(struct table *table, const struct snapshot_series *series,
                       struct buffer *text)
{
    buffer_append_text(text, series_is_saturated(series) ? "saturated: " : "");
    series_append_value(series, text);
    table_add_all(table, series_type_name(series->metric->type), buffer_text(text));
}

static void add_measure(struct table *table, const struct snapshot_series *series, bool known,
                        uint64_t value)
{
    if (!known)
        table_add(table, "-");
    else if (series->distribution.real)
        table_printf(table, "%.6g", double_from_ordered(value));
    else if (series->metric->type == SERIES_TIMER)
        table_add(table, format_quantity((double)value / 1e9, UNIT_SECONDS).text);
    else
        table_printf(table, "%" PRIu64, value);
}

static void add_distribution(struct table *table, const struct snapshot_series *series,
                             struct buffer *text)
{
    const struct distribution *distribution = &series->distribution;
    buffer_append_u64(text, distribution->count);
    table_add_all(table, series_type_name(series->metric->type), buffer_text(text));
    double sum = distribution_sum(distribution, distribution->sum);
    if (isnan(sum))
        table_add(table, "saturated");
    else
        add_measure(table, series, true,
                    distribution->real ? ordered_from_double(sum) : distribution->sum);
    for (size_t i = 0; i < USUAL_QUANTILES; i++) {
        uint64_t value = 0;
        bool known = distribution_quantile(distribution, usual_quantiles[i], &value);
        add_measure(table, series, known, value);
    }
    add_measure(table, series, distribution->count > 0, distribution->max);
}

static void add_gauge_histogram(struct table *table, const struct snapshot_series *series,
                                struct buffer *text)
{
    const struct snapshot_metric *metric = series->metric;
    uint64_t total = 0;
    for (size_t i = 0; i <= metric->bound_count; i++) {
        if (series->counts[i] == 0)
            continue;
        buffer_printf(text, "%s%" PRIu64 " in %c%" PRIu64 ", ", total ? ", " : "",
                      series->counts[i], i ? '(' : '[', i ? metric->bounds[i - 1] : 0);
        if (i == metric->bound_count)
            buffer_append_text(text, "+Inf)");
        else
            buffer_printf(text, "%" PRIu64 "]", metric->bounds[i]);
        total = saturating_add(total, series->counts[i]);
    }
    if (metric->in_flight && total > 0)
        buffer_append_text(text, " seconds");
    table_add(table, metric->in_flight ? "in flight" : "gauge histogram");
    table_printf(table, "%" PRIu64, total);
    table_add(table, buffer_text(text));
}

static const struct layout {
    unsigned types; /* a bit for each series_type */
    const char *alignment;
    const char *headings[9];
    void (*add_fields)(struct table *table, const struct snapshot_series *series,
                       struct buffer *text);
} layouts[] = {
    {1 << SERIES_COUNTER | 1 << SERIES_GAUGE, "llr", {"series", "type", "value"}, add_number},
    {1 << SERIES_HISTOGRAM | 1 << SERIES_TIMER,
     "llrrrrrr",
     {"series", "type", "count", "sum", "p50", "p90", "p99", "max"},
     add_distribution},
    {1 << SERIES_GAUGE_HISTOGRAM,
     "llrl",
     {"series", "type", "now", "buckets"},
     add_gauge_histogram},
    {0},
};

static void write_table(const struct snapshot_process *process, const struct layout *layout,
                        struct buffer *out)
{
    struct table table = {.alignment = layout->alignment, .indent = 2};
    SCOPED(buffer) text = {0};
    size_t rows = 0;
    for (size_t i = 0; i < process->series_count; i++) {
        const struct snapshot_series *series = &process->series[i];
        /* A probe's section shows its figures, but a sum of processes has only the series. */
        bool is_in_section = series->metric->derived && process->pid != 0;
        if (is_in_section || !(layout->types & 1U << series->metric->type))
            continue;
        if (rows++ == 0)
            table_add_list(&table, layout->headings);
        buffer_truncate(&text, 0);
        series_append_name(series, &text);
        table_add(&table, buffer_text(&text));
        buffer_truncate(&text, 0);
        layout->add_fields(&table, series, &text);
    }
    if (rows > 0) {
        buffer_append_char(out, '\n');
        table_finish(&table, out);
    }
    out->failed |= text.failed;
}

void snapshot_write_text(const struct snapshot *snapshot, struct buffer *out)
{
    for (size_t i = 0; i < snapshot->process_count; i++) {
        if (i > 0)
            buffer_append_char(out, '\n');
        const struct snapshot_process *process = &snapshot->processes[i];
        buffer_append_printable(out, process->program ? process->program : "");
        if (process->pid)
            buffer_printf(out, ", pid %" PRId64, process->pid);
        buffer_append_text(out, process->alive ? ", running\n" : ", exited\n");
        if (process->end == END_CRASH)
            buffer_append_text(out, "  crashed: a signal or _exit ended it\n");
        if (process->end == END_EXEC)
            buffer_append_text(out, "  replaced: it called exec\n");
        if (process->incomplete) {
            buffer_append_text(out, "  incomplete: ");
            buffer_append_printable(out, process->incomplete);
            buffer_append_char(out, '\n');
        }
        for (const struct layout *layout = layouts; layout->types; layout++)
            write_table(process, layout, out);
        sections_write_text(process, out);
    }
}
