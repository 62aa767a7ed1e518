/* A snapshot as Prometheus text 0.0.4 or OpenMetrics 1.0. */
#include "base/words.h"
#include "snapshot/groups.h"
#include "snapshot/names.h"
#include "snapshot/write.h"

#define POWER(exponent) (UINT64_C(1) << (exponent))

/* Powers of two are edges of buckets, so the counts up to them are exact. Scrapes are
   added up over time and over a fleet, so these lists must never change. */
static const uint64_t histogram_edges[] = {
    POWER(0),  POWER(1),  POWER(2),  POWER(3),  POWER(4),  POWER(5),  POWER(6),  POWER(7),
    POWER(8),  POWER(9),  POWER(10), POWER(12), POWER(14), POWER(16), POWER(18), POWER(20),
    POWER(22), POWER(24), POWER(26), POWER(28), POWER(30), POWER(32), POWER(36), POWER(40),
};
/* From 1 microsecond to 69 seconds; every power from a quarter of a millisecond to 4 s. */
static const uint64_t timer_edges[] = {
    POWER(10), POWER(12), POWER(14), POWER(16), POWER(18), POWER(19), POWER(20),
    POWER(21), POWER(22), POWER(23), POWER(24), POWER(25), POWER(26), POWER(27),
    POWER(28), POWER(29), POWER(30), POWER(31), POWER(32), POWER(34), POWER(36),
};

/* For doubles: 0, then a millionth to four billion; every power from 1/256 to 16. */
#define REAL(exponent) (ORDERED_ZERO + ((uint64_t)(1023 + (exponent)) << 52))
static const uint64_t real_edges[] = {
    ORDERED_ZERO, REAL(-20), REAL(-16), REAL(-12), REAL(-10), REAL(-8), REAL(-7),
    REAL(-6),     REAL(-5),  REAL(-4),  REAL(-3),  REAL(-2),  REAL(-1), REAL(0),
    REAL(1),      REAL(2),   REAL(3),   REAL(4),   REAL(6),   REAL(8),  REAL(10),
    REAL(12),     REAL(16),  REAL(20),  REAL(24),  REAL(28),  REAL(32),
};

struct exposition {
    const struct snapshot *snapshot;
    const struct exposition_options *options;
    struct groups groups;
    struct buffer *out;
    struct buffer process_labels; /* those of the process that is being written */
    const void *labelled_process; /* which that is */
    const void *labelled_metric;  /* and for which metric */
    struct buffer labels;         /* those and the series' own, each followed by a comma */
    const char *name;
    size_t name_length;
};

static void append_escaped(struct buffer *out, const char *text, bool quotes)
{
    for (;; text++) {
        const char *start = text;
        while (*text && *text != '\\' && *text != '\n' && !(*text == '"' && quotes))
            text++;
        buffer_append(out, start, (size_t)(text - start));
        if (!*text)
            return;
        buffer_append(out, *text == '\n' ? "\\n" : *text == '"' ? "\\\"" : "\\\\", 2);
    }
}

static void append_label(struct buffer *out, const char *name, const char *value)
{
    buffer_append_text(out, name);
    buffer_append(out, "=\"", 2);
    append_escaped(out, value, true);
    buffer_append(out, "\",", 2);
}

static void append_labels(struct buffer *out, const struct snapshot_series *series)
{
    const char *value = series->labels;
    for (size_t i = 0; i < series->metric->label_count; i++) {
        if (i > 0)
            value += strlen(value) + 1;
        append_label(out, series->metric->label_names[i], value);
    }
}

/* Turns the comma after the last label into a brace, or drops the brace before none. */
static void close_labels(struct buffer *out)
{
    if (out->failed)
        return;
    if (out->data[out->length - 1] == ',')
        out->data[out->length - 1] = '}';
    else
        buffer_truncate(out, out->length - 1);
}

void series_append_name(const struct snapshot_series *series, struct buffer *out)
{
    buffer_append_text(out, series->metric->name);
    buffer_append_char(out, '{');
    append_labels(out, series);
    close_labels(out);
}

void series_append_value(const struct snapshot_series *series, struct buffer *out)
{
    if (series->metric->number == NUMBER_UNSIGNED)
        buffer_append_u64(out, series->value.as_unsigned);
    else if (series->metric->number == NUMBER_SIGNED)
        buffer_append_i64(out, series->value.as_signed);
    else
        buffer_append_double(out, series->value.as_double);
}

/* A timer's nanoseconds become seconds, in decimal, with no rounding. */
static void append_measure(struct buffer *out, const struct snapshot_series *series, uint64_t value)
{
    if (metric_is_real_histogram(series->metric)) {
        buffer_append_double(out, double_from_ordered(value));
        return;
    }
    if (series->metric->type != SERIES_TIMER) {
        buffer_append_u64(out, value);
        return;
    }
    buffer_append_u64(out, value / 1000000000);
    char digits[10] = ".";
    size_t length = 1;
    for (uint64_t rest = value % 1000000000, unit = 100000000; rest; rest %= unit, unit /= 10)
        digits[length++] = (char)('0' + rest / unit);
    if (length > 1)
        buffer_append(out, digits, length);
}

