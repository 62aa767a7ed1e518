/* How long a process of one thread has slept, by the kernel's own figures. Looks can only sample a
   run of short waits; this has their sum. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Zero-initialise for each process. */
struct sleep_sum {
    uint64_t slept_ns;
    uint64_t ran_ns; /* its CPU time; 0 where the kernel keeps no figures */
    uint64_t looked_ns;
    uint64_t away_ns; /* the clock less its time on or waiting for the CPU, as last known */
    uint64_t sleeps;
};

/* False if it gave no figures. */
bool sleep_sum_look(struct sleep_sum *sum, pid_t pid, bool is_asleep, uint64_t now_ns);
