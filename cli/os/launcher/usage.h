/* Adds up what the launcher's descendants used, as they are reaped. */
#pragma once

#include <sys/types.h>

#include "os/launch_protocol.h"

struct hardware_counter {
    int descriptor; /* minus the errno where it could not be opened */
    struct counter_reading {
        uint64_t value, enabled_ns, running_ns;
    } at_start;
};

/* Zero-initialise, then call usage_open once. */
struct usage_meter {
    int io_descriptor;
    bool has_counters;
    struct hardware_counter instructions, cycles;
    struct tree_usage total;
};

void usage_open(struct usage_meter *meter);

/* Starts the total again, for the command that is about to be started. */
void usage_begin(struct usage_meter *meter, bool with_counters);

/* Like waitpid(-1, status, WNOHANG | WUNTRACED), adding the child's usage to the total. */
pid_t usage_reap(struct usage_meter *meter, int *status);

struct tree_usage usage_end(struct usage_meter *meter);
