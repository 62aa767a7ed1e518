/* The stage probe's side of a snapshot: to and from the segment, merging and subtracting. */
#include <stdlib.h>

#include "base/name_table.h"
#include "base/number.h"
#include "probes/common/derived_series.h"
#include "probes/stage/stage_wire.h"

void stage_encode(const struct stage *stage, struct buffer *out)
{
    struct stage_wire wire = {
        .open = stage->running,
        .began_ns = stage->began_ns,
        .sampled = stage->sampled,
        .known = stage->amounts.known,
        .figure_count = STAGE_FIGURE_COUNT,
        .syncs = {stage->syncs.max, stage->syncs.bucket_count},
        .hot = {stage->hot.max, stage->hot.bucket_count},
    };
    buffer_append(out, &wire, sizeof wire);
    buffer_append(out, stage->amounts.values, sizeof stage->amounts.values);
    buffer_append(out, stage->syncs.buckets, stage->syncs.bucket_count * sizeof(struct bucket));
    buffer_append(out, stage->hot.buckets, stage->hot.bucket_count * sizeof(struct bucket));
    buffer_append_text(out, stage->notes ? stage->notes : "");
    buffer_append_char(out, '\0');
    buffer_append_text(out, stage->hot_operation ? stage->hot_operation : "");
    buffer_append_char(out, '\0');
}

bool distribution_from_buckets(struct distribution *into, const struct bucket *buckets,
                               size_t count, uint64_t max)
{
    if (count == 0)
        return true;
    into->buckets = calloc(count, sizeof *buckets);
    if (!into->buckets)
        return false;
    into->max = max;
    for (size_t i = 0; i < count; i++) {
        size_t kept = into->bucket_count;
        if (buckets[i].count == 0 || (kept && buckets[i].upper <= into->buckets[kept - 1].upper))
            continue;
        into->buckets[into->bucket_count++] = buckets[i];
        into->count = saturating_add(into->count, buckets[i].count);
        into->sum = saturating_add(into->sum, buckets[i].sum);
    }
    return true;
}

struct stage_section *stage_section_new(struct snapshot_process *process, size_t capacity)
{
    struct stage_section *section = process_allocate(process, sizeof *section);
    if (section)
        section->stages = calloc(capacity + 1, sizeof *section->stages);
    return section && section->stages ? section : NULL;
}

uint64_t stage_section_peak_rss(const struct stage_section *section)
{
    uint64_t peak = section->saved_peak_rss_bytes;
    for (size_t i = 0; i < section->count; i++)
        if (section->stages[i].amounts.values[STAGE_PEAK_RSS] > peak)
            peak = section->stages[i].amounts.values[STAGE_PEAK_RSS];
    return peak;
}

/* The texts, or NULL if the sizes in the value don't fit it. */
static const char *wire_texts(const struct probe_reading *reading)
{
    const struct stage_wire *wire = reading->value;
    if (reading->value_size < sizeof *wire)
        return NULL;
    uint64_t buckets = saturating_add(wire->syncs.bucket_count, wire->hot.bucket_count);
    uint64_t start =
        saturating_add(saturating_add(sizeof *wire, saturating_multiply(wire->figure_count, 8)),
                       saturating_multiply(buckets, sizeof(struct bucket)));
    if (start >= reading->value_size)
        return NULL;
    const char *texts = (const char *)reading->value + start;
    return memchr(texts, '\0', reading->value_size - start) ? texts : NULL;
}

static bool decode_stage(const struct snapshot_process *process,
                         const struct probe_reading *reading, const char *texts,
                         struct stage *stage)
{
    const struct stage_wire *wire = reading->value;
    const uint64_t *values = (const uint64_t *)(wire + 1);
    const struct bucket *buckets = (const struct bucket *)(values + wire->figure_count);
    const char *hot_operation = texts + strlen(texts) + 1;
    *stage = (struct stage){
        .name = reading->name,
        .notes = *texts ? texts : NULL,
        .hot_operation = *hot_operation ? hot_operation : NULL,
        .running = process->alive ? wire->open : 0,
        .unfinished = process->alive ? 0 : wire->open,
        .began_ns = wire->began_ns,
        .sampled = wire->sampled != 0,
    };
    for (enum stage_figure i = 0; i < STAGE_FIGURE_COUNT && i < wire->figure_count; i++)
        if (wire->known >> i & 1)
            amounts_set(&stage->amounts, i, values[i]);
    return distribution_from_buckets(&stage->syncs, buckets, wire->syncs.bucket_count,
                                     wire->syncs.max) &&
           distribution_from_buckets(&stage->hot, buckets + wire->syncs.bucket_count,
                                     wire->hot.bucket_count, wire->hot.max);
}

/* The figures that are worth a graph, as counters for Prometheus. */
static bool add_series(struct snapshot_process *process, const struct stage_section *section)
{
    static const char *const labels[] = {"stage"};
    static const struct snapshot_metric metrics[] = {
        [STAGE_RUNS] = DERIVED_METRIC("tare_stage_runs_total", "Runs of the stage that have ended",
                                      labels, .number = NUMBER_DOUBLE),
        [STAGE_WALL] = DERIVED_TOTAL_SECONDS("tare_stage_wall_seconds_total",
                                             "Wall time of those runs", labels),
        [STAGE_CPU] = DERIVED_TOTAL_SECONDS("tare_stage_cpu_seconds_total",
                                            "The process's CPU time during those runs", labels),
    };
    for (enum stage_figure figure = STAGE_RUNS; figure <= STAGE_CPU; figure++) {
        for (size_t i = 0; i < section->count; i++) {
            const struct stage *stage = &section->stages[i];
            struct snapshot_series *series =
                process_add_series(process, &metrics[figure], &stage->name);
            if (!series)
                return false;
            if (amounts_have(&stage->amounts, figure))
                series->value.as_double = stage_figure(stage, figure);
        }
    }
    return true;
}

