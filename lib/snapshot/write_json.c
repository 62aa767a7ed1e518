/* A snapshot as JSON, one series to a line. docs/segment.md lists the keys. */
#include <math.h>

#include "base/words.h"
#include "snapshot/probe.h"
#include "snapshot/write.h"

static void write_real(struct json_writer *json, const char *key, double real)
{
    if (isfinite(real))
        json_write_double(json, key, real);
    else
        json_write_string(json, key, isnan(real) ? "NaN" : real > 0 ? "+Inf" : "-Inf");
}

static void write_number(struct json_writer *json, const struct snapshot_series *series)
{
    if (series->metric->number == NUMBER_UNSIGNED)
        json_write_u64(json, "value", series->value.as_unsigned);
    else if (series->metric->number == NUMBER_SIGNED)
        json_write_i64(json, "value", series->value.as_signed);
    else
        write_real(json, "value", series->value.as_double);
}

static void write_value(struct json_writer *json, const char *key, bool real, const uint64_t *value)
{
    if (!value)
        json_write_null(json, key);
    else if (real)
        write_real(json, key, double_from_ordered(*value));
    else
        json_write_u64(json, key, *value);
}

static void write_sum(struct json_writer *json, const char *key, bool real, uint64_t sum)
{
    if (real)
        write_real(json, key, double_from_word(sum));
    else
        json_write_u64(json, key, sum);
}

static void write_values(struct json_writer *json, const char *key, bool real,
                         const uint64_t *values, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        write_value(json, NULL, real, &values[i]);
    json_end_array(json);
}

static void write_distribution(struct json_writer *json, const struct snapshot_series *series)
{
    const struct distribution *distribution = &series->distribution;
    const struct distribution_keys *keys = distribution_keys(series->metric->type);
    bool real = distribution->real;
    json_write_u64(json, keys->count, distribution->count);
    write_sum(json, keys->sum, real, distribution->sum);
    write_value(json, keys->max, real, distribution->count > 0 ? &distribution->max : NULL);
    for (size_t i = 0; i < USUAL_QUANTILES; i++) {
        uint64_t value;
        bool known = distribution_quantile(distribution, usual_quantiles[i], &value);
        write_value(json, keys->quantiles[i], real, known ? &value : NULL);
    }
    if (series->metric->bound_count > 0)
        write_values(json, "bounds", real, series->metric->bounds, series->metric->bound_count);
    if (!distribution_has_buckets(distribution))
        return;
    json_begin_array(json, "buckets");
    for (size_t i = 0; i < distribution->bucket_count; i++) {
        const struct bucket *bucket = &distribution->buckets[i];
        json_begin_array(json, NULL);
        write_value(json, NULL, real, &bucket->upper);
        json_write_u64(json, NULL, bucket->count);
        write_sum(json, NULL, real, bucket->sum);
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_series(struct json_writer *json, const struct snapshot_series *series)
{
    const struct snapshot_metric *metric = series->metric;
    json_begin_object(json, NULL);
    json_write_string(json, "name", metric->name);
    json_write_string(json, "type", series_type_name(metric->type));
    json_begin_object(json, "labels");
    for (size_t i = 0; i < metric->label_count; i++)
        json_write_string(json, metric->label_names[i], series_label(series, i));
    json_end_object(json);
    if (metric_is_distribution(metric)) {
        write_distribution(json, series);
    } else if (metric->type == SERIES_GAUGE_HISTOGRAM) {
        write_values(json, "bounds", false, metric->bounds, metric->bound_count);
        write_values(json, "counts", false, series->counts, metric->bound_count + 1);
    } else {
        write_number(json, series);
    }
    if (metric->number != (metric->type == SERIES_GAUGE ? NUMBER_SIGNED : NUMBER_UNSIGNED))
        json_write_string(json, "number", number_type_names[metric->number]);
    if (metric->merge != MERGE_SUM)
        json_write_string(json, "merge", gauge_merge_names[metric->merge]);
    if (series_is_saturated(series))
        json_write_bool(json, "saturated", true);
    if (metric->exact_name)
        json_write_bool(json, "exact_name", true);
    if (metric->in_flight)
        json_write_bool(json, "in_flight", true);
    if (metric->derived)
        json_write_bool(json, "derived", true);
    if (*metric->help)
        json_write_string(json, "help", metric->help);
    if (series->serial)
        json_write_u64(json, "serial", series->serial);
    json_end_object(json);
}

static void write_process(struct json_writer *json, const struct snapshot_process *process)
{
    json_begin_object(json, NULL);
    json_write_i64(json, "pid", process->pid);
    json_write_string(json, "program", process->program ? process->program : "");
    json_write_bool(json, "alive", process->alive);
    if (process->end != END_UNKNOWN)
        json_write_string(json, "ended_by", process_end_names[process->end]);
    if (*process->id)
        json_write_string(json, "id", process->id);
    if (process->pid_namespace)
        json_write_u64(json, "pid_namespace", process->pid_namespace);
    if (process->started_unix_ns)
        json_write_u64(json, "started_unix_ns", process->started_unix_ns);
    json_write_optional_string(json, "incomplete", process->incomplete);
    json_begin_array(json, "series");
    for (size_t i = 0; i < process->series_count; i++)
        if (strcmp(process->series[i].metric->name, SATURATED_METRIC) != 0 ||
            !process->series[i].metric->derived)
            write_series(json, &process->series[i]);
    json_end_array(json);
    for (size_t i = 0; probe_types[i]; i++) {
        if (process->sections[i] && probe_types[i]->shape)
            member_write(json, probe_types[i]->shape, process->sections[i]);
        else if (process->sections[i] && probe_types[i]->write_json)
            probe_types[i]->write_json(process->sections[i], json);
    }
    json_end_object(json);
}

const struct distribution_keys *distribution_keys(enum series_type type)
{
    static const struct distribution_keys histogram = {
        "count", "sum", "max", {"p50", "p90", "p99"}};
    static const struct distribution_keys timer = {
        "samples", "total_ns", "max_ns", {"p50_ns", "p90_ns", "p99_ns"}};
    return type == SERIES_TIMER ? &timer : &histogram;
}

void snapshot_write_json(const struct snapshot *snapshot, struct buffer *out)
{
    struct json_writer json = {.out = out, .expand_depth = 4};
    json_begin_object(&json, NULL);
    json_write_string(&json, "format", "tare-snapshot");
    json_write_u64(&json, "format_version", SNAPSHOT_FORMAT_VERSION);
    json_begin_array(&json, "processes");
    for (size_t i = 0; i < snapshot->process_count; i++)
        write_process(&json, &snapshot->processes[i]);
    json_end_array(&json);
    json_end_object(&json);
}
