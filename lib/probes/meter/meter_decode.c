/* Turns the records of checkpoint recorders, device timers and copy meters into a
   snapshot's sections and series. Device time and host time have different names, and so
   do submitted and indeterminate copies, so that no sum over a label can mix them. */
#include "probes/common/derived_series.h"
#include "probes/meter/meter.h"

const char *const host_phase_names[HOST_PHASE_COUNT] = {"prepare_claim", "encode_submit",
                                                        "fence_recovery", "publication"};
const char *const cache_phase_names[CACHE_PHASE_COUNT] = {
    "maintenance", "replacement_drop", "eviction_drop", "index_publication", "abandoned_recovery"};

const char *const unavailable_reason_names[ANSWER_COUNT] = {
    [TARE_ANSWER_BACKEND_UNSUPPORTED] = "backend_unsupported",
    [TARE_ANSWER_BACKEND_MEASUREMENT_FAILED] = "backend_measurement_failed",
    [TARE_ANSWER_DURATION_OVERFLOW] = "duration_overflow",
};

struct phase_metrics {
    struct snapshot_metric calls, seconds, max_seconds;
};

struct copy_metrics {
    struct snapshot_metric copies, bytes, commands, max_bytes, max_commands;
};

struct device_metrics {
    struct snapshot_metric receipts, seconds, max_seconds;
};

#define PHASE_METRICS(prefix, phase, labels)                                                       \
    DERIVED_TOTAL(prefix "_calls_total", "Calls of " phase ".", labels),                           \
        DERIVED_TOTAL_SECONDS(prefix "_seconds_total",                                             \
                              "Host time in " phase ". Phases may overlap: do not sum them.",      \
                              labels),                                                             \
        DERIVED_MAX_SECONDS(prefix "_max_seconds", "The longest call of " phase ".", labels)

#define COPY_METRICS(prefix, transfers, labels)                                                    \
    DERIVED_TOTAL(prefix "_copies_total", "The number of " transfers ".", labels),                 \
        DERIVED_TOTAL(prefix "_bytes_total", "Bytes in " transfers ".", labels),                   \
        DERIVED_TOTAL(prefix "_commands_total", "Copy commands in " transfers ".", labels),        \
        DERIVED_MAX(prefix "_max_bytes", "The most bytes in one of the " transfers ".", labels),   \
        DERIVED_MAX(prefix "_max_commands", "The most commands in one of the " transfers ".",      \
                    labels)

#define DEVICE_METRICS(prefix, labels, outcome_labels)                                             \
    DERIVED_TOTAL(prefix "_receipts_total", "Operations on a device, by how their timing ended.",  \
                  outcome_labels),                                                                 \
        DERIVED_TOTAL_SECONDS(prefix "_seconds_total",                                             \
                              "Device time of the measured operations. Never add host time.",      \
                              labels),                                                             \
        DERIVED_MAX_SECONDS(prefix "_max_seconds", "The longest measured operation.", labels)

static const char *const operation_labels[] = {"checkpoint", "operation"};
static const char *const outcome_labels[] = {"checkpoint", "operation", "outcome"};
static const char *const phase_labels[] = {"checkpoint", "operation", "phase"};
static const char *const cache_labels[] = {"checkpoint", "phase"};
static const char *const timer_labels[] = {"timer"};
static const char *const timer_outcome_labels[] = {"outcome", "timer"};
static const char *const meter_labels[] = {"meter"};

static const struct phase_metrics host_metrics = {
    PHASE_METRICS("tare_checkpoint_host", "a phase of capture or restore", phase_labels)};
static const struct phase_metrics cache_metrics = {
    PHASE_METRICS("tare_checkpoint_cache", "a phase of the cache", cache_labels)};
static const struct copy_metrics submitted_metrics = {
    COPY_METRICS("tare_checkpoint_submitted", "submitted transfers", operation_labels)};
static const struct copy_metrics indeterminate_metrics = {COPY_METRICS(
    "tare_checkpoint_indeterminate", "transfers that may have been submitted", operation_labels)};
static const struct copy_metrics meter_metrics = {
    COPY_METRICS("tare_copy_meter", "transfers", meter_labels)};
static const struct device_metrics execution_metrics = {
    DEVICE_METRICS("tare_checkpoint_device", operation_labels, outcome_labels)};
static const struct device_metrics timer_metrics = {
    DEVICE_METRICS("tare_device_timer", timer_labels, timer_outcome_labels)};

static bool derive_phase(struct snapshot_process *process, const struct phase_metrics *metrics,
                         const char *const *labels, const tare_durations *phase)
{
    return derive_series(process, &metrics->calls, labels, phase->samples) &&
           derive_series(process, &metrics->seconds, labels, phase->total_ns) &&
           (!phase->samples ||
            derive_series(process, &metrics->max_seconds, labels, phase->max_ns));
}

static bool derive_copies(struct snapshot_process *process, const struct copy_metrics *metrics,
                          const char *const *labels, const tare_copies *copies)
{
    return derive_series(process, &metrics->copies, labels, copies->samples) &&
           derive_series(process, &metrics->bytes, labels, copies->total_bytes) &&
           derive_series(process, &metrics->commands, labels, copies->total_commands) &&
           (!copies->samples ||
            (derive_series(process, &metrics->max_bytes, labels, copies->max_bytes) &&
             derive_series(process, &metrics->max_commands, labels, copies->max_commands)));
}

