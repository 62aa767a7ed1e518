/* Finds the writers of segments through /proc, where a lock or a PID does not tell enough. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The PID by which a process knows itself, if it is in a namespace below that of /proc; else 0. */
int64_t writer_inner_pid(int64_t pid);

/* Calls `visit` for each mapping through which the process writes a segment, with its path as the
   process sees it, until that gives true. Gives 0 then, and otherwise an errno. */
int writer_each_segment(int64_t pid, bool (*visit)(const char *path, uint64_t inode, void *context),
                        void *context);

/* Whether a segment that has no lock has a writer all the same. On overlayfs a mapping holds the
   file below, so the lock goes with the last descriptor. The PID and namespace are the header's. */
bool writer_outlives_lock(int file, uint64_t pid, uint64_t pid_namespace);
