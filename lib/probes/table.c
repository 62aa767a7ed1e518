/* The probes that a snapshot can hold, in the order that their sections are written. */
#include "probes/engine/engine_section.h"
#include "probes/heap/heap_section.h"
#include "probes/meter/checkpoint_section.h"
#include "probes/stage/stage_section.h"
#include "snapshot/probe.h"

const struct probe_type *const probe_types[PROBE_LIMIT + 1] = {
    &stage_probe,        &heap_probe,       &engine_probe, &checkpoint_probe,
    &device_timer_probe, &copy_meter_probe, NULL,
};
