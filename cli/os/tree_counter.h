/* The kernel's counters over all that a process goes on to start, whoever reaps it. The launcher
   links this too, so it needs libc alone. */
#pragma once

#include <sys/types.h>

#include "os/launch_protocol.h"

enum tree_event { TREE_INSTRUCTIONS, TREE_CYCLES, TREE_CPU_NS };
enum { MOST_CORE_KINDS = 4 };

struct counter_reading {
    uint64_t value, enabled_ns, running_ns;
};

/* A hybrid CPU counts on each kind of core apart, so there is a part for each. */
struct tree_counter {
    int error; /* an errno, if it could not be opened */
    size_t count;
    int descriptors[MOST_CORE_KINDS];
    int anchor; /* a descriptor, or 0 */
    struct counter_reading last[MOST_CORE_KINDS];
};

/* `pid` is a launcher, or 0 for the caller. It is not counted itself. */
struct tree_counter tree_counter_open(pid_t pid, enum tree_event event);

/* The count since the last call. */
struct optional_count tree_counter_take(struct tree_counter *counter);

void tree_counter_close(struct tree_counter *counter);

/* The sum of the parts' gains, unless together they ran for only some of the time. */
struct optional_count counter_gains_add_up(const struct counter_reading *gains, size_t count);

/* All the time so far that a hypervisor or an interrupt took from the machine's processes.
   TREE_CPU_NS has their share of it, and their own CPU times may not. */
uint64_t stolen_ns(void);

/* Whether `counted_ns`, from TREE_CPU_NS, shows work that the processes' own figures lack.
   `is_likely` says that one of them ignores SIGCHLD. */
bool work_was_lost(uint64_t counted_ns, uint64_t reported_ns, uint64_t stolen_before_ns,
                   bool is_likely);
