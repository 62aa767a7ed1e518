/* One thread's samples from perf_event, which copies the top of its stack without stopping it. */
#pragma once

#include "os/sampler/traced_process.h"

struct perf_ring;

struct perf_sample {
    uint64_t at_ns;
    uint64_t weight_ns; /* CPU time since the last one, so that lost samples lose no time */
    struct registers registers;
};

/* NULL, with errno, unless the thread may be sampled in the kernel too: time there would otherwise
   go missing. */
struct perf_ring *perf_ring_open(pid_t thread, uint64_t period_ns);

/* False if there is none. The window holds until the next call. */
bool perf_ring_next(struct perf_ring *ring, struct perf_sample *sample,
                    struct stack_window *window);

void perf_ring_close(struct perf_ring *ring);
