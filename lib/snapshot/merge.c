/* The sum of several processes, and the difference of two readings of one. */
#include <math.h>
#include <string.h>

#include "base/words.h"
#include "snapshot/index.h"
#include "snapshot/probe.h"

bool metrics_agree(const struct snapshot_metric *a, const struct snapshot_metric *b)
{
    return a->type == b->type && a->number == b->number && a->merge == b->merge &&
           a->exact_name == b->exact_name && a->bound_count == b->bound_count &&
           (a->bound_count == 0 ||
            memcmp(a->bounds, b->bounds, a->bound_count * sizeof *a->bounds) == 0);
}

static bool is_below(enum number_type number, union number_value a, union number_value b)
{
    if (number == NUMBER_DOUBLE)
        return a.as_double < b.as_double;
    return number == NUMBER_SIGNED ? a.as_signed < b.as_signed : a.as_unsigned < b.as_unsigned;
}

static void combine_numbers(const struct snapshot_metric *metric, union number_value *into,
                            union number_value from)
{
    if (metric->merge != MERGE_SUM) {
        bool replaces = metric->merge == MERGE_MAX ? is_below(metric->number, *into, from)
                                                   : is_below(metric->number, from, *into);
        if (replaces || (metric->number == NUMBER_DOUBLE && isnan(into->as_double)))
            *into = from;
    } else if (metric->number == NUMBER_DOUBLE) {
        into->as_double += from.as_double;
    } else if (metric->number == NUMBER_SIGNED) {
        into->as_signed = saturating_add_signed(into->as_signed, from.as_signed);
    } else {
        into->as_unsigned = saturating_add(into->as_unsigned, from.as_unsigned);
    }
}

static bool combine(struct snapshot_series *into, const struct snapshot_series *from)
{
    if (metric_is_distribution(into->metric))
        return distribution_add(&into->distribution, &from->distribution);
    if (into->metric->type == SERIES_GAUGE_HISTOGRAM)
        for (size_t i = 0; i <= into->metric->bound_count; i++)
            into->counts[i] = saturating_add(into->counts[i], from->counts[i]);
    else
        combine_numbers(into->metric, &into->value, from->value);
    return true;
}

static bool copy_series(struct snapshot_process *into, const struct snapshot_metric *metric,
                        const struct snapshot_series *from)
{
    const char *labels = process_copy(into, from->labels, from->labels_size);
    struct snapshot_series *copy =
        labels ? process_add_packed(into, metric, labels, from->labels_size) : NULL;
    if (!copy)
        return false;
    copy->serial = from->serial;
    if (metric->type == SERIES_COUNTER || metric->type == SERIES_GAUGE) {
        copy->value = from->value;
        return true;
    }
    if (!combine(copy, from))
        return false;
    if (!metric_is_distribution(metric) || !from->distribution.stated_quantiles)
        return true;
    copy->distribution.stated_quantiles =
        process_copy(into, from->distribution.stated_quantiles, USUAL_QUANTILES * sizeof(uint64_t));
    return copy->distribution.stated_quantiles != NULL;
}

/* Processes of one program mostly make their series in one order, so the place after the
   last match is tried before the index. */
static struct snapshot_series *find_from(struct snapshot_process *into,
                                         const struct snapshot_metric *metric,
                                         const struct snapshot_series *like, size_t *next)
{
    struct snapshot_series *found = *next < into->series_count ? &into->series[*next] : NULL;
    if (!found || found->metric != metric || found->labels_size != like->labels_size ||
        memcmp(found->labels, like->labels, like->labels_size) != 0)
        found = process_find(into, like);
    if (found)
        *next = (size_t)(found - into->series) + 1;
    return found;
}

/* `metric` is what process_adopt_metric gave. With no `next` the series is known to be new. */
static bool merge_under(struct snapshot_process *into, const struct snapshot_metric *metric,
                        const struct snapshot_series *from, size_t *next, size_t *conflicts)
{
    if (!metric) {
        if (conflicts)
            ++*conflicts;
        return true;
    }
    struct snapshot_series *found = next ? find_from(into, metric, from, next) : NULL;
    if (!found)
        return copy_series(into, metric, from);
    found->serial = 0;
    return combine(found, from);
}

bool process_merge_series(struct snapshot_process *into, const struct snapshot_series *from,
                          size_t *conflicts)
{
    const struct snapshot_metric *metric;
    return process_adopt_metric(into, from->metric, &metric) &&
           merge_under(into, metric, from, &(size_t){0}, conflicts);
}

