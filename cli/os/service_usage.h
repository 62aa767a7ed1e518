/* What a running service's processes have used so far, read from outside them. */
#pragma once

#include "base/buffer.h"
#include "os/process_tree.h"
#include "os/tree_counter.h"

struct service_usage {
    struct process_tree processes;
    uint64_t cpu_ns;
    struct optional_count counted; /* the kernel's count of it, since the reading before */
    uint64_t stolen_ns;
    bool disowns;        /* one of them ignores SIGCHLD */
    bool lost_processes; /* since the reading before, so that only `counted` has their work */
    uint64_t user_ticks, sys_ticks;
    uint64_t peak_rss_bytes; /* of the largest process */
    uint64_t minor_faults, major_faults;
    /* /proc forgets those of a thread that has ended, so the later reading takes the launcher's
       total once the service has stopped. The difference may count too many, but never too few. */
    uint64_t context_switches;
    bool lacks_io;
    uint64_t read_bytes, written_bytes, block_in, block_out;
};

/* Fills a zeroed reading with all below the launcher. The caller frees `processes`. */
void service_usage_read(pid_t launcher, struct service_usage *usage);

/* Holds a reading against the launcher's TREE_CPU_NS. `before` is NULL for the first. */
void service_usage_check(struct service_usage *usage, const struct service_usage *before,
                         struct tree_counter *clock);

/* Whether one of the earlier reading's processes has ended since, or is about to. */
bool service_usage_lost_process(const struct service_usage *before);

/* The name of a program that was replaced by a new process between the readings, or NULL. */
const char *service_usage_restarted(const struct service_usage *before,
                                    const struct service_usage *after);

/* Appends the reading as one pod of a resource snapshot. */
void service_usage_write_pod(const struct service_usage *usage, const char *name,
                             uint64_t start_ticks, struct buffer *out);
