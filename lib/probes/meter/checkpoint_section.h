/* The checkpoint recorders, device timers and copy meters of a process in a snapshot:
   process_section(process, &checkpoint_probe) and the like. They show what was recorded
   since each one's last reset, so their figures can fall. A merged process has only their
   derived series, and subtraction leaves them whole. */
#pragma once

#include <tare/checkpoint.h>

#include "snapshot/probe.h"

enum {
    HOST_PHASE_COUNT = TARE_PHASE_PUBLICATION + 1,
    CACHE_PHASE_COUNT = TARE_CACHE_ABANDONED_RECOVERY + 1,
    ANSWER_COUNT = TARE_ANSWER_DURATION_OVERFLOW + 1,
};

/* The member that goes with the probe. */
union meter_figures {
    tare_checkpoint_snapshot checkpoint;
    tare_device_execution device;
    tare_copies copies;
};

struct meter_reading {
    const char *name;
    union meter_figures figures;
};

struct meter_section {
    struct meter_reading *meters; /* oldest first */
    size_t count;
};

extern const struct probe_type checkpoint_probe;
extern const struct probe_type device_timer_probe;
extern const struct probe_type copy_meter_probe;

extern const char *const host_phase_names[HOST_PHASE_COUNT];
extern const char *const cache_phase_names[CACHE_PHASE_COUNT];

/* "backend_unsupported" and the like for a last_unavailable_reason; NULL for none. */
extern const char *const unavailable_reason_names[ANSWER_COUNT];
static inline const char *unavailable_reason_name(uint64_t reason)
{
    return reason < ANSWER_COUNT ? unavailable_reason_names[reason] : NULL;
}
