/* Checkpoint recorders, device timers and copy meters in a snapshot's JSON. docs/probes.md lists
   the keys. */
#include "probes/meter/meter.h"

static const struct member duration_members[] = {
    {MEMBER(tare_durations, samples)},
    {MEMBER(tare_durations, total_ns)},
    {MEMBER(tare_durations, max_ns)},
    {0},
};

static const struct member copy_members[] = {
    {MEMBER(tare_copies, samples)},      {MEMBER(tare_copies, total_bytes)},
    {MEMBER(tare_copies, max_bytes)},    {MEMBER(tare_copies, total_commands)},
    {MEMBER(tare_copies, max_commands)}, {0},
};

static const struct member device_members[] = {
    {MEMBER(tare_device_execution, measured), OBJECT_OF(duration_members)},
    {MEMBER(tare_device_execution, not_requested)},
    {MEMBER(tare_device_execution, failed_or_unproven)},
    {MEMBER(tare_device_execution, not_reported)},
    {MEMBER(tare_device_execution, unavailable)},
    {MEMBER(tare_device_execution, last_unavailable_reason), MEMBER_CHOICE, MEMBER_OPTIONAL,
     .names = unavailable_reason_names, .limit = ANSWER_COUNT},
    {0},
};

static const struct member operation_members[] = {
    {EACH_OF(tare_operation_snapshot, phases, host_phase_names, duration_members)},
    {MEMBER(tare_operation_snapshot, submitted_copies), OBJECT_OF(copy_members)},
    {MEMBER(tare_operation_snapshot, indeterminate_copies), OBJECT_OF(copy_members)},
    {MEMBER(tare_operation_snapshot, device_execution), OBJECT_OF(device_members)},
    {0},
};

static const struct member cache_members[] = {
    {EACH_OF(tare_checkpoint_snapshot, cache, cache_phase_names, duration_members)},
    {0},
};

static const struct member checkpoint_members[] = {
    {MEMBER(tare_checkpoint_snapshot, capture), OBJECT_OF(operation_members)},
    {MEMBER(tare_checkpoint_snapshot, restore), OBJECT_OF(operation_members)},
    {"cache", .size = sizeof(tare_checkpoint_snapshot), OBJECT_OF(cache_members)},
    {0},
};

#define METERS(table)                                                                              \
    LIST_OF(struct meter_section, meters, count,                                                   \
            ((const struct member[]){{MEMBER(struct meter_reading, name), MEMBER_TEXT},            \
                                     {MEMBER_AT(struct meter_reading, figures), OBJECT_OF(table)}, \
                                     {0}}))

const struct member checkpoints_shape = {CHECKPOINT_PROBE_NAME, METERS(checkpoint_members),
                                         .extra_depth = 2};
const struct member device_timers_shape = {DEVICE_TIMER_PROBE_NAME, METERS(device_members)};
const struct member copy_meters_shape = {COPY_METER_PROBE_NAME, METERS(copy_members)};
