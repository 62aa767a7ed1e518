/* What a stage's figures are called, how they are derived, and how runs combine. */
#include <math.h>

#include "base/number.h"
#include "base/utf8.h"
#include "probes/stage/stage_section.h"

const struct stage_figure_type stage_figure_types[STAGE_FIGURE_COUNT] = {
    [STAGE_RUNS] = {"runs", UNIT_COUNT, STAGE_REPORTED},
    [STAGE_WALL] = {"wall_seconds", UNIT_SECONDS, STAGE_ADDS},
    [STAGE_CPU] = {"cpu_seconds", UNIT_SECONDS, STAGE_ADDS},
    [STAGE_USER] = {"user_seconds", UNIT_SECONDS, STAGE_ADDS},
    [STAGE_SYS] = {"sys_seconds", UNIT_SECONDS, STAGE_ADDS},
    [STAGE_PEAK_RSS] = {"peak_rss_bytes", UNIT_BYTES, STAGE_PEAKS},
    [STAGE_RSS] = {"rss_bytes", UNIT_BYTES, STAGE_PEAKS},
    [STAGE_RSS_ANON] = {"rss_anon_bytes", UNIT_BYTES, STAGE_PEAKS},
    [STAGE_RSS_FILE] = {"rss_file_bytes", UNIT_BYTES, STAGE_PEAKS},
    [STAGE_RSS_SHMEM] = {"rss_shmem_bytes", UNIT_BYTES, STAGE_PEAKS},
    [STAGE_PEAK_HEAP] = {"peak_heap_bytes", UNIT_BYTES, STAGE_PEAKS},
    [STAGE_HELD_HEAP] = {"held_heap_bytes", UNIT_BYTES, STAGE_PEAKS},
    [STAGE_ALLOC_BYTES] = {"alloc_bytes", UNIT_BYTES, STAGE_ADDS},
    [STAGE_ALLOCS] = {"allocs", UNIT_COUNT, STAGE_ADDS},
    [STAGE_GC_COLLECTIONS] = {"gc_collections", UNIT_COUNT, STAGE_REPORTED},
    [STAGE_GC_PAUSE] = {"gc_pause_seconds", UNIT_SECONDS, STAGE_REPORTED},
    [STAGE_GC_CPU] = {"gc_cpu_seconds", UNIT_SECONDS, STAGE_REPORTED},
    [STAGE_GC_CPU_FRACTION] = {"gc_cpu_fraction", UNIT_COUNT, STAGE_DERIVED},
    [STAGE_WRITTEN] = {"written_bytes", UNIT_BYTES, STAGE_ADDS},
    [STAGE_READ] = {"read_bytes", UNIT_BYTES, STAGE_ADDS},
    [STAGE_OUTPUT] = {"output_bytes", UNIT_BYTES, STAGE_REPORTED},
    [STAGE_FSYNCS] = {"fsyncs", UNIT_COUNT, STAGE_REPORTED},
    [STAGE_FSYNC_P50] = {"fsync_p50_seconds", UNIT_SECONDS, STAGE_DERIVED},
    [STAGE_FSYNC_P99] = {"fsync_p99_seconds", UNIT_SECONDS, STAGE_DERIVED},
    [STAGE_MAJOR_FAULTS] = {"major_faults", UNIT_COUNT, STAGE_ADDS},
    [STAGE_MINOR_FAULTS] = {"minor_faults", UNIT_COUNT, STAGE_ADDS},
    [STAGE_BLOCK_IN] = {"block_in", UNIT_COUNT, STAGE_ADDS},
    [STAGE_BLOCK_OUT] = {"block_out", UNIT_COUNT, STAGE_ADDS},
    [STAGE_CONTEXT_SWITCHES] = {"context_switches", UNIT_COUNT, STAGE_ADDS},
    [STAGE_HOT_SAMPLES] = {"hot_samples", UNIT_COUNT, STAGE_REPORTED},
    [STAGE_HOT_P50] = {"hot_p50_seconds", UNIT_SECONDS, STAGE_DERIVED},
    [STAGE_HOT_P90] = {"hot_p90_seconds", UNIT_SECONDS, STAGE_DERIVED},
    [STAGE_HOT_P99] = {"hot_p99_seconds", UNIT_SECONDS, STAGE_DERIVED},
    [STAGE_HOT_MAX] = {"hot_max_seconds", UNIT_SECONDS, STAGE_DERIVED},
    [STAGE_HOT_RATE] = {"hot_per_second", UNIT_PER_SECOND, STAGE_DERIVED},
    [STAGE_ITEMS] = {"items", UNIT_COUNT, STAGE_REPORTED},
    [STAGE_ITEM_RATE] = {"items_per_second", UNIT_PER_SECOND, STAGE_DERIVED},
    [STAGE_ITEM_USER_RATE] = {"items_per_user_second", UNIT_PER_SECOND, STAGE_DERIVED},
    [STAGE_ALLOC_PER_ITEM] = {"alloc_bytes_per_item", UNIT_BYTES, STAGE_DERIVED},
};

