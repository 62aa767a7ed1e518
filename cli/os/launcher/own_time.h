/* A command's own time, while it shares one CPU with the other side of a lockstep pair: the CPU
   time of its tree, and the time in which no thread of the tree could run. For one thread that is
   its wall time less its wait for the CPU. */
#pragma once

#include <sched.h>

#include "os/launch_protocol.h"
#include "os/launcher/sleep_sum.h"

/* The looks for which one process was followed. */
struct spell {
    struct sleep_sum sum;
    uint64_t sampled_ns; /* what they counted as blocked */
};

/* Set `timer` to -1 before the first use. */
struct own_timer {
    int timer;          /* readable when the next look is due; -1 unless a command is being timed */
    int last_runner;    /* the stat file of the thread that was last seen runnable, or -1 */
    pid_t last_process; /* that thread's, and its CPU time at the last look */
    uint64_t last_cpu_ns;
    pid_t newest_process;
    cpu_set_t usual_cpus;
    bool was_blocked;
    bool saw_threads;
    unsigned handovers; /* from one runnable process to another */
    uint64_t looked_ns;
    uint64_t blocked_ns;
    uint64_t seen_cpu_ns;   /* of the processes that were seen runnable */
    uint64_t marked_cpu_ns; /* that, at the last look */
    struct spell spell, busiest_spell;
    struct own_timeline timeline;
};

/* Moves the launcher, and so the command that it starts next, to that CPU. Gives an errno, or 0. */
int own_timer_begin(struct own_timer *own, int cpu, int output);

/* These two do nothing unless a command is being timed. */
void own_timer_look(struct own_timer *own);
/* `reaped` is what the processes that have ended used. */
void own_timer_end(struct own_timer *own, const struct tree_usage *reaped, bool any_left,
                   struct launch_reply *reply);