static bool decode(struct snapshot_process *process, const struct probe_reading *readings,
                   size_t count, void **made)
{
    struct stage_section *section = *made = stage_section_new(process, count);
    if (!section)
        return false;
    for (const struct probe_reading *reading = readings; reading < readings + count; reading++) {
        const char *texts = wire_texts(reading);
        if (reading->part == STAGE_PART_PROCESS && reading->word_count >= STAGE_PROCESS_WORDS) {
            section->saved_peak_rss_bytes = reading->words[STAGE_SAVED_PEAK_WORD];
            section->own_read_bytes = reading->words[STAGE_OWN_READ_WORD];
            section->own_written_bytes = reading->words[STAGE_OWN_WRITTEN_WORD];
        } else if (reading->part == STAGE_PART_NAME && texts) {
            if (!decode_stage(process, reading, texts, &section->stages[section->count++]))
                return false;
        } else if (reading->value) {
            process->incomplete = "a stage's record is malformed";
        }
    }
    return add_series(process, section);
}

static bool index_names(const struct stage_section *section, struct name_table *names,
                        size_t *positions)
{
    for (size_t i = 0; i < section->count; i++) {
        const char *name = section->stages[i].name;
        size_t index = name_table_add(names, name, strlen(name));
        if (index == NAME_NOT_FOUND)
            return false;
        positions[index] = i;
    }
    return true;
}

static bool take_text(struct snapshot_process *process, const char **field, const char *text)
{
    if (text)
        *field = process_copy_text(process, text);
    return !text || *field;
}

static bool merge_stage(struct snapshot_process *process, struct stage *into,
                        const struct stage *from)
{
    into->running = saturating_add(into->running, from->running);
    into->unfinished = saturating_add(into->unfinished, from->unfinished);
    if (from->began_ns > into->began_ns)
        into->began_ns = from->began_ns;
    return take_text(process, &into->notes, from->notes) &&
           take_text(process, &into->hot_operation, from->hot_operation) &&
           stage_add_runs(into, from);
}

static bool merge(struct snapshot_process *process, void **section, const void *added)
{
    if (!*section && !(*section = stage_section_new(process, 0)))
        return false;
    struct stage_section *into = *section;
    const struct stage_section *from = added;
    if (from->saved_peak_rss_bytes > into->saved_peak_rss_bytes)
        into->saved_peak_rss_bytes = from->saved_peak_rss_bytes;
    into->own_read_bytes = saturating_add(into->own_read_bytes, from->own_read_bytes);
    into->own_written_bytes = saturating_add(into->own_written_bytes, from->own_written_bytes);

    size_t most = into->count + from->count + 1;
    struct stage *stages = reallocarray(into->stages, most, sizeof *stages);
    if (stages)
        into->stages = stages;
    struct name_table names = {0};
    size_t *positions = calloc(most, sizeof *positions);
    bool ok = stages && positions && index_names(into, &names, positions);
    for (size_t i = 0; ok && i < from->count; i++) {
        const struct stage *stage = &from->stages[i];
        size_t known = names.entries.count;
        size_t index = name_table_add(&names, stage->name, strlen(stage->name));
        if (index == known) {
            positions[index] = into->count++;
            stages[positions[index]] =
                (struct stage){.name = process_copy_text(process, stage->name)};
        }
        ok = index != NAME_NOT_FOUND && stages[positions[index]].name &&
             merge_stage(process, &stages[positions[index]], stage);
    }
    free(positions);
    name_table_free(&names);
    return ok;
}

/* Peaks can't be taken apart, so they stay those of every run so far. */
static void subtract_stage(struct stage *later, const struct stage *earlier)
{
    uint64_t *values = later->amounts.values;
    for (size_t i = 0; i < STAGE_FIGURE_COUNT; i++)
        if (stage_figure_types[i].rule != STAGE_PEAKS)
            values[i] = saturating_subtract(values[i], earlier->amounts.values[i]);
    if (values[STAGE_RUNS] == 0)
        later->amounts = (struct stage_amounts){0};
    distribution_subtract(&later->syncs, &earlier->syncs);
    distribution_subtract(&later->hot, &earlier->hot);
}

/* A process only ever adds names, at the end. */
static void subtract(void *later_section, const void *earlier_section)
{
    struct stage_section *later = later_section;
    const struct stage_section *earlier = earlier_section;
    later->own_read_bytes = saturating_subtract(later->own_read_bytes, earlier->own_read_bytes);
    later->own_written_bytes =
        saturating_subtract(later->own_written_bytes, earlier->own_written_bytes);
    for (size_t i = 0, j = 0; i < later->count && j < earlier->count; i++)
        if (strcmp(later->stages[i].name, earlier->stages[j].name) == 0)
            subtract_stage(&later->stages[i], &earlier->stages[j++]);
}

static void release(void *released)
{
    struct stage_section *section = released;
    for (size_t i = 0; i < section->count; i++) {
        distribution_free(&section->stages[i].syncs);
        distribution_free(&section->stages[i].hot);
    }
    free(section->stages);
}

const struct probe_type stage_probe = {
    .name = STAGE_PROBE_NAME,
    .decode = decode,
    .write_json = stage_section_write_json,
    .merge = merge,
    .subtract = subtract,
    .release = release,
};
