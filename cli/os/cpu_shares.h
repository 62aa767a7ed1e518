/* Shares the CPUs out among lanes. */
#pragma once

#include <sched.h>

#include "base/vector.h"

struct cpu_shares VECTOR_OF(cpu_set_t);

/* At most `wanted` disjoint parts of `cpus`, all of one size, which together stay within the
   cgroup's CPU quota. The caller frees them. */
struct cpu_shares cpu_share_out(const cpu_set_t *cpus, size_t wanted);

/* The CPUs that the calling thread may use. */
cpu_set_t cpus_of_thread(void);
/* Keeps the calling thread, and what it starts, on those. Sets errno on failure. */
bool cpus_keep_to(const cpu_set_t *cpus);