/* The labels are those of `receipts`, and `outcome` points at the one to fill in. Until
   something is measured there is no series of seconds: a 0 would pass any budget. */
static bool derive_device(struct snapshot_process *process, const struct device_metrics *metrics,
                          const char **labels, const char **outcome,
                          const tare_device_execution *device)
{
    const struct {
        const char *name;
        uint64_t count;
    } outcomes[] = {
        {"measured", device->measured.samples},
        {"not_requested", device->not_requested},
        {"failed_or_unproven", device->failed_or_unproven},
        {"not_reported", device->not_reported},
        {"unavailable", device->unavailable},
    };
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        *outcome = outcomes[i].name;
        if (!derive_series(process, &metrics->receipts, labels, outcomes[i].count))
            return false;
    }
    const char *const *others = outcome == labels ? labels + 1 : labels;
    return !device->measured.samples ||
           (derive_series(process, &metrics->seconds, others, device->measured.total_ns) &&
            derive_series(process, &metrics->max_seconds, others, device->measured.max_ns));
}

static bool derive_operation(struct snapshot_process *process, const char *name,
                             const char *operation, const tare_operation_snapshot *figures)
{
    const char *labels[] = {name, operation, NULL};
    for (size_t i = 0; i < HOST_PHASE_COUNT; i++) {
        labels[2] = host_phase_names[i];
        if (!derive_phase(process, &host_metrics, labels, &figures->phases[i]))
            return false;
    }
    return derive_copies(process, &submitted_metrics, labels, &figures->submitted_copies) &&
           derive_copies(process, &indeterminate_metrics, labels, &figures->indeterminate_copies) &&
           derive_device(process, &execution_metrics, labels, &labels[2],
                         &figures->device_execution);
}

static bool derive_checkpoint(struct snapshot_process *process, const struct meter_reading *life)
{
    const tare_checkpoint_snapshot *figures = &life->figures.checkpoint;
    for (size_t i = 0; i < CACHE_PHASE_COUNT; i++) {
        const char *labels[] = {life->name, cache_phase_names[i]};
        if (!derive_phase(process, &cache_metrics, labels, &figures->cache[i]))
            return false;
    }
    return derive_operation(process, life->name, "capture", &figures->capture) &&
           derive_operation(process, life->name, "restore", &figures->restore);
}

static bool derive_device_timer(struct snapshot_process *process, const struct meter_reading *life)
{
    const char *labels[] = {NULL, life->name};
    return derive_device(process, &timer_metrics, labels, &labels[0], &life->figures.device);
}

static bool derive_copy_meter(struct snapshot_process *process, const struct meter_reading *life)
{
    return derive_copies(process, &meter_metrics, &life->name, &life->figures.copies);
}

static bool decode_meters(struct snapshot_process *process, const struct probe_reading *readings,
                          size_t count, void **made, size_t size,
                          bool (*derive)(struct snapshot_process *, const struct meter_reading *))
{
    struct meter_section *section = *made = process_allocate(process, sizeof *section);
    if (!section || !(section->meters = process_allocate(process, count * sizeof *section->meters)))
        return false;
    for (const struct probe_reading *record = readings; record < readings + count; record++) {
        if (record->value && record->value_size != 2 * size) {
            process->incomplete = "the record of a checkpoint recorder, device timer or copy "
                                  "meter is malformed, and is absent";
            continue;
        }
        struct meter_reading *recent = &section->meters[section->count++];
        struct meter_reading life = {.name = recent->name = record->name};
        if (record->value) {
            memcpy(&recent->figures, record->value, size);
            memcpy(&life.figures, (const char *)record->value + size, size);
        }
        if (!derive(process, &life))
            return false;
    }
    return true;
}

static bool decode_checkpoints(struct snapshot_process *process,
                               const struct probe_reading *readings, size_t count, void **section)
{
    return decode_meters(process, readings, count, section, sizeof(tare_checkpoint_snapshot),
                         derive_checkpoint);
}

static bool decode_device_timers(struct snapshot_process *process,
                                 const struct probe_reading *readings, size_t count, void **section)
{
    return decode_meters(process, readings, count, section, sizeof(tare_device_execution),
                         derive_device_timer);
}

static bool decode_copy_meters(struct snapshot_process *process,
                               const struct probe_reading *readings, size_t count, void **section)
{
    return decode_meters(process, readings, count, section, sizeof(tare_copies), derive_copy_meter);
}

const struct probe_type checkpoint_probe = {
    .name = CHECKPOINT_PROBE_NAME,
    .decode = decode_checkpoints,
    .shape = &checkpoints_shape,
};

const struct probe_type device_timer_probe = {
    .name = DEVICE_TIMER_PROBE_NAME,
    .decode = decode_device_timers,
    .shape = &device_timers_shape,
};

const struct probe_type copy_meter_probe = {
    .name = COPY_METER_PROBE_NAME,
    .decode = decode_copy_meters,
    .shape = &copy_meters_shape,
};
