/* The snapshot calls of the public interface. */
#include "instruments/own_snapshot.h"

#include <errno.h>
#include <tare/snapshot.h>

#include "instruments/library.h"
#include "instruments/registry.h"
#include "os/files.h"
#include "snapshot/reader.h"
#include "snapshot/write.h"

static_assert(COUNT_OF(((tare_series *)0)->label_names) == LABEL_LIMIT, "every label fits");

/* A key of 0 reads everything. */
static bool read_own(uint64_t key, struct snapshot_process *process)
{
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    bool open = registry_open();
    library_unlock();
    if (!open)
        return library_fail(OUT_OF_MEMORY);
    process->alive = true;
    struct segment_view view = segment_own_view();
    struct segment_reader reader = {.view = &view, .process = process};
    enum read_result result = key ? reader_read_one(&reader, key) : reader_read_all(&reader);
    reader_free(&reader);
    if (result == READ_DONE)
        return true;
    process_free(process);
    return library_fail_as(TARE_ERROR_SEGMENT, "%s",
                           result == READ_OUT_OF_MEMORY ? OUT_OF_MEMORY
                                                        : "the segment has been overwritten");
}

bool own_process_read(struct snapshot_process *process)
{
    return read_own(0, process);
}

bool own_series_read(uint64_t key, struct snapshot_process *process)
{
    if (entry_of(key) && !read_own(key, process))
        return false;
    /* By now the slot may belong to another series. */
    if (!entry_of(key))
        process_free(process);
    return true;
}

tare_snapshot *snapshot_make(bool (*read)(struct snapshot_process *process, const void *what),
                             const void *what)
{
    own_allocations_begin();
    tare_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot) {
        library_fail(OUT_OF_MEMORY);
    } else if (!read(&snapshot->process, what)) {
        process_free(&snapshot->process);
        free(snapshot);
        snapshot = NULL;
    }
    own_allocations_end();
    return snapshot;
}

static bool read_everything(struct snapshot_process *process, const void *unused)
{
    (void)unused;
    return own_process_read(process);
}

tare_snapshot *tare_snapshot_take(void)
{
    return snapshot_make(read_everything, NULL);
}

void tare_snapshot_free(tare_snapshot *snapshot)
{
    if (!snapshot)
        return;
    own_allocations_begin();
    process_free(&snapshot->process);
    buffer_free(&snapshot->text);
    free(snapshot);
    own_allocations_end();
}

static bool render(tare_snapshot *snapshot, tare_format format, struct buffer *out)
{
    if ((unsigned)format > TARE_FORMAT_OPENMETRICS_NATIVE)
        return library_fail("%d is not a tare_format", (int)format);
    struct snapshot one = {.processes = &snapshot->process, .process_count = 1};
    struct exposition_options options = {
        .openmetrics = format != TARE_FORMAT_PROMETHEUS,
        .native_gauge_histograms = format == TARE_FORMAT_OPENMETRICS_NATIVE,
    };
    own_allocations_begin();
    buffer_free(out);
    if (format == TARE_FORMAT_JSON)
        snapshot_write_json(&one, out);
    else
        snapshot_write_prometheus(&one, &options, out);
    own_allocations_end();
    return true;
}

const char *tare_snapshot_text(tare_snapshot *snapshot, tare_format format, size_t *length)
{
    bool done = snapshot && render(snapshot, format, &snapshot->text) &&
                (!snapshot->text.failed || library_fail(OUT_OF_MEMORY));
    if (length)
        *length = done ? snapshot->text.length : 0;
    return done ? buffer_text(&snapshot->text) : NULL;
}

/* The stream's own buffer is the program's allocation, so the write is not bracketed. */
bool own_text_write(struct buffer *text, FILE *stream, const char *what)
{
    char reason[80];
    bool done = !text->failed || library_fail(OUT_OF_MEMORY);
    if (done &&
        (fwrite(buffer_text(text), 1, text->length, stream) != text->length || fflush(stream) != 0))
        done = library_fail_as(TARE_ERROR_SYSTEM, "can't write the %s: %s", what,
                               errno_text(errno, reason, sizeof reason));
    own_allocations_begin();
    buffer_free(text);
    own_allocations_end();
    return done;
}

bool tare_snapshot_write(tare_snapshot *snapshot, tare_format format, FILE *stream)
{
    if (!stream)
        return library_fail("tare_snapshot_write needs a stream");
    struct buffer text = {0};
    return snapshot && render(snapshot, format, &text) && own_text_write(&text, stream, "snapshot");
}

static const struct snapshot_series *series_at(const tare_snapshot *snapshot, size_t position)
{
    if (!snapshot || position >= snapshot->process.series_count)
        return NULL;
    return &snapshot->process.series[position];
}

