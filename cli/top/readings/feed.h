/* Where a watch gets its readings: one process or a program's workers merged, from their segments
   or from an exporter. */
#pragma once

#include "snapshot/reader.h"
#include "top/readings/catalog.h"

/* Its segment is held open, so that the final values can be read once it is removed. */
struct worker {
    int file;
    char *path;
    double cpu_seconds; /* at its last reading */
};

struct feed {
    const char *url; /* or NULL */
    bool saved;
    char *program; /* NULL unless it merges */
    char id[SEGMENT_ID_SIZE];
    size_t running; /* workers, at the last reading */
    struct process_usage usage;

    VECTOR(struct worker) workers;
    char *folder;                     /* where new ones appear, or NULL */
    struct name_table seen;           /* the names there that need no second look */
    struct snapshot_process departed; /* what those that ended had counted, so that no sum falls */
    double departed_cpu_seconds;
};

enum feed_result { FEED_READ, FEED_FAILED, FEED_GONE };

/* Fills a zeroed feed, and leaves its first reading at that position of the catalog. False, with
   a message, if there will be no more though the process was running. */
bool feed_open(struct feed *feed, struct catalog *catalog, size_t position, struct error *error);

/* Fills an empty process, or leaves a message. `choice` may be NULL. */
enum feed_result feed_read(struct feed *feed, const struct bucket_choice *choice,
                           struct snapshot_process *process, struct error *error);

void feed_free(struct feed *feed);