static void write_heading(struct exposition *exposition, const char *name, size_t length,
                          const char *type, const struct snapshot_metric *metric,
                          const char *help_prefix)
{
    struct buffer *out = exposition->out;
    buffer_append_text(out, "# HELP ");
    buffer_append(out, name, length);
    buffer_append_char(out, ' ');
    buffer_append_text(out, help_prefix);
    append_escaped(out, *metric->help ? metric->help : metric->name,
                   exposition->options->openmetrics);
    buffer_append_text(out, "\n# TYPE ");
    buffer_append(out, name, length);
    buffer_append_char(out, ' ');
    buffer_append_text(out, type);
    buffer_append_char(out, '\n');
}

static const struct snapshot_series *enter_member(struct exposition *exposition,
                                                  struct group_member member)
{
    const struct snapshot_process *process = &exposition->snapshot->processes[member.process];
    struct buffer *labels = &exposition->process_labels;
    const struct snapshot_metric *metric = process->series[member.series].metric;
    if (exposition->labelled_process != process || exposition->labelled_metric != metric) {
        exposition->labelled_process = process;
        exposition->labelled_metric = metric;
        buffer_truncate(labels, 0);
        buffer_append_char(labels, '{');
        if (exposition->options->program_label)
            append_label(labels, exporters_label(metric, "program"),
                         process->program ? process->program : "");
        if (exposition->options->pid_label && process->pid) {
            buffer_append_text(labels, exporters_label(metric, "pid"));
            buffer_append_text(labels, "=\"");
            buffer_append_i64(labels, process->pid);
            buffer_append_text(labels, "\",");
        }
    }
    return &process->series[member.series];
}

static void write_number(struct exposition *exposition, const struct snapshot_series *series)
{
    struct buffer *out = exposition->out;
    buffer_append(out, exposition->name, exposition->name_length);
    buffer_append(out, exposition->process_labels.data, exposition->process_labels.length);
    append_labels(out, series);
    close_labels(out);
    buffer_append_char(out, ' ');
    series_append_value(series, out);
    buffer_append_char(out, '\n');
}

/* For a series that takes several lines, so that its labels are escaped once. */
static void prepare_labels(struct exposition *exposition, const struct snapshot_series *series)
{
    struct buffer *labels = &exposition->labels;
    buffer_truncate(labels, 0);
    buffer_append(labels, exposition->process_labels.data, exposition->process_labels.length);
    append_labels(labels, series);
}

static void begin_sample(struct exposition *exposition, const char *suffix)
{
    buffer_append(exposition->out, exposition->name, exposition->name_length);
    buffer_append_text(exposition->out, suffix);
    buffer_append(exposition->out, exposition->labels.data, exposition->labels.length);
}

/* Ends a bucket's line. `upper` is NULL for +Inf. */
static void end_bucket(struct buffer *out, const struct snapshot_series *series,
                       const uint64_t *upper, uint64_t count)
{
    buffer_append_text(out, "le=\"");
    if (upper)
        append_measure(out, series, *upper);
    else
        buffer_append_text(out, "+Inf");
    buffer_append_text(out, "\"} ");
    buffer_append_u64(out, count);
    buffer_append_char(out, '\n');
}

static void write_total(struct exposition *exposition, const char *suffix,
                        const struct snapshot_series *measured, uint64_t value)
{
    struct buffer *out = exposition->out;
    begin_sample(exposition, suffix);
    close_labels(out);
    buffer_append_char(out, ' ');
    if (measured && measured->distribution.real)
        buffer_append_double(out, double_from_word(value));
    else if (measured)
        append_measure(out, measured, value);
    else
        buffer_append_u64(out, value);
    buffer_append_char(out, '\n');
}

static void write_distribution(struct exposition *exposition, const struct snapshot_series *series)
{
    const struct snapshot_metric *metric = series->metric;
    const struct distribution *distribution = &series->distribution;
    bool is_timer = metric->type == SERIES_TIMER;
    const uint64_t *edges = metric->bounds;
    size_t edge_count = metric->bound_count;
    if (edge_count == 0 && distribution->real) {
        edges = real_edges;
        edge_count = COUNT_OF(real_edges);
    } else if (edge_count == 0) {
        edges = is_timer ? timer_edges : histogram_edges;
        edge_count = is_timer ? COUNT_OF(timer_edges) : COUNT_OF(histogram_edges);
    }
    if (!distribution_has_buckets(distribution))
        edge_count = 0;

    prepare_labels(exposition, series);
    uint64_t count = 0;
    for (size_t i = 0, at = 0; i < edge_count; i++) {
        for (; at < distribution->bucket_count && distribution->buckets[at].upper <= edges[i]; at++)
            count = saturating_add(count, distribution->buckets[at].count);
        begin_sample(exposition, "_bucket");
        end_bucket(exposition->out, series, &edges[i], count);
    }
    begin_sample(exposition, "_bucket");
    end_bucket(exposition->out, series, NULL, distribution->count);
    write_total(exposition, "_sum", series, distribution->sum);
    write_total(exposition, "_count", NULL, distribution->count);
}