bool process_count_saturated(struct snapshot_process *process)
{
    static const char *const label = "family";
    static const struct snapshot_metric wanted = {
        .name = SATURATED_METRIC,
        .help = "Series whose total has hit its limit, as after adding a negative number.",
        .type = SERIES_GAUGE,
        .derived = true,
        .label_count = 1,
        .label_names = &label,
    };
    for (size_t i = 0, count = process->series_count; i < count; i++) {
        if (!series_is_saturated(&process->series[i]))
            continue;
        const char *name = process->series[i].metric->name;
        struct snapshot_series one = {&wanted, name, (uint32_t)strlen(name) + 1, .value = {1}};
        if (!process_merge_series(process, &one, NULL))
            return false;
    }
    return true;
}

static bool copy_optional(struct snapshot_process *into, const char **field, const char *text)
{
    if (!text || *field)
        return true;
    *field = process_copy_text(into, text);
    return *field != NULL;
}

static bool merge_identity(struct snapshot_process *into, const struct snapshot_process *from)
{
    if (!from->program)
        return true;
    if (into->program) {
        into->pid = 0;
        into->id[0] = '\0';
        into->path = NULL;
    } else {
        into->pid = from->pid;
        memcpy(into->id, from->id, sizeof into->id);
        into->pid_namespace = from->pid_namespace;
        into->clock_lead_ns = from->clock_lead_ns;
        if (!copy_optional(into, &into->program, from->program) ||
            !copy_optional(into, &into->path, from->path))
            return false;
    }
    into->alive |= from->alive;
    if (!into->started_unix_ns ||
        (from->started_unix_ns && from->started_unix_ns < into->started_unix_ns))
        into->started_unix_ns = from->started_unix_ns;
    if (from->read_at_ns > into->read_at_ns)
        into->read_at_ns = from->read_at_ns;
    return copy_optional(into, &into->incomplete, from->incomplete);
}

bool process_merge(struct snapshot_process *into, const struct snapshot_process *from,
                   unsigned flags, size_t *conflicts)
{
    if (!merge_identity(into, from))
        return false;
    bool is_copy = into->series_count == 0;
    size_t next = 0;
    const struct snapshot_metric *last_seen = NULL;
    const struct snapshot_metric *adopted = NULL;
    for (size_t i = 0; i < from->series_count; i++) {
        const struct snapshot_series *series = &from->series[i];
        if (flags & MERGE_WITHOUT_LEVELS && metric_is_level(series->metric))
            continue;
        if (series->metric != last_seen && !process_adopt_metric(into, series->metric, &adopted))
            return false;
        last_seen = series->metric;
        if (!merge_under(into, adopted, series, is_copy ? NULL : &next, conflicts))
            return false;
    }
    for (size_t i = 0; !(flags & MERGE_WITHOUT_SECTIONS) && probe_types[i]; i++)
        if (from->sections[i] && probe_types[i]->merge &&
            !probe_types[i]->merge(into, &into->sections[i], from->sections[i]))
            return false;
    return true;
}

bool snapshot_merge(const struct snapshot *snapshot, unsigned flags, struct snapshot_process *into,
                    size_t *conflicts)
{
    for (size_t i = 0; i < snapshot->process_count; i++)
        if (!process_merge(into, &snapshot->processes[i], flags, conflicts))
            return false;
    return true;
}

/* A total that has fallen was started again, and so counts whole. */
static void subtract_series(struct snapshot_series *later, const struct snapshot_series *earlier)
{
    if (metric_is_distribution(later->metric)) {
        if (later->distribution.count >= earlier->distribution.count)
            distribution_subtract(&later->distribution, &earlier->distribution);
    } else if (!is_below(later->metric->number, later->value, earlier->value)) {
        if (later->metric->number == NUMBER_DOUBLE)
            later->value.as_double -= earlier->value.as_double;
        else
            later->value.as_unsigned -= earlier->value.as_unsigned;
    }
}

bool process_subtract(struct snapshot_process *later, struct snapshot_process *earlier)
{
    for (size_t i = 0; i < later->series_count; i++) {
        struct snapshot_series *series = &later->series[i];
        if (metric_is_level(series->metric))
            continue;
        const struct snapshot_series *before = process_find(earlier, series);
        if (before && metrics_agree(series->metric, before->metric) &&
            (!series->serial || !before->serial || series->serial == before->serial))
            subtract_series(series, before);
    }
    for (size_t i = 0; probe_types[i]; i++)
        if (later->sections[i] && earlier->sections[i] && probe_types[i]->subtract)
            probe_types[i]->subtract(later->sections[i], earlier->sections[i]);
    /* What the earlier reading lacked would be counted as new. */
    return copy_optional(later, &later->incomplete, earlier->incomplete);
}

bool snapshot_subtract(struct snapshot *later, struct snapshot *earlier)
{
    for (size_t i = 0; i < later->process_count; i++) {
        struct snapshot_process *before = snapshot_find(earlier, later->processes[i].id);
        if (before && !process_subtract(&later->processes[i], before))
            return false;
    }
    return true;
}
