/* What a running service's processes have used so far, read from outside them. */
#pragma once

#include "base/buffer.h"
#include "os/process_tree.h"

struct service_usage {
    struct process_tree processes;
    uint64_t cpu_ns;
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

/* Whether one of the earlier reading's processes has ended since, or is about to. */
bool service_usage_lost_process(const struct service_usage *before);

/* The name of a program that was replaced by a new process between the readings, or NULL. */
const char *service_usage_restarted(const struct service_usage *before,
                                    const struct service_usage *after);

/* Appends the reading as one pod of a resource snapshot. */
void service_usage_write_pod(const struct service_usage *usage, const char *name,
                             uint64_t start_ticks, struct buffer *out);
