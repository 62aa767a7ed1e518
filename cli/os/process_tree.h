/* A process's descendants, from /proc. The launcher links this too, so it needs libc alone. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/vector.h"

/* The `reaped_` figures are those of the children that it has waited for. */
struct tree_process {
    pid_t pid, parent;
    char name[16];
    bool ended;       /* a zombie, or on the way there */
    bool only_forked; /* it runs its parent's program */
    bool disowns;     /* it ignores SIGCHLD, so its children's figures reach nobody */
    uint64_t start_ticks;
    uint64_t rss_pages;
    uint64_t user_ticks, sys_ticks, reaped_user_ticks, reaped_sys_ticks;
    uint64_t minor_faults, major_faults, reaped_minor_faults, reaped_major_faults;
};
struct process_tree VECTOR_OF(struct tree_process);

/* False if the process is gone. */
bool tree_process_read(pid_t pid, struct tree_process *process);
/* The same through an open /proc/PID, which no later process of that PID can answer. */
bool tree_process_read_at(int folder, struct tree_process *process);

/* Fills an empty list with all below `root`, parents before their children. */
bool process_tree_list(pid_t root, struct process_tree *tree);

/* The sum of their resident sets just now. */
uint64_t process_tree_rss_bytes(pid_t root);

/* These read the start of a file, or of /proc/PID/NAME, as text, which is empty on failure. */
bool read_start(int folder, const char *path, char *text, size_t size);
bool proc_read(pid_t pid, const char *name, char *text, size_t size);

/* The number after the line start `label`, as in "VmHWM:"; 0 if there is none. */
uint64_t proc_field(const char *text, const char *label);
