/* A snapshot's stages as JSON, and back. */
#include <stdlib.h>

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

void stage_section_write_json(const void *written, const char *key, struct json_writer *json)
{
    const struct stage_section *section = written;
    json_begin_array(json, key);
    for (size_t i = 0; i < section->count; i++)
        write_stage(json, &section->stages[i]);
    json_end_array(json);
}

static uint64_t member_u64(struct json_input *input, void *object, const char *key)
{
    return input->u64(input, input->member(input, object, key));
}

static bool read_distribution(struct json_input *input, void *node, struct distribution *into)
{
    void *list = input->member(input, node, "buckets");
    size_t count = input->count(input, list);
    struct bucket *buckets = calloc(count + 1, sizeof *buckets);
    for (size_t i = 0; buckets && i < count; i++) {
        void *words = input->item(input, list, i);
        buckets[i].upper = input->u64(input, input->item(input, words, 0));
        buckets[i].count = input->u64(input, input->item(input, words, 1));
        buckets[i].sum = input->u64(input, input->item(input, words, 2));
    }
    bool ok = buckets &&
              distribution_from_buckets(into, buckets, count, member_u64(input, node, "max_ns"));
    free(buckets);
    return ok;
}

static void read_amounts(struct json_input *input, void *node, struct stage_amounts *amounts)
{
    for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++) {
        const struct stage_figure_type *type = &stage_figure_types[figure];
        void *value = input->member(input, node, type->name);
        if (!value || type->rule == STAGE_DERIVED)
            continue;
        if (type->unit != UNIT_SECONDS) {
            amounts_set(amounts, figure, input->u64(input, value));
            continue;
        }
        double nanoseconds = input->number(input, value) * 1e9;
        /* A total that saturated was rounded up as it was written. */
        if (nanoseconds >= 0)
            amounts_set(amounts, figure,
                        nanoseconds < 0x1p64 ? (uint64_t)(nanoseconds + 0.5) : UINT64_MAX);
    }
}

static bool read_text(struct snapshot_process *process, struct json_input *input, void *node,
                      const char **text)
{
    if (node)
        *text = process_copy_text(process, input->text(input, node));
    return !node || *text;
}

static bool read_stage(struct snapshot_process *process, struct json_input *input, void *node,
                       struct stage *stage)
{
    stage->name = "";
    stage->running = member_u64(input, node, "running");
    stage->unfinished = member_u64(input, node, "unfinished");
    stage->sampled = input->flag(input, input->member(input, node, "sampled"));
    read_amounts(input, node, &stage->amounts);
    return read_text(process, input, input->member(input, node, "name"), &stage->name) &&
           read_text(process, input, input->member(input, node, "notes"), &stage->notes) &&
           read_text(process, input, input->member(input, node, "hot_operation"),
                     &stage->hot_operation) &&
           read_distribution(input, input->member(input, node, "fsync_times"), &stage->syncs) &&
           read_distribution(input, input->member(input, node, "hot_times"), &stage->hot);
}

bool stage_section_read_json(struct snapshot_process *process, struct json_input *input, void *node,
                             void **made)
{
    size_t count = input->count(input, node);
    struct stage_section *section = *made = stage_section_new(process, count);
    bool ok = section != NULL;
    for (size_t i = 0; ok && i < count; i++)
        ok = read_stage(process, input, input->item(input, node, i),
                        &section->stages[section->count++]);
    return ok;
}
