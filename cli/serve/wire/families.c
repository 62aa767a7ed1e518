/* Writes the series of the text formats as protobuf, one at a time. */
#include "serve/wire/families.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "serve/wire/native.h"
#include "snapshot/groups.h"
#include "snapshot/names.h"
#include "util/text.h"

struct writer {
    const struct exposition_options *options;
    VECTOR(Wire__Label) labels; /* of the series that is being written */
    VECTOR(Wire__Label *) label_list;
    struct buffer metrics; /* of the family that is being written */
};

void message_append(struct buffer *out, const ProtobufCMessage *message)
{
    if (!buffer_reserve(out, protobuf_c_message_get_packed_size(message)))
        out_of_memory();
    out->length += protobuf_c_message_pack(message, (uint8_t *)out->data + out->length);
    out->data[out->length] = '\0';
}

static void add_label(struct writer *writer, const char *name, const char *value)
{
    if (*value)
        *vector_push(&writer->labels) = label_of(name, value);
}

static void add_metric(struct writer *writer, Wire__Metric *metric)
{
    writer->label_list.count = 0;
    VECTOR_EACH (label, &writer->labels)
        *vector_push(&writer->label_list) = label;
    metric->labels = writer->label_list.items;
    metric->n_labels = writer->label_list.count;
    Wire__Family family = WIRE__FAMILY__INIT;
    family.metrics = &metric;
    family.n_metrics = 1;
    message_append(&writer->metrics, &family.base);
}

static void add_value(struct writer *writer, enum series_type type, double value)
{
    Wire__Number number = WIRE__NUMBER__INIT;
    number.value = value;
    Wire__Metric metric = WIRE__METRIC__INIT;
    *(type == SERIES_COUNTER ? &metric.counter : &metric.gauge) = &number;
    add_metric(writer, &metric);
}

static void write_number(struct writer *writer, const struct snapshot_series *series)
{
    add_value(writer, series->metric->type, series_number(series));
}

static void write_max(struct writer *writer, const struct snapshot_series *series)
{
    if (series->distribution.count > 0)
        add_value(writer, SERIES_GAUGE, exported_value(series->metric, series->distribution.max));
}

static void write_gauge_histogram(struct writer *writer, const struct snapshot_series *series)
{
    const struct snapshot_metric *metric = series->metric;
    for (size_t i = 0; i <= metric->bound_count; i++) {
        struct phrase above = phrase("%" PRIu64, i ? metric->bounds[i - 1] : 0);
        struct phrase up_to =
            i < metric->bound_count ? phrase("%" PRIu64, metric->bounds[i]) : phrase("+Inf");
        add_label(writer, "gt", above.text);
        add_label(writer, "le", up_to.text);
        add_value(writer, SERIES_GAUGE, (double)series->counts[i]);
        writer->labels.count -= 2;
    }
}

static void write_distribution(struct writer *writer, const struct snapshot_series *series)
{
    const struct distribution *distribution = &series->distribution;
    /* Native buckets are signed, and Prometheus refuses a whole page for one that overflows. */
    if (distribution_count_up_to(distribution, UINT64_MAX) > INT64_MAX)
        return;
    Wire__Bucket buckets[BOUND_LIMIT];
    Wire__Bucket *bucket_list[BOUND_LIMIT];
    Wire__Histogram histogram = WIRE__HISTOGRAM__INIT;
    histogram.count = distribution->count;
    histogram.sum = distribution_sum(distribution, distribution->sum) /
                    (series->metric->type == SERIES_TIMER ? 1e9 : 1);
    histogram.classic = bucket_list;
    struct edges edges = exposition_edges(writer->options, series->metric);
    uint64_t count = 0;
    for (size_t i = 0, at = 0; i < edges.count; i++) {
        for (;
             at < distribution->bucket_count && distribution->buckets[at].upper <= edges.values[i];
             at++)
            count += distribution->buckets[at].count;
        double bound = exported_value(series->metric, edges.values[i]);
        if (i + 1 < edges.count && bound == exported_value(series->metric, edges.values[i + 1]))
            continue;
        wire__bucket__init(&buckets[i]);
        buckets[i].bound = bound;
        buckets[i].count_up_to = count;
        bucket_list[histogram.n_classic++] = &buckets[i];
    }
    SCOPED(native) native = {0};
    native_fill(&native, series, &histogram);
    Wire__Metric metric = WIRE__METRIC__INIT;
    metric.histogram = &histogram;
    add_metric(writer, &metric);
}

