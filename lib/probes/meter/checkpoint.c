/* The checkpoint recorder: a meter whose figures are a tare_checkpoint_snapshot. */
#include "instruments/clock.h"
#include "probes/meter/meter.h"

static struct meter_kind recorder_kind = {
    {.probe = CHECKPOINT_PROBE_NAME}, "a checkpoint recorder", sizeof(tare_checkpoint_snapshot)};

/* Where a sample goes. There is no meter for an operation or phase that does not exist. */
struct place {
    struct meter *meter;
    size_t offset;
};

static struct place operation_place(tare_checkpoint *recorder, tare_operation operation,
                                    size_t offset)
{
    if ((unsigned)operation > TARE_OPERATION_RESTORE)
        return (struct place){0};
    offset += operation == TARE_OPERATION_CAPTURE ? offsetof(tare_checkpoint_snapshot, capture)
                                                  : offsetof(tare_checkpoint_snapshot, restore);
    return (struct place){(struct meter *)recorder, offset};
}

static struct place phase_place(tare_checkpoint *recorder, tare_operation operation,
                                tare_host_phase phase)
{
    return operation_place((unsigned)phase < HOST_PHASE_COUNT ? recorder : NULL, operation,
                           offsetof(tare_operation_snapshot, phases) +
                               (size_t)phase * sizeof(tare_durations));
}

static struct place cache_place(tare_checkpoint *recorder, tare_cache_phase phase)
{
    return (struct place){(unsigned)phase < CACHE_PHASE_COUNT ? (struct meter *)recorder : NULL,
                          offsetof(tare_checkpoint_snapshot, cache) +
                              (size_t)phase * sizeof(tare_durations)};
}

tare_checkpoint *tare_checkpoint_new(const char *name)
{
    return (tare_checkpoint *)meter_find_or_make(&recorder_kind, name);
}

void tare_checkpoint_release(tare_checkpoint *recorder)
{
    meter_release((struct meter *)recorder);
}

void tare_checkpoint_record_phase(tare_checkpoint *recorder, tare_operation operation,
                                  tare_host_phase phase, uint64_t elapsed_ns)
{
    struct place place = phase_place(recorder, operation, phase);
    meter_add_duration(place.meter, place.offset, elapsed_ns);
}

void tare_checkpoint_record_cache(tare_checkpoint *recorder, tare_cache_phase phase,
                                  uint64_t elapsed_ns)
{
    struct place place = cache_place(recorder, phase);
    meter_add_duration(place.meter, place.offset, elapsed_ns);
}

void tare_checkpoint_record_submitted(tare_checkpoint *recorder, tare_operation operation,
                                      uint64_t bytes, uint64_t commands)
{
    struct place place =
        operation_place(recorder, operation, offsetof(tare_operation_snapshot, submitted_copies));
    meter_add_copy(place.meter, place.offset, bytes, commands);
}

void tare_checkpoint_record_indeterminate(tare_checkpoint *recorder, tare_operation operation,
                                          uint64_t bytes, uint64_t commands)
{
    struct place place = operation_place(recorder, operation,
                                         offsetof(tare_operation_snapshot, indeterminate_copies));
    meter_add_copy(place.meter, place.offset, bytes, commands);
}

void tare_checkpoint_record_receipt(tare_checkpoint *recorder, tare_operation operation,
                                    tare_receipt receipt)
{
    struct place place =
        operation_place(recorder, operation, offsetof(tare_operation_snapshot, device_execution));
    meter_add_receipt(place.meter, place.offset, receipt);
}

static tare_phase_timing begin_at(struct place place)
{
    return (tare_phase_timing){(tare_checkpoint *)place.meter, place.offset, stopwatch_start()};
}

tare_phase_timing tare_checkpoint_begin_phase(tare_checkpoint *recorder, tare_operation operation,
                                              tare_host_phase phase)
{
    return begin_at(phase_place(recorder, operation, phase));
}

tare_phase_timing tare_checkpoint_begin_cache(tare_checkpoint *recorder, tare_cache_phase phase)
{
    return begin_at(cache_place(recorder, phase));
}

uint64_t tare_checkpoint_end(tare_phase_timing *timing)
{
    if (!timing || !timing->began_)
        return 0;
    uint64_t elapsed_ns = stopwatch_elapsed_ns(timing->began_);
    timing->began_ = 0;
    meter_add_duration((struct meter *)timing->recorder, timing->place_, elapsed_ns);
    return elapsed_ns;
}

tare_checkpoint_snapshot tare_checkpoint_read(const tare_checkpoint *recorder)
{
    return meter_read((const struct meter *)recorder).checkpoint;
}

void tare_checkpoint_reset(tare_checkpoint *recorder)
{
    meter_reset((struct meter *)recorder);
}
