/* The stopwatch behind timed scopes. The clock is most of a timer's cost, so it reads
   the processor's cycle counter, once that is known to be sound and its rate is known.
   Until then, and with TARE_CLOCK=monotonic, it reads CLOCK_MONOTONIC. */
#pragma once

#include "segment/segment.h"

/* Nanoseconds per cycle, times 2^32; 0 while the cycle counter is not in use. */
extern uint64_t cycle_scale __attribute__((visibility("hidden")));

/* Asks the system whether the cycle counter is sound. Under the lock, when a segment is made:
   later the host may be in a sandbox. */
void clock_set_up(void);

/* CLOCK_MONOTONIC; on the way it calibrates the cycle counter when that is due. */
uint64_t calibrating_ns(void);

/* A token, never 0: twice the reading, plus 1 if that was the cycle counter's. */
static inline uint64_t stopwatch_start(void)
{
    return LOAD_RELAXED(&cycle_scale) ? read_cycles() << 1 | 1 : calibrating_ns() << 1;
}

static inline uint64_t stopwatch_elapsed_ns(uint64_t token)
{
    if (!(token & 1))
        return saturating_subtract(monotonic_ns(), token >> 1);
    /* The counters of two cores may differ by a few cycles. */
    int64_t doubled = (int64_t)((read_cycles() << 1 | 1) - token);
    __extension__ unsigned __int128 scaled = doubled > 0 ? (uint64_t)doubled : 0;
    return (uint64_t)(scaled * LOAD_RELAXED(&cycle_scale) >> 33);
}
