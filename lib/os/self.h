/* What the system says of this process and its machine. */
#pragma once

#include <tare/meters.h>

uint64_t self_pid(void);
/* The name that it was started under, without its folder. */
const char *self_name(void);
/* Tells apart the processes that may have one PID; 0 if unknown. */
uint64_t self_pid_namespace(void);
/* Whether it was started with rights that its caller lacks, as a set-user-ID program is. */
bool self_is_privileged(void);

/* Bits that differ between processes, even between those with one PID. */
void random_words(uint64_t words[2]);

/* These three show in the process's I/O counts, and add that many bytes to `*cost`. */
bool self_read_rss(tare_rss *rss, uint64_t *cost);
bool self_read_io(uint64_t *read_bytes, uint64_t *written_bytes, uint64_t *cost);
bool self_reset_peak_rss(uint64_t *cost);

/* With the children that were waited for, since the I/O counts can't leave them out. */
struct self_usage {
    uint64_t user_ns, sys_ns, major_faults, minor_faults, block_in, block_out, context_switches;
};
bool self_read_usage(struct self_usage *usage);

/* Go's runtime goes round libc, for memory and system calls alike. */
bool self_is_go(void);

/* The heap in use, by the allocator's own statistics. */
bool self_read_allocator(uint64_t *held_bytes);

/* Empty or 0 where it is unknown. */
struct machine_facts {
    char os[16], architecture[72], kernel[72];
    uint64_t logical_cpus;
};
struct machine_facts self_machine(void);
