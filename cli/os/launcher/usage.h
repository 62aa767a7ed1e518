/* Adds up what the launcher's descendants used, as they are reaped. */
#pragma once

#include "os/tree_counter.h"

/* Zero-initialise, then call usage_open once. */
struct usage_meter {
    int io_descriptor;
    bool has_counters;
    struct tree_counter instructions, cycles, clock;
    uint64_t stolen_before_ns;
    int64_t stolen_period; /* the 20 ms in which that was read */
    unsigned reaped;
    bool saw_disowner; /* a process that ignored SIGCHLD, and was not the last to be started */
    struct tree_usage total;
};

void usage_open(struct usage_meter *meter);

/* Starts the total again, for the command that is about to be started. */
void usage_begin(struct usage_meter *meter, bool with_counters);

/* Like waitpid(-1, status, WNOHANG | WUNTRACED), adding the child's usage to the total. */
pid_t usage_reap(struct usage_meter *meter, int *status);

struct tree_usage usage_end(struct usage_meter *meter);