static void write_family(struct writer *writer, const struct group *group, Wire__Family family,
                         void (*write)(struct writer *, const struct snapshot_series *),
                         struct buffer *out)
{
    buffer_truncate(&writer->metrics, 0);
    for (const struct group_member *member = group->first; member; member = member->next) {
        const struct snapshot_metric *metric = member->series->metric;
        struct phrase pid = phrase("%" PRId64, member->process->pid);
        writer->labels.count = 0;
        if (writer->options->program_label)
            add_label(writer, exporters_label(metric, "program"), member->process->program);
        if (writer->options->pid_label && member->process->pid)
            add_label(writer, exporters_label(metric, "pid"), pid.text);
        for (size_t i = 0; i < metric->label_count; i++)
            add_label(writer, metric->label_names[i], series_label(member->series, i));
        write(writer, member->series);
    }
    if (writer->metrics.length == 0)
        return;
    size_t length = wire__family__get_packed_size(&family) + writer->metrics.length;
    for (; length >= 0x80; length >>= 7)
        buffer_append_char(out, (char)(length | 0x80));
    buffer_append_char(out, (char)length);
    message_append(out, &family.base);
    buffer_append(out, writer->metrics.data, writer->metrics.length);
}

static void write_group(struct writer *writer, const struct group *group, struct buffer *out)
{
    const struct snapshot_metric *metric = group->metric;
    struct exported_names exported;
    exported_names_make(&exported, metric);
    Wire__Family family = WIRE__FAMILY__INIT;
    family.name = exported.names[0];
    family.help = (char *)(*metric->help ? metric->help : metric->name);
    family.has_type = true;
    family.type = metric_is_distribution(metric) ? WIRE__FAMILY__TYPE__HISTOGRAM
                  : metric_is_level(metric)      ? WIRE__FAMILY__TYPE__GAUGE
                                                 : WIRE__FAMILY__TYPE__COUNTER;
    write_family(writer, group, family,
                 metric_is_distribution(metric)           ? write_distribution
                 : metric->type == SERIES_GAUGE_HISTOGRAM ? write_gauge_histogram
                                                          : write_number,
                 out);
    if (metric->type != SERIES_TIMER)
        return;
    OWNED char *help = format_text("Maximum: %s", family.help);
    family.name = exported.names[exported.count - 1];
    family.help = help;
    family.type = WIRE__FAMILY__TYPE__GAUGE;
    write_family(writer, group, family, write_max, out);
}

size_t families_write(const struct snapshot *snapshot, const struct exposition_options *options,
                      struct buffer *out)
{
    struct writer writer = {.options = options};
    SCOPED(groups) groups = {0};
    if (!groups_make(&groups, snapshot))
        out_of_memory();
    VECTOR_EACH (group, &groups.list)
        write_group(&writer, group, out);
    vector_free(&writer.labels);
    vector_free(&writer.label_list);
    buffer_free(&writer.metrics);
    if (out->failed)
        out_of_memory();
    return groups.left_out;
}

Wire__Family *families_next(const struct buffer *page, size_t *at)
{
    if (*at == page->length)
        return NULL;
    const uint8_t *bytes = (const uint8_t *)page->data;
    size_t length = 0;
    for (unsigned shift = 0, more = 1; more; shift += 7) {
        length |= (size_t)(bytes[*at] & 0x7f) << shift;
        more = bytes[(*at)++] & 0x80;
    }
    *at += length;
    return must_have(wire__family__unpack(NULL, length, bytes + *at - length));
}
