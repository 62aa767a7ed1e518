/* A program's libtare instruments as a trial's values. */
#include "values/instruments.h"

#include <math.h>

#include "base/words.h"
#include "live/source.h"
#include "util/units.h"
#include "values/device_gaps.h"
#include "values/heap_values.h"
#include "values/stage_values.h"

void instruments_collect_in(const char *heap_library, const char *folder,
                            struct text_pairs *environment)
{
    if (heap_library)
        heap_preload(heap_library, environment);
    text_pairs_set(environment, "TARE_RESET_PEAK", folder);
    text_pairs_set(environment, "TARE_DIR", folder);
    text_pairs_set(environment, "TARE_KEEP", "1");
    text_pairs_set(environment, "TARE_OFF", NULL);
    text_pairs_set(environment, "TARE_GROUP", NULL);
}

void instruments_read(const char *folder, struct snapshot *snapshot, char **unread)
{
    SCOPED(text_list) skipped = {0};
    struct error error;
    if (!snapshot_read_folder(folder, snapshot, &skipped, &error))
        text_list_add(&skipped, error.message);
    if (skipped.count && !*unread)
        *unread = copy_text(skipped.items[0]);
}

/* Two sides that are both pinned at the limit must not pass as equal. */
static void mark_saturated(const struct value_sink *sink, uint32_t metric)
{
    record_mark_absent(sink->record, sink->record->metrics.items[metric].name,
                       "its total is saturated; was a negative number added?");
}

static void add_number(const struct value_sink *sink, const char *name,
                       const struct snapshot_series *series)
{
    const struct snapshot_metric *kind = series->metric;
    uint32_t metric = sink_program_metric(
        sink, name, kind->type == SERIES_COUNTER ? SOURCE_COUNTER : SOURCE_GAUGE);
    if (series_is_saturated(series))
        mark_saturated(sink, metric);
    else if (kind->number == NUMBER_UNSIGNED)
        trial_set_unsigned(sink->trial, metric, series->value.as_unsigned);
    else if (kind->number == NUMBER_SIGNED)
        trial_set_signed(sink->trial, metric, series->value.as_signed);
    else
        trial_set_real(sink->trial, metric, series->value.as_double);
}

struct distribution_sink {
    const struct value_sink *sink;
    const char *name;
    bool is_timer;
    bool is_real;
};

/* A timer's figures are seconds and better lower, whatever it is called. */
static uint32_t part_metric(const struct distribution_sink *to, const char *suffix)
{
    OWNED char *name = format_text("%s%s", to->name, suffix);
    uint32_t index =
        sink_program_metric(to->sink, name, to->is_timer ? SOURCE_TIMER : SOURCE_HISTOGRAM);
    struct metric *metric = &to->sink->record->metrics.items[index];
    if (to->is_timer && !text_equals(suffix, ".count")) {
        replace_text(&metric->unit, unit_name(UNIT_SECONDS));
        metric->better = BETTER_LOWER;
    }
    return index;
}

/* Marks the part absent instead unless it is `known`. */
static void add_part(const struct distribution_sink *to, const char *suffix, bool known,
                     uint64_t amount)
{
    struct record *record = to->sink->record;
    uint32_t metric = part_metric(to, suffix);
    if (!known)
        record_mark_absent(record, record->metrics.items[metric].name, "it had no samples");
    else if (to->is_real)
        trial_set_real(to->sink->trial, metric, double_from_ordered(amount));
    else if (to->is_timer)
        trial_set_real(to->sink->trial, metric, (double)amount / 1e9);
    else
        trial_set_unsigned(to->sink->trial, metric, amount);
}

static void add_distribution(const struct distribution_sink *to, const struct distribution *values)
{
    static const char *const quantile_suffixes[USUAL_QUANTILES] = {".p50", ".p90", ".p99"};
    trial_set_unsigned(to->sink->trial, part_metric(to, ".count"), values->count);
    double sum = distribution_sum(values, values->sum);
    if (isnan(sum)) {
        mark_saturated(to->sink, part_metric(to, ".sum"));
        mark_saturated(to->sink, part_metric(to, ".mean"));
    } else {
        double mean = sum / (double)values->count / (to->is_timer ? 1e9 : 1);
        add_part(to, ".sum", true, values->real ? ordered_from_double(sum) : values->sum);
        if (values->count)
            trial_set_real(to->sink->trial, part_metric(to, ".mean"), mean);
        else
            add_part(to, ".mean", false, 0);
    }
    add_part(to, ".max", values->count > 0, values->max);
    for (size_t i = 0; i < USUAL_QUANTILES; i++) {
        uint64_t amount = 0;
        bool known = distribution_quantile(values, usual_quantiles[i], &amount);
        add_part(to, quantile_suffixes[i], known, amount);
    }
}

/* A gauge histogram is a picture of one instant, and has no figure to compare. */
static void add_series(const struct value_sink *sink, const struct snapshot_series *series,
                       const struct name_table *withheld)
{
    SCOPED(buffer) name = {0};
    series_append_name(series, &name);
    enum series_type type = series->metric->type;
    if (metric_is_distribution(series->metric))
        add_distribution(&(struct distribution_sink){sink, buffer_text(&name), type == SERIES_TIMER,
                                                     series->distribution.real},
                         &series->distribution);
    else if (name_table_find(withheld, buffer_text(&name), name.length) != NAME_NOT_FOUND)
        record_warn(sink->record, "%s is left out: some device operations were not timed",
                    buffer_text(&name));
    else if (type != SERIES_GAUGE_HISTOGRAM)
        add_number(sink, buffer_text(&name), series);
}

void instruments_add(const struct value_sink *sink, const struct snapshot *snapshot,
                     bool has_unread)
{
    const char *incomplete = NULL;
    for (size_t i = 0; i < snapshot->process_count; i++)
        if (snapshot->processes[i].incomplete)
            record_warn(sink->record, "some instruments of %s are missing: %s",
                        snapshot->processes[i].program,
                        incomplete = snapshot->processes[i].incomplete);
    struct snapshot_process merged = {0};
    size_t conflicts = 0;
    if (!snapshot_merge(snapshot, MERGE_EVERYTHING, &merged, &conflicts))
        out_of_memory();
    if (conflicts)
        record_warn(sink->record, "processes of one trial use one name for different kinds of "
                                  "instrument, and only the first is kept; rename one");
    process_sort(&merged);
    SCOPED(name_table) withheld = {0};
    device_gaps_withhold(sink, &merged, &withheld);
    struct trial unkept = {0};
    struct value_sink aside = {sink->record, &unkept, sink->prefix};
    const struct value_sink *to = incomplete || has_unread ? &aside : sink;
    for (size_t i = 0; i < merged.series_count; i++)
        if (!series_repeats_values(&merged.series[i], snapshot))
            add_series(to, &merged.series[i], &withheld);
    stage_values_restore(sink, snapshot);
    stage_values_add(to, &merged);
    /* Any sum may lack a part, which would pass for the whole. */
    OWNED char *reason = format_text("a process's segment is incomplete: %s",
                                     incomplete ? incomplete : "it could not be read");
    VECTOR_EACH (value, &unkept.values)
        record_mark_absent(sink->record, sink->record->metrics.items[value->metric].name, reason);
    vector_free(&unkept.values);
    text_pairs_free(&unkept.notes);
    process_free(&merged);
}
