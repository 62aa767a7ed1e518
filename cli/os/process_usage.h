/* What the kernel says a snapshot's process is using now, from /proc. */
#pragma once

#include "snapshot/snapshot.h"

/* NaN stands for absent. */
struct process_usage {
    double cpu_seconds; /* user and system, of every thread, without children */
    double rss_bytes;
    double uptime_seconds;
    double open_descriptors; /* the kernel shows them only to the process's own user */
    const char *why_absent;  /* a static phrase when all are absent, else NULL */
};

/* All is absent unless the process was read from a segment, is alive, and is in this
   PID namespace: elsewhere its PID would name a stranger. Any thread may call this. */
struct process_usage process_usage_read(const struct snapshot_process *process);

/* Whether the process that had this PID at that time still runs. False if that can't be seen. */
bool process_runs_since(uint64_t pid, uint64_t pid_namespace, uint64_t since_unix_ns);

/* The way to an absolute path as that process sees it. The caller frees it. */
char *process_root_path(int64_t pid, const char *path);