const char *stage_name_fault(const char *name)
{
    size_t length = name ? strnlen(name, STAGE_NAME_LIMIT + 1) : 0;
    if (length == 0 || length > STAGE_NAME_LIMIT)
        return "must have 1 to 255 bytes";
    if (strchr(name, '.'))
        return "can't have a dot, which ends it in the names of its metrics";
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] < ' ' || name[i] == '\x7f')
            return "can't have a control character";
    return utf8_is_valid(name, length) ? NULL : "must be UTF-8";
}

static double stored(const struct stage *stage, enum stage_figure figure)
{
    if (!amounts_have(&stage->amounts, figure))
        return NAN;
    double value = (double)stage->amounts.values[figure];
    return stage_figure_types[figure].unit == UNIT_SECONDS ? value / 1e9 : value;
}

static double ratio(double amount, double per)
{
    return per > 0 ? amount / per : NAN;
}

static double quantile_seconds(const struct distribution *distribution, double fraction)
{
    uint64_t nanoseconds;
    return distribution_quantile(distribution, fraction, &nanoseconds) ? (double)nanoseconds / 1e9
                                                                       : NAN;
}

/* The kernel splits CPU time by its tick, so a short stage gets no user time by chance. A rate
   that came and went would fail a gate, so it is then over all the CPU time: the least it was. */
static double user_seconds_for_rate(const struct stage *stage)
{
    return stored(stage, stored(stage, STAGE_USER) == 0 ? STAGE_CPU : STAGE_USER);
}

double stage_figure(const struct stage *stage, enum stage_figure figure)
{
    double items = stored(stage, STAGE_ITEMS) > 0 ? stored(stage, STAGE_ITEMS) : NAN;
    switch (figure) {
    case STAGE_GC_CPU_FRACTION:
        return ratio(stored(stage, STAGE_GC_CPU), stored(stage, STAGE_CPU));
    case STAGE_FSYNC_P50:
        return quantile_seconds(&stage->syncs, 0.5);
    case STAGE_FSYNC_P99:
        return quantile_seconds(&stage->syncs, 0.99);
    case STAGE_HOT_P50:
        return quantile_seconds(&stage->hot, 0.5);
    case STAGE_HOT_P90:
        return quantile_seconds(&stage->hot, 0.9);
    case STAGE_HOT_P99:
        return quantile_seconds(&stage->hot, 0.99);
    case STAGE_HOT_MAX:
        return quantile_seconds(&stage->hot, 1);
    case STAGE_HOT_RATE:
        return ratio((double)stage->hot.count, (double)stage->hot.sum / 1e9);
    case STAGE_ITEM_RATE:
        return ratio(items, stored(stage, STAGE_WALL));
    case STAGE_ITEM_USER_RATE:
        return ratio(items, user_seconds_for_rate(stage));
    case STAGE_ALLOC_PER_ITEM:
        return ratio(stored(stage, STAGE_ALLOC_BYTES), items);
    default:
        return stored(stage, figure);
    }
}

bool stage_whole_figure(const struct stage *stage, enum stage_figure figure, uint64_t *value)
{
    const struct stage_figure_type *type = &stage_figure_types[figure];
    *value = stage->amounts.values[figure];
    return type->rule != STAGE_DERIVED && type->unit != UNIT_SECONDS &&
           amounts_have(&stage->amounts, figure);
}

void stage_write_figure(struct json_writer *json, const char *key, const struct stage *stage,
                        enum stage_figure figure)
{
    uint64_t whole;
    double value = stage_figure(stage, figure);
    if (stage_whole_figure(stage, figure, &whole))
        json_write_u64(json, key, whole);
    else if (!isnan(value))
        json_write_double(json, key, value);
}

void stage_list_notes(const struct stage *stage, struct stage_note notes[STAGE_NOTE_COUNT])
{
    notes[0] = (struct stage_note){"unfinished", stage->unfinished ? "true" : NULL};
    notes[1] = (struct stage_note){"running", stage->running ? "true" : NULL};
    notes[2] = (struct stage_note){"sampled", stage->sampled ? "true" : NULL};
    notes[3] = (struct stage_note){"hot_operation", stage->hot_operation};
    notes[4] = (struct stage_note){"notes", stage->notes};
}

static void add_amounts(struct stage_amounts *into, const struct stage_amounts *from)
{
    bool both_ran = into->values[STAGE_RUNS] && from->values[STAGE_RUNS];
    for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++) {
        enum stage_rule rule = stage_figure_types[figure].rule;
        bool had = amounts_have(into, figure);
        bool gets = amounts_have(from, figure);
        uint64_t old = had ? into->values[figure] : 0;
        uint64_t added = from->values[figure];
        if (rule == STAGE_ADDS && both_ran && had != gets)
            into->known &= ~(UINT64_C(1) << figure);
        else if (gets && rule == STAGE_PEAKS)
            amounts_set(into, figure, added > old ? added : old);
        else if (gets)
            amounts_set(into, figure, saturating_add(old, added));
    }
}

bool stage_add_runs(struct stage *into, const struct stage *from)
{
    add_amounts(&into->amounts, &from->amounts);
    into->sampled |= from->sampled;
    return distribution_add(&into->syncs, &from->syncs) && distribution_add(&into->hot, &from->hot);
}
