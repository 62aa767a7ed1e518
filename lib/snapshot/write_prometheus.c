/* A snapshot as Prometheus text 0.0.4 or OpenMetrics 1.0. */
#include "base/words.h"
#include "snapshot/edges.h"
#include "snapshot/groups.h"
#include "snapshot/names.h"
#include "snapshot/write.h"

struct exposition {
    const struct exposition_options *options;
    struct groups groups;
    struct buffer *out;
    struct buffer process_labels; /* those of the process that is being written */
    const void *labelled_process; /* which that is */
    const void *labelled_metric;  /* and for which metric */
    struct buffer labels;         /* those and the series' own, each followed by a comma */
    const char *name;
    size_t name_length;
    struct buffer bounds;       /* the text of each edge, ended by a NUL */
    const void *bounded_metric; /* whose those are */
    unsigned parts;             /* which lines of a histogram to write */
};

enum { PART_BUCKETS = 1, PART_SUM = 2, PART_COUNT = 4 };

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
                                                  const struct group_member *member)
{
    const struct snapshot_process *process = member->process;
    struct buffer *labels = &exposition->process_labels;
    const struct snapshot_metric *metric = member->series->metric;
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
    return member->series;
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

static void append_bound(struct buffer *out, const struct snapshot_series *series, uint64_t bound,
                         bool canonical)
{
    if (canonical)
        buffer_append_canonical(out, exported_value(series->metric, bound));
    else
        append_measure(out, series, bound);
}

/* The bounds as text, made once for all the series of a metric. */
static const char *spell_bounds(struct exposition *exposition, const struct snapshot_series *series,
                                struct edges edges, bool canonical)
{
    struct buffer *bounds = &exposition->bounds;
    if (exposition->bounded_metric != series->metric) {
        exposition->bounded_metric = series->metric;
        buffer_truncate(bounds, 0);
        for (size_t i = 0; i < edges.count; i++) {
            append_bound(bounds, series, edges.values[i], canonical);
            buffer_append_char(bounds, '\0');
        }
        buffer_append_text(bounds, "+Inf");
    }
    return bounds->failed ? NULL : bounds->data;
}

static void end_bucket(struct buffer *out, const char *bound, uint64_t count)
{
    buffer_append_text(out, "le=\"");
    buffer_append_text(out, bound);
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

static void write_buckets(struct exposition *exposition, const struct snapshot_series *series)
{
    const struct distribution *distribution = &series->distribution;
    struct edges edges = exposition_edges(exposition->options, series->metric);
    const char *bound = spell_bounds(exposition, series, edges, exposition->options->openmetrics);
    if (!bound || !distribution_has_buckets(distribution))
        edges.count = 0;
    uint64_t count = 0;
    for (size_t i = 0, at = 0; i < edges.count; i++) {
        for (;
             at < distribution->bucket_count && distribution->buckets[at].upper <= edges.values[i];
             at++)
            count = saturating_add(count, distribution->buckets[at].count);
        /* Bounds past 2^53 may be one and the same double. */
        const char *next = bound + strlen(bound) + 1;
        if (strcmp(bound, next) != 0) {
            begin_sample(exposition, "_bucket");
            end_bucket(exposition->out, bound, count);
        }
        bound = next;
    }
    begin_sample(exposition, "_bucket");
    end_bucket(exposition->out, "+Inf", distribution->count);
}

static void write_distribution(struct exposition *exposition, const struct snapshot_series *series)
{
    prepare_labels(exposition, series);
    if (exposition->parts & PART_BUCKETS)
        write_buckets(exposition, series);
    if (exposition->parts & PART_SUM)
        write_total(exposition, "_sum", series, series->distribution.sum);
    if (exposition->parts & PART_COUNT)
        write_total(exposition, "_count", NULL, series->distribution.count);
}

/* A timer with no sample has no maximum. */
static void write_max(struct exposition *exposition, const struct snapshot_series *series)
{
    prepare_labels(exposition, series);
    if (series->distribution.count > 0)
        write_total(exposition, "_max", series, series->distribution.max);
}

/* Whether some metric is exported under the first `length` bytes of this name, and `suffix`. */
static bool is_taken(const struct exposition *exposition, size_t length, const char *suffix)
{
    char name[EXPORTED_NAME_SIZE + sizeof "_created_total"];
    memcpy(mempcpy(name, exposition->name, length), suffix, strlen(suffix) + 1);
    return name_table_find(&exposition->groups.taken, name, strlen(name)) != NAME_NOT_FOUND;
}

static bool is_native(const struct exposition *exposition)
{
    static const char *const reserved[] = {"_gcount", "_gsum", "_gcount_total", "_gsum_total"};
    bool native = exposition->options->openmetrics && exposition->options->native_gauge_histograms;
    for (size_t i = 0; native && i < COUNT_OF(reserved); i++)
        native = !is_taken(exposition, exposition->name_length, reserved[i]);
    return native;
}

static void write_gauge_histogram(struct exposition *exposition,
                                  const struct snapshot_series *series)
{
    const struct snapshot_metric *metric = series->metric;
    struct buffer *out = exposition->out;
    bool native = is_native(exposition);
    prepare_labels(exposition, series);
    const char *bound = spell_bounds(exposition, series,
                                     (struct edges){metric->bounds, metric->bound_count}, native);
    uint64_t count = 0;
    for (size_t i = 0; bound && i <= metric->bound_count; i++, bound += strlen(bound) + 1) {
        count = saturating_add(native ? count : 0, series->counts[i]);
        begin_sample(exposition, native ? "_bucket" : "");
        if (!native) {
            buffer_append_text(out, "gt=\"");
            buffer_append_u64(out, i ? metric->bounds[i - 1] : 0);
            buffer_append_text(out, "\",");
        }
        end_bucket(out, bound, count);
    }
}

static void write_members(struct exposition *exposition, const struct group *group,
                          void (*write)(struct exposition *, const struct snapshot_series *))
{
    for (const struct group_member *member = group->first; member; member = member->next)
        write(exposition, enter_member(exposition, member));
}

/* The length of the name's first `length` bytes without `suffix`; 0 if they end otherwise. */
static size_t stem_length(const char *name, size_t length, const char *suffix)
{
    size_t stem = saturating_subtract(length, strlen(suffix));
    return strncmp(name + stem, suffix, strlen(suffix)) == 0 ? stem : 0;
}

/* OpenMetrics names a counter's family without its _total, and reserves FAMILY_created for
   counters and histograms. Where that would clash, as `connections_total` does with a gauge
   `connections`, the counter goes untyped. So does one whose exact name has no _total. */
static void write_counter_heading(struct exposition *exposition, const struct group *group)
{
    size_t length = exposition->name_length;
    const char *type = "counter";
    if (exposition->options->openmetrics) {
        size_t stem = stem_length(exposition->name, length, "_total");
        size_t owner = stem_length(exposition->name, stem, "_created");
        if (stem == 0 || is_taken(exposition, stem, "") || is_taken(exposition, stem, "_created") ||
            (owner > 0 &&
             (is_taken(exposition, owner, "_total") || is_taken(exposition, owner, "_bucket"))))
            type = "unknown";
        else
            length = stem;
    }
    write_heading(exposition, exposition->name, length, type, group->metric, "");
}

/* OpenMetrics also forbids a sum that is negative or NaN, or that goes with a negative bound. */
static bool fits_openmetrics(const struct exposition *exposition, const struct group *group)
{
    for (const struct group_member *member = group->first; member; member = member->next) {
        const struct snapshot_series *series = member->series;
        if (series->distribution.real &&
            (!(double_from_word(series->distribution.sum) >= 0) ||
             exposition_edges(exposition->options, series->metric).values[0] < ORDERED_ZERO))
            return false;
    }
    return !is_taken(exposition, exposition->name_length, "_created");
}

/* One that OpenMetrics can't call a histogram has the same lines, as three untyped families. */
static void write_histogram(struct exposition *exposition, const struct group *group,
                            const struct exported_names *exported)
{
    if (!exposition->options->openmetrics || fits_openmetrics(exposition, group)) {
        exposition->parts = PART_BUCKETS | PART_SUM | PART_COUNT;
        write_heading(exposition, exposition->name, exposition->name_length, "histogram",
                      group->metric, "");
        write_members(exposition, group, write_distribution);
        return;
    }
    for (unsigned i = 0; i < 3; i++) {
        const char *name = exported->names[1 + i];
        exposition->parts = 1U << i;
        write_heading(exposition, name, strlen(name), "unknown", group->metric, "");
        write_members(exposition, group, write_distribution);
    }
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
        write_histogram(exposition, group, &exported);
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
    struct exposition exposition = {.options = options, .out = out};
    if (groups_make(&exposition.groups, snapshot)) {
        VECTOR_EACH (group, &exposition.groups.list)
            if (!group->refused)
                write_group(&exposition, group);
    } else {
        out->failed = true;
    }
    buffer_append_text(out, options->openmetrics ? "# EOF\n" : "");
    out->failed |=
        exposition.labels.failed || exposition.process_labels.failed || exposition.bounds.failed;
    buffer_free(&exposition.bounds);
    buffer_free(&exposition.labels);
    buffer_free(&exposition.process_labels);
    groups_free(&exposition.groups);
    return exposition.groups.left_out;
}
