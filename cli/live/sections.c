/* The tool's row for each probe, and what reading one back takes beyond its shape. */
#include "live/saved.h"
#include "live/section_text.h"
#include "probes/engine/engine_section.h"
#include "probes/meter/checkpoint_section.h"
#include "probes/stage/stage_text.h"
#include "probes/stage/stage_wire.h"

static bool read_times(struct json_object *stage, const char *key, struct distribution *into,
                       struct error *error)
{
    struct json_object *times = NULL;
    struct json_object *array = NULL;
    uint64_t max = 0;
    bool ok = json_get(stage, key, json_type_object, OPTIONAL, &times, error) &&
              json_get_u64(times, "max_ns", OPTIONAL, &max, error) &&
              json_get(times, "buckets", json_type_array, OPTIONAL, &array, error);
    size_t count = json_item_count(array);
    OWNED struct bucket *buckets = allocate(count + 1, sizeof *buckets);
    for (size_t i = 0; ok && i < count; i++) {
        uint64_t words[3] = {0};
        ok = saved_words(json_object_array_get_idx(array, i), words, 3) ||
             fail(error, "buckets[%zu] must be [upper, count, sum]", i);
        buckets[i] = (struct bucket){words[0], words[1], words[2]};
    }
    if (ok && !distribution_from_buckets(into, buckets, count, max))
        out_of_memory();
    return ok || fail_within(error, "%s", key);
}

static bool read_amount(struct json_object *stage, enum stage_figure figure,
                        struct stage_amounts *amounts, struct error *error)
{
    const struct stage_figure_type *type = &stage_figure_types[figure];
    uint64_t whole = 0;
    double seconds = 0;
    if (type->rule == STAGE_DERIVED || !json_member(stage, type->name))
        return true;
    if (type->unit == UNIT_SECONDS ? !json_get_double(stage, type->name, REQUIRED, &seconds, error)
                                   : !json_get_u64(stage, type->name, REQUIRED, &whole, error))
        return false;
    /* A total that saturated was rounded up as it was written. */
    if (seconds > 0)
        whole = seconds * 1e9 < 0x1p64 ? (uint64_t)(seconds * 1e9 + 0.5) : UINT64_MAX;
    if (seconds >= 0)
        amounts_set(amounts, figure, whole);
    return true;
}

static bool read_stage(struct snapshot_process *process, struct json_object *object,
                       struct stage *stage, struct error *error)
{
    const char **texts[] = {&stage->name, &stage->notes, &stage->hot_operation};
    const char *const keys[] = {"name", "notes", "hot_operation"};
    stage->name = "";
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!json_get_text(object, keys[i], OPTIONAL, texts[i], error))
            return false;
        if (*texts[i])
            *texts[i] = must_have(process_copy(process, *texts[i], strlen(*texts[i]) + 1));
    }
    for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++)
        if (!read_amount(object, figure, &stage->amounts, error))
            return false;
    return json_get_u64(object, "running", OPTIONAL, &stage->running, error) &&
           json_get_u64(object, "unfinished", OPTIONAL, &stage->unfinished, error) &&
           json_get_bool(object, "sampled", OPTIONAL, &stage->sampled, error) &&
           read_times(object, "fsync_times", &stage->syncs, error) &&
           read_times(object, "hot_times", &stage->hot, error);
}

static bool read_stages(struct snapshot_process *process, struct json_object *object,
                        const struct probe_type *type, void **made, struct error *error)
{
    struct json_object *array = NULL;
    if (!json_get(object, type->name, json_type_array, REQUIRED, &array, error))
        return false;
    struct stage_section *section = *made =
        must_have(stage_section_new(process, json_item_count(array)));
    for (size_t i = 0; i < json_item_count(array); i++) {
        struct json_object *stage = json_object_array_get_idx(array, i);
        if (!json_object_is_type(stage, json_type_object))
            return fail(error, "%s[%zu]: expected an object", type->name, i);
        if (!read_stage(process, stage, &section->stages[section->count++], error))
            return fail_within(error, "%s[%zu]", type->name, i);
    }
    return true;
}

static bool read_meters(struct snapshot_process *process, struct json_object *object,
                        const struct probe_type *type, void **made, struct error *error)
{
    *made = must_have(process_allocate(process, sizeof(struct meter_section)));
    return member_read(process, object, type->shape, *made, error);
}

/* A tier's peak that is missing is the least that it can have been. */
static bool read_engines(struct snapshot_process *process, struct json_object *object,
                         const struct probe_type *type, void **made, struct error *error)
{
    struct engine_section *hubs = *made = must_have(process_allocate(process, sizeof *hubs));
    if (!member_read(process, object, type->shape, hubs, error))
        return false;
    for (tare_engine_snapshot *hub = hubs->engines; hub < hubs->engines + hubs->count; hub++) {
        for (tare_tier_snapshot *tier = hub->tiers; tier < hub->tiers + TIER_COUNT; tier++)
            tier->peak_bytes = tier->peak_bytes > tier->bytes ? tier->peak_bytes : tier->bytes;
        tare_operator_snapshot *ops = (tare_operator_snapshot *)hub->operators;
        for (size_t i = 0; i < hub->operator_count; i++) {
            if (i > 0 && ops[i].id <= ops[i - 1].id)
                return fail(error, "%s: expected operators in rising order of id", type->name);
            ops[i].mean_batch_ms = mean_batch_ms(&ops[i]);
        }
    }
    return true;
}

static void stages_write_text(const void *section, struct buffer *out)
{
    stage_section_write_text(section, out);
}

static const struct section_type {
    const struct probe_type *probe;
    __typeof__(read_meters) *read;
    void (*write_text)(const void *section, struct buffer *out);
} section_types[] = {
    {&stage_probe, read_stages, stages_write_text},
    {&engine_probe, read_engines, engines_write_text},
    {&checkpoint_probe, read_meters, checkpoints_write_text},
    {&device_timer_probe, read_meters, device_timers_write_text},
    {&copy_meter_probe, read_meters, copy_meters_write_text},
    {0},
};

void sections_write_text(const struct snapshot_process *process, struct buffer *out)
{
    for (const struct section_type *type = section_types; type->probe; type++)
        if (process_section(process, type->probe))
            type->write_text(process_section(process, type->probe), out);
}

bool sections_read(struct json_object *object, struct snapshot_process *process,
                   struct error *error)
{
    for (size_t i = 0; probe_types[i]; i++)
        for (const struct section_type *type = section_types; type->probe; type++)
            if (type->probe == probe_types[i] && json_member(object, type->probe->name) &&
                !type->read(process, object, type->probe, &process->sections[i], error))
                return false;
    return true;
}
