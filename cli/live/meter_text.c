/* Checkpoint recorders, device timers and copy meters for a person to read. No table has a
   total: host phases may overlap, and device time has a table of its own. */
#include "live/section_text.h"
#include "probes/meter/checkpoint_section.h"
#include "util/memory.h"

static void add_durations(struct table *table, const tare_durations *durations)
{
    table_add_count(table, durations->samples);
    table_add_ns(table, durations->total_ns, durations->samples > 0);
    table_add_ns(table, durations->total_ns, durations->samples);
    table_add_ns(table, durations->max_ns, durations->samples > 0);
}

static void add_phases(struct table *table, const char *group, const char *const *names,
                       const tare_durations *phases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        table_printf(table, "%s %s", group, names[i]);
        add_durations(table, &phases[i]);
    }
}

static struct table copies_table(const char *heading, unsigned indent)
{
    struct table table = {.alignment = "lrrrrr", .indent = indent};
    table_add_all(&table, heading, "transfers", "bytes", "max bytes", "commands", "max commands");
    return table;
}

static void add_copies(struct table *table, const char *name, const tare_copies *copies)
{
    table_add(table, name);
    table_add_count(table, copies->samples);
    table_add_bytes(table, copies->total_bytes);
    if (copies->samples == 0) {
        table_add_all(table, "-", "0", "-");
        return;
    }
    table_add_bytes(table, copies->max_bytes);
    table_add_count(table, copies->total_commands);
    table_add_count(table, copies->max_commands);
}

static struct table device_table(const char *heading, unsigned indent)
{
    struct table table = {.alignment = "lrrrrl", .indent = indent};
    table_add_all(&table, heading, "measured", "total", "mean", "max", "not measured");
    return table;
}

static void add_device(struct table *table, const char *name, const tare_device_execution *device)
{
    SCOPED(buffer) others = {0};
    const char *const names[] = {"not_requested", "failed_or_unproven", "not_reported",
                                 "unavailable"};
    const uint64_t counts[] = {device->not_requested, device->failed_or_unproven,
                               device->not_reported, device->unavailable};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > 0)
            buffer_printf(&others, "%s%" PRIu64 " %s", others.length ? ", " : "", counts[i],
                          names[i]);
    const char *reason = unavailable_reason_name(device->last_unavailable_reason);
    if (reason)
        buffer_printf(&others, " (last: %s)", reason);
    table_add(table, name);
    add_durations(table, &device->measured);
    table_add(table, others.length ? others.data : "none");
    table->fields.failed |= others.failed;
}

static void write_after_gap(struct table *table, struct buffer *out)
{
    buffer_append_char(out, '\n');
    table_finish(table, out);
}

void checkpoints_write_text(const void *section, struct buffer *out)
{
    const struct meter_section *recorders = section;
    for (size_t i = 0; i < recorders->count; i++) {
        const tare_checkpoint_snapshot *figures = &recorders->meters[i].figures.checkpoint;
        write_section_heading(out, "checkpoint", recorders->meters[i].name);
        struct table table = {.alignment = "lrrrr", .indent = SECTION_INDENT};
        table_add_all(&table, "host time", "calls", "total", "mean", "max");
        add_phases(&table, "capture", host_phase_names, figures->capture.phases, HOST_PHASE_COUNT);
        add_phases(&table, "restore", host_phase_names, figures->restore.phases, HOST_PHASE_COUNT);
        add_phases(&table, "cache", cache_phase_names, figures->cache, CACHE_PHASE_COUNT);
        table_finish(&table, out);

        table = copies_table("copies", SECTION_INDENT);
        add_copies(&table, "capture submitted", &figures->capture.submitted_copies);
        add_copies(&table, "capture indeterminate", &figures->capture.indeterminate_copies);
        add_copies(&table, "restore submitted", &figures->restore.submitted_copies);
        add_copies(&table, "restore indeterminate", &figures->restore.indeterminate_copies);
        write_after_gap(&table, out);

        table = device_table("device time", SECTION_INDENT);
        add_device(&table, "capture", &figures->capture.device_execution);
        add_device(&table, "restore", &figures->restore.device_execution);
        write_after_gap(&table, out);
    }
}

void device_timers_write_text(const void *section, struct buffer *out)
{
    const struct meter_section *timers = section;
    struct table table = device_table("device timer", 2);
    for (size_t i = 0; i < timers->count; i++)
        add_device(&table, timers->meters[i].name, &timers->meters[i].figures.device);
    write_after_gap(&table, out);
}

void copy_meters_write_text(const void *section, struct buffer *out)
{
    const struct meter_section *meters = section;
    struct table table = copies_table("copy meter", 2);
    for (size_t i = 0; i < meters->count; i++)
        add_copies(&table, meters->meters[i].name, &meters->meters[i].figures.copies);
    write_after_gap(&table, out);
}