static tare_kind public_kind(const struct snapshot_metric *metric)
{
    bool is_double = metric->number == NUMBER_DOUBLE;
    switch (metric->type) {
    case SERIES_COUNTER:
        return is_double ? TARE_KIND_DOUBLE_COUNTER : TARE_KIND_COUNTER;
    case SERIES_GAUGE:
        if (is_double)
            return TARE_KIND_DOUBLE_GAUGE;
        return metric->number == NUMBER_SIGNED ? TARE_KIND_GAUGE : TARE_KIND_UNSIGNED_GAUGE;
    case SERIES_HISTOGRAM:
        return is_double ? TARE_KIND_DOUBLE_HISTOGRAM : TARE_KIND_HISTOGRAM;
    case SERIES_TIMER:
        return TARE_KIND_TIMER;
    default:
        return metric->in_flight ? TARE_KIND_IN_FLIGHT : TARE_KIND_GAUGE_HISTOGRAM;
    }
}

bool tare_snapshot_series(const tare_snapshot *snapshot, size_t position, tare_series *series)
{
    const struct snapshot_series *found = series_at(snapshot, position);
    if (!found)
        return false;
    const struct snapshot_metric *metric = found->metric;
    *series = (tare_series){.name = metric->name,
                            .help = metric->help,
                            .kind = public_kind(metric),
                            .label_count = metric->label_count};
    for (size_t i = 0; i < metric->label_count; i++) {
        series->label_names[i] = metric->label_names[i];
        series->label_values[i] = series_label(found, i);
    }
    if (metric_is_distribution(metric)) {
        series->count = found->distribution.count;
        if (found->distribution.real) {
            series->as_double = double_from_word(found->distribution.sum);
        } else {
            series->sum = found->distribution.sum;
            series->max = found->distribution.max;
        }
        series->bucket_count = found->distribution.bucket_count;
    } else if (metric->type == SERIES_GAUGE_HISTOGRAM) {
        series->bucket_count = metric->bound_count + 1;
        for (size_t i = 0; i < series->bucket_count; i++)
            series->count = saturating_add(series->count, found->counts[i]);
    } else {
        series->as_unsigned = metric->number == NUMBER_UNSIGNED ? found->value.as_unsigned : 0;
        series->as_signed = metric->number == NUMBER_SIGNED ? found->value.as_signed : 0;
        series->as_double = series_number(found);
    }
    return true;
}

bool tare_snapshot_bucket(const tare_snapshot *snapshot, size_t position, size_t bucket,
                          uint64_t *upper, uint64_t *count)
{
    const struct snapshot_series *series = series_at(snapshot, position);
    if (!series)
        return false;
    const struct snapshot_metric *metric = series->metric;
    if (metric_is_distribution(metric) && !series->distribution.real &&
        bucket < series->distribution.bucket_count) {
        *upper = series->distribution.buckets[bucket].upper;
        *count = series->distribution.buckets[bucket].count;
        return true;
    }
    if (metric->type != SERIES_GAUGE_HISTOGRAM || bucket > metric->bound_count)
        return false;
    *upper = bucket < metric->bound_count ? metric->bounds[bucket] : UINT64_MAX;
    *count = series->counts[bucket];
    return true;
}

bool tare_snapshot_quantile(const tare_snapshot *snapshot, size_t position, double fraction,
                            uint64_t *value)
{
    const struct snapshot_series *series = series_at(snapshot, position);
    return series && metric_is_distribution(series->metric) && !series->distribution.real &&
           distribution_quantile(&series->distribution, fraction, value);
}

static const struct distribution *real_at(const tare_snapshot *snapshot, size_t position)
{
    const struct snapshot_series *series = series_at(snapshot, position);
    return series && metric_is_real_histogram(series->metric) ? &series->distribution : NULL;
}

bool tare_snapshot_double_bucket(const tare_snapshot *snapshot, size_t position, size_t bucket,
                                 double *upper, uint64_t *count)
{
    const struct distribution *distribution = real_at(snapshot, position);
    if (!distribution || bucket >= distribution->bucket_count)
        return false;
    *upper = double_from_ordered(distribution->buckets[bucket].upper);
    *count = distribution->buckets[bucket].count;
    return true;
}

bool tare_snapshot_double_quantile(const tare_snapshot *snapshot, size_t position, double fraction,
                                   double *value)
{
    const struct distribution *distribution = real_at(snapshot, position);
    uint64_t word;
    if (!distribution || !distribution_quantile(distribution, fraction, &word))
        return false;
    *value = double_from_ordered(word);
    return true;
}
