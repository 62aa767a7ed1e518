/* The processes that the user's target names, to choose one from. */
#pragma once

#include "os/process_usage.h"
#include "util/text.h"

/* Past this many timers and histograms, only those lately in use have their buckets read. */
enum { MOST_READ_WHOLE = 1000 };

struct catalog_entry {
    char *name; /* its program and PID, for the filter */
    uint64_t key;
    bool is_heap;   /* libtare-heap's segment, which a process has beside its own */
    size_t workers; /* those that it stands for, if it is a program; else 0 */
    struct process_usage usage;
    double cpu_share; /* of one core, since the last reading; NaN if unknown */
    double read_at;
};

/* Set `target`, as for snapshot_open, and leave the rest zero. */
struct catalog {
    const char *target;
    /* The processes, and then an empty one for each program that has several running. */
    struct snapshot snapshot;
    size_t process_count; /* without those */
    bool remote;
    VECTOR(struct catalog_entry) entries; /* one for each process */
    bool saved;                           /* from JSON, which is read only once */
    struct error problem;                 /* why it could not be read, what it skipped, or "" */
};

/* Whether it is a running process of the program, and not libtare-heap's part of one. */
bool is_worker_of(const struct snapshot_process *process, const char *program);

/* On failure the catalog is empty. */
bool catalog_refresh(struct catalog *catalog);

/* False unless there is one process, beside what an exporter keeps of the dead. Of its two
   segments, this gives the program's own. */
bool catalog_only_process(const struct catalog *catalog, size_t *position);

void catalog_free(struct catalog *catalog);
