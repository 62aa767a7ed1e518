/* What checkpoint recorders, device timers and copy meters have in common: a name, and a
   struct of figures that changes under the library's lock and is read whole.

   The published value is that struct twice: since the last reset, for snapshots, and then
   for the meter's life, for exported series. A forked child starts both from zero.
   Every call takes a NULL meter. */
#pragma once

#include "instruments/probe_record.h"
#include "probes/meter/checkpoint_section.h"

#define CHECKPOINT_PROBE_NAME "checkpoints"
#define DEVICE_TIMER_PROBE_NAME "device_timers"
#define COPY_METER_PROBE_NAME "copy_meters"

extern const struct member checkpoints_shape, device_timers_shape, copy_meters_shape;

struct meter;

/* One static object for each of the three. */
struct meter_kind {
    struct probe_record_type record_type;
    const char *noun; /* "a copy meter" */
    size_t size;      /* of its member of meter_figures */
};

/* The meter of that kind and name, made if it is new. On failure, sets tare_last_error. */
struct meter *meter_find_or_make(struct meter_kind *kind, const char *name);
void meter_release(struct meter *meter);

/* Each adds a sample to the part of the figures that lies `offset` bytes in. */
void meter_add_duration(struct meter *meter, size_t offset, uint64_t elapsed_ns);
void meter_add_copy(struct meter *meter, size_t offset, uint64_t bytes, uint64_t commands);
void meter_add_receipt(struct meter *meter, size_t offset, tare_receipt receipt);

union meter_figures meter_read(const struct meter *meter);
void meter_reset(struct meter *meter);