/* A timer with no sample has no maximum. */
static void write_max(struct exposition *exposition, const struct snapshot_series *series)
{
    prepare_labels(exposition, series);
    if (series->distribution.count > 0)
        write_total(exposition, "_max", series, series->distribution.max);
}

static bool is_native(const struct exposition *exposition)
{
    return exposition->options->openmetrics && exposition->options->native_gauge_histograms;
}

static void write_gauge_histogram(struct exposition *exposition,
                                  const struct snapshot_series *series)
{
    const struct snapshot_metric *metric = series->metric;
    struct buffer *out = exposition->out;
    bool native = is_native(exposition);
    prepare_labels(exposition, series);
    uint64_t count = 0;
    for (size_t i = 0; i <= metric->bound_count; i++) {
        count = saturating_add(native ? count : 0, series->counts[i]);
        begin_sample(exposition, native ? "_bucket" : "");
        if (!native) {
            buffer_append_text(out, "gt=\"");
            buffer_append_u64(out, i ? metric->bounds[i - 1] : 0);
            buffer_append_text(out, "\",");
        }
        end_bucket(out, series, i < metric->bound_count ? &metric->bounds[i] : NULL, count);
    }
}

static void write_members(struct exposition *exposition, const struct group *group,
                          void (*write)(struct exposition *, const struct snapshot_series *))
{
    for (const struct group_member *member = group->first; member; member = member->next)
        write(exposition, enter_member(exposition, *member));
}

/* OpenMetrics names a counter's family without its _total. Where another metric has that
   name, as a gauge `connections` beside `connections_total`, the counter goes untyped. So does
   one whose exact name has no _total. */
static void write_counter_heading(struct exposition *exposition, const struct group *group)
{
    size_t length = exposition->name_length;
    const char *type = "counter";
    if (exposition->options->openmetrics) {
        size_t stem = saturating_subtract(length, strlen("_total"));
        if (stem > 0 && strcmp(exposition->name + stem, "_total") == 0 &&
            name_table_find(&exposition->groups.taken, exposition->name, stem) == NAME_NOT_FOUND)
            length = stem;
        else
            type = "unknown";
    }
    write_heading(exposition, exposition->name, length, type, group->metric, "");
}

static void write_group(struct exposition *exposition, const struct group *group)
{
    const struct snapshot_metric *metric = group->metric;
    struct exported_names exported;
    exported_names_make(&exported, metric);
    const char *name = exposition->name = exported.names[0];
    size_t length = exposition->name_length = strlen(name);
    if (metric->type == SERIES_COUNTER) {
        write_counter_heading(exposition, group);
        write_members(exposition, group, write_number);
    } else if (metric->type == SERIES_GAUGE) {
        write_heading(exposition, name, length, "gauge", metric, "");
        write_members(exposition, group, write_number);
    } else if (metric->type == SERIES_GAUGE_HISTOGRAM) {
        const char *type = is_native(exposition) ? "gaugehistogram" : "gauge";
        write_heading(exposition, name, length, type, metric, "");
        write_members(exposition, group, write_gauge_histogram);
    } else {
        write_heading(exposition, name, length, "histogram", metric, "");
        write_members(exposition, group, write_distribution);
    }
    if (metric->type == SERIES_TIMER) {
        const char *max_name = exported.names[exported.count - 1];
        write_heading(exposition, max_name, strlen(max_name), "gauge", metric, "Maximum: ");
        write_members(exposition, group, write_max);
    }
    exposition->name = NULL;
}

size_t snapshot_write_prometheus(const struct snapshot *snapshot,
                                 const struct exposition_options *options, struct buffer *out)
{
    struct exposition exposition = {.snapshot = snapshot, .options = options, .out = out};
    if (groups_make(&exposition.groups, snapshot)) {
        VECTOR_EACH (group, &exposition.groups.list)
            if (!group->refused)
                write_group(&exposition, group);
    } else {
        out->failed = true;
    }
    buffer_append_text(out, options->openmetrics ? "# EOF\n" : "");
    out->failed |= exposition.labels.failed || exposition.process_labels.failed;
    buffer_free(&exposition.labels);
    buffer_free(&exposition.process_labels);
    groups_free(&exposition.groups);
    return exposition.groups.left_out;
}
