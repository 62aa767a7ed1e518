/* A record's profiles as JSON. */
#include <inttypes.h>

#include "base/json_writer.h"
#include "record/profile.h"
#include "util/json_reader.h"

static void write_frame(struct json_writer *json, const struct frame *frame)
{
    json_begin_object(json, NULL);
    json_write_string(json, "name", frame->name);
    json_write_string(json, "kind", frame_kind_names[frame->kind]);
    json_write_optional_string(json, "file", frame->file);
    if (frame->line)
        json_write_u64(json, "line", frame->line);
    json_end_object(json);
}

static void write_stack(struct json_writer *json, const struct stack *stack)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "frames");
    for (size_t i = 0; i < stack->depth; i++)
        json_write_u64(json, NULL, stack->frames[i]);
    json_end_array(json);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        json_begin_array(json, side_names[side]);
        VECTOR_EACH (amount, &stack->amounts[side])
            json_write_u64(json, NULL, *amount);
        json_end_array(json);
    }
    json_end_object(json);
}

void profiles_write(struct json_writer *json, const struct profiles *profiles)
{
    if (!profiles->count)
        return;
    json->expand_depth += 2;
    json_begin_array(json, "profiles");
    VECTOR_EACH (profile, profiles) {
        json_begin_object(json, NULL);
        json_write_string(json, "cell", profile->cell);
        json_write_string(json, "measure", profile_measure_names[profile->measure]);
        json_write_optional_string(json, "method", profile->method);
        json_write_u64(json, "runs", profile->runs[SIDE_CANDIDATE]);
        json_write_bool(json, "paired", profile->runs[SIDE_REFERENCE] > 0);
        json_begin_array(json, "frames");
        VECTOR_EACH (frame, &profile->frames)
            write_frame(json, frame);
        json_end_array(json);
        json_begin_array(json, "stacks");
        VECTOR_EACH (stack, &profile->stacks)
            write_stack(json, stack);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json->expand_depth -= 2;
}

static bool read_frame(struct json_object *object, struct profile *profile, uint32_t *index,
                       struct error *error)
{
    struct frame frame = {0};
    unsigned kind = 0;
    uint64_t line = 0;
    if (!json_check_keys(object, JSON_KEYS("name", "kind", "file", "line"), error) ||
        !json_get_text(object, "name", REQUIRED, &frame.name, error) ||
        !json_get_choice(object, "kind", REQUIRED, frame_kind_names, &kind, error) ||
        !json_get_text(object, "file", OPTIONAL, &frame.file, error) ||
        !json_get_u64(object, "line", OPTIONAL, &line, error))
        return false;
    frame.kind = kind;
    frame.line = line <= UINT32_MAX ? (uint32_t)line : 0;
    *index = profile_frame(profile, frame);
    return true;
}

/* An array of at most `most` whole numbers, each below `bound`. */
static bool read_numbers(struct json_object *object, const char *key, size_t most, uint64_t bound,
                         struct json_object **array, struct error *error)
{
    if (!json_get(object, key, json_type_array, REQUIRED, array, error))
        return false;
    if (json_item_count(*array) > most)
        return fail(error, "\"%s\" has more than %zu item%s", key, most, plural(most));
    for (size_t i = 0; i < json_item_count(*array); i++) {
        struct json_object *item = json_item(*array, i);
        if (!json_object_is_type(item, json_type_int) ||
            (uint64_t)json_object_get_int64(item) >= bound)
            return fail(error, "%s[%zu] must be a whole number below %" PRIu64, key, i, bound);
    }
    return true;
}

static bool read_stack(struct json_object *object, const uint32_t *indices, size_t frame_count,
                       struct profile *profile, struct error *error)
{
    struct json_object *array = NULL;
    if (!json_check_keys(object, JSON_KEYS("frames", "reference", "candidate"), error) ||
        !read_numbers(object, "frames", MOST_STACK_DEPTH, frame_count, &array, error))
        return false;
    uint32_t frames[MOST_STACK_DEPTH];
    size_t depth = json_item_count(array);
    for (size_t i = 0; i < depth; i++)
        frames[i] = indices[json_object_get_uint64(json_item(array, i))];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!read_numbers(object, side_names[side], profile->runs[side], INT64_MAX, &array, error))
            return false;
        for (size_t run = 0; run < json_item_count(array); run++)
            profile_add(profile, frames, depth, side, run,
                        json_object_get_uint64(json_item(array, run)));
    }
    return true;
}

static bool read_profile(struct json_object *object, struct profile *profile, struct error *error)
{
    unsigned measure = 0;
    uint64_t runs = 0;
    bool paired = false;
    struct json_object *frames = NULL;
    struct json_object *stacks = NULL;
    if (!json_check_keys(
            object, JSON_KEYS("cell", "measure", "method", "runs", "paired", "frames", "stacks"),
            error) ||
        !json_copy_text(object, "cell", REQUIRED, &profile->cell, error) ||
        !json_get_choice(object, "measure", REQUIRED, profile_measure_names, &measure, error) ||
        !json_copy_text(object, "method", OPTIONAL, &profile->method, error) ||
        !json_get_u64(object, "runs", REQUIRED, &runs, error) ||
        !json_get_bool(object, "paired", REQUIRED, &paired, error) ||
        !json_get(object, "frames", json_type_array, REQUIRED, &frames, error) ||
        !json_get(object, "stacks", json_type_array, REQUIRED, &stacks, error))
        return false;
    if (runs < 1 || runs > MOST_PROFILE_RUNS)
        return fail(error, "\"runs\" must be from 1 to %d", MOST_PROFILE_RUNS);
    profile->measure = measure;
    profile->runs[SIDE_REFERENCE] = paired ? runs : 0;
    profile->runs[SIDE_CANDIDATE] = runs;
    OWNED uint32_t *indices = allocate(json_item_count(frames) + 1, sizeof *indices);
    for (size_t i = 0; i < json_item_count(frames); i++)
        if (!read_frame(json_item(frames, i), profile, &indices[i], error))
            return fail_within(error, "frames[%zu]", i);
    for (size_t i = 0; i < json_item_count(stacks); i++)
        if (!read_stack(json_item(stacks, i), indices, json_item_count(frames), profile, error))
            return fail_within(error, "stacks[%zu]", i);
    return true;
}

bool profiles_read(struct json_object *document, struct profiles *profiles, struct error *error)
{
    struct json_object *array = NULL;
    if (!json_get(document, "profiles", json_type_array, OPTIONAL, &array, error))
        return false;
    for (size_t i = 0; i < json_item_count(array); i++)
        if (!read_profile(json_item(array, i), vector_push(profiles), error))
            return fail_within(error, "profiles[%zu]", i);
    return true;
}
