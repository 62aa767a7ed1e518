/* Checkpoint recorders, device timers and copy meters in a snapshot's JSON, written and
   read back. docs/probes.md lists the keys. */
#include "probes/common/figure_keys.h"
#include "probes/meter/meter_views.h"

static const struct figure_key duration_keys[] = {
    {FIGURE_KEY(tare_durations, samples)},
    {FIGURE_KEY(tare_durations, total_ns)},
    {FIGURE_KEY(tare_durations, max_ns)},
    {0},
};

static const struct figure_key copy_keys[] = {
    {FIGURE_KEY(tare_copies, samples)},      {FIGURE_KEY(tare_copies, total_bytes)},
    {FIGURE_KEY(tare_copies, max_bytes)},    {FIGURE_KEY(tare_copies, total_commands)},
    {FIGURE_KEY(tare_copies, max_commands)}, {0},
};

static const struct figure_key outcome_keys[] = {
    {FIGURE_KEY(tare_device_execution, not_requested)},
    {FIGURE_KEY(tare_device_execution, failed_or_unproven)},
    {FIGURE_KEY(tare_device_execution, not_reported)},
    {FIGURE_KEY(tare_device_execution, unavailable)},
    {0},
};

static void write_device(struct json_writer *json, const tare_device_execution *device)
{
    figures_write_object(json, "measured", duration_keys, &device->measured);
    figures_write(json, outcome_keys, device);
    json_write_string(json, "last_unavailable_reason",
                      unavailable_reason_name(device->last_unavailable_reason));
}

static void write_operation(struct json_writer *json, const char *key,
                            const tare_operation_snapshot *operation)
{
    json_begin_object(json, key);
    for (size_t i = 0; i < HOST_PHASE_COUNT; i++)
        figures_write_object(json, host_phase_names[i], duration_keys, &operation->phases[i]);
    figures_write_object(json, "submitted_copies", copy_keys, &operation->submitted_copies);
    figures_write_object(json, "indeterminate_copies", copy_keys, &operation->indeterminate_copies);
    json_begin_object(json, "device_execution");
    write_device(json, &operation->device_execution);
    json_end_object(json);
    json_end_object(json);
}

static void write_checkpoint(struct json_writer *json, const union meter_figures *figures)
{
    write_operation(json, "capture", &figures->checkpoint.capture);
    write_operation(json, "restore", &figures->checkpoint.restore);
    json_begin_object(json, "cache");
    for (size_t i = 0; i < CACHE_PHASE_COUNT; i++)
        figures_write_object(json, cache_phase_names[i], duration_keys,
                             &figures->checkpoint.cache[i]);
    json_end_object(json);
}

static void write_device_timer(struct json_writer *json, const union meter_figures *figures)
{
    write_device(json, &figures->device);
}

static void write_copy_meter(struct json_writer *json, const union meter_figures *figures)
{
    figures_write(json, copy_keys, &figures->copies);
}

static void write_meters(const struct meter_section *section, const char *key,
                         struct json_writer *json,
                         void (*write)(struct json_writer *, const union meter_figures *))
{
    json_begin_array(json, key);
    for (size_t i = 0; i < section->count; i++) {
        json_begin_object(json, NULL);
        json_write_string(json, "name", section->meters[i].name);
        write(json, &section->meters[i].figures);
        json_end_object(json);
    }
    json_end_array(json);
}

void checkpoints_write_json(const void *section, const char *key, struct json_writer *json)
{
    /* A phase to a line: they lie two levels deeper than a series does. */
    json->expand_depth += 2;
    write_meters(section, key, json, write_checkpoint);
    json->expand_depth -= 2;
}

void device_timers_write_json(const void *section, const char *key, struct json_writer *json)
{
    write_meters(section, key, json, write_device_timer);
}

void copy_meters_write_json(const void *section, const char *key, struct json_writer *json)
{
    write_meters(section, key, json, write_copy_meter);
}

static void read_device(struct json_input *input, void *object, tare_device_execution *device)
{
    figures_read_object(input, object, "measured", duration_keys, &device->measured);
    figures_read(input, object, outcome_keys, device);
    void *given = input->member(input, object, "last_unavailable_reason");
    const char *name = input->text(input, given);
    for (uint64_t reason = TARE_ANSWER_BACKEND_UNSUPPORTED; unavailable_reason_name(reason);
         reason++)
        if (strcmp(name, unavailable_reason_name(reason)) == 0)
            device->last_unavailable_reason = reason;
    if (given && !device->last_unavailable_reason)
        input->refuse(input,
                      "backend_unsupported, backend_measurement_failed or duration_overflow");
}

static void read_operation(struct json_input *input, void *object,
                           tare_operation_snapshot *operation)
{
    for (size_t i = 0; i < HOST_PHASE_COUNT; i++)
        figures_read_object(input, object, host_phase_names[i], duration_keys,
                            &operation->phases[i]);
    figures_read_object(input, object, "submitted_copies", copy_keys, &operation->submitted_copies);
    figures_read_object(input, object, "indeterminate_copies", copy_keys,
                        &operation->indeterminate_copies);
    read_device(input, saved_member(input, object, "device_execution"),
                &operation->device_execution);
}

static void read_checkpoint(struct json_input *input, void *object, union meter_figures *figures)
{
    read_operation(input, saved_member(input, object, "capture"), &figures->checkpoint.capture);
    read_operation(input, saved_member(input, object, "restore"), &figures->checkpoint.restore);
    void *cache = saved_member(input, object, "cache");
    for (size_t i = 0; i < CACHE_PHASE_COUNT; i++)
        figures_read_object(input, cache, cache_phase_names[i], duration_keys,
                            &figures->checkpoint.cache[i]);
}

static void read_device_timer(struct json_input *input, void *object, union meter_figures *figures)
{
    read_device(input, object, &figures->device);
}

static void read_copy_meter(struct json_input *input, void *object, union meter_figures *figures)
{
    figures_read(input, object, copy_keys, &figures->copies);
}

static bool read_meters(struct snapshot_process *process, struct json_input *input, void *array,
                        void **made,
                        void (*read)(struct json_input *, void *, union meter_figures *))
{
    size_t count = input->count(input, array);
    struct meter_section *section = *made = meter_section_new(process, count);
    for (; section && section->count < count; section->count++) {
        struct meter_reading *meter = &section->meters[section->count];
        void *object = input->item(input, array, section->count);
        if (!(meter->name = saved_name_copy(process, input, object)))
            return false;
        read(input, object, &meter->figures);
    }
    return section != NULL;
}

bool checkpoints_read_json(struct snapshot_process *process, struct json_input *input, void *node,
                           void **section)
{
    return read_meters(process, input, node, section, read_checkpoint);
}

bool device_timers_read_json(struct snapshot_process *process, struct json_input *input, void *node,
                             void **section)
{
    return read_meters(process, input, node, section, read_device_timer);
}

bool copy_meters_read_json(struct snapshot_process *process, struct json_input *input, void *node,
                           void **section)
{
    return read_meters(process, input, node, section, read_copy_meter);
}
