/* A snapshot's stages as JSON. */
#include "probes/stage/stage_wire.h"

static void write_distribution(struct json_writer *json, const char *key,
                               const struct distribution *distribution)
{
    if (distribution->count == 0)
        return;
    json_begin_object(json, key);
    json_write_u64(json, "max_ns", distribution->max);
    json_begin_array(json, "buckets");
    for (size_t i = 0; i < distribution->bucket_count; i++) {
        json_begin_array(json, NULL);
        json_write_u64(json, NULL, distribution->buckets[i].upper);
        json_write_u64(json, NULL, distribution->buckets[i].count);
        json_write_u64(json, NULL, distribution->buckets[i].sum);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_stage(struct json_writer *json, const struct stage *stage)
{
    json_begin_object(json, NULL);
    json_write_string(json, "name", stage->name);
    json_write_u64(json, "running", stage->running);
    json_write_u64(json, "unfinished", stage->unfinished);
    for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++)
        stage_write_figure(json, stage_figure_types[figure].name, stage, figure);
    if (stage->sampled)
        json_write_bool(json, "sampled", true);
    json_write_optional_string(json, "hot_operation", stage->hot_operation);
    json_write_optional_string(json, "notes", stage->notes);
    write_distribution(json, "fsync_times", &stage->syncs);
    write_distribution(json, "hot_times", &stage->hot);
    json_end_object(json);
}

void stage_section_write_json(const void *written, struct json_writer *json)
{
    const struct stage_section *section = written;
    json_begin_array(json, STAGE_PROBE_NAME);
    for (size_t i = 0; i < section->count; i++)
        write_stage(json, &section->stages[i]);
    json_end_array(json);
}
