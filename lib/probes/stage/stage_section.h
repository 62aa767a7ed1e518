/* The stages of a snapshot's process: `process_section(process, &stage_probe)`.
   One table names every figure, for snapshots, ledgers and records alike. */
#pragma once

#include "base/quantity.h"
#include "snapshot/probe.h"

/* Segments hold these numbers, so a new figure goes at the end. */
enum stage_figure {
    STAGE_RUNS, /* that have ended */
    STAGE_WALL,
    STAGE_CPU,
    STAGE_USER,
    STAGE_SYS,
    STAGE_PEAK_RSS,
    STAGE_RSS, /* this and its three parts are taken at the stage's end */
    STAGE_RSS_ANON,
    STAGE_RSS_FILE,
    STAGE_RSS_SHMEM,
    STAGE_PEAK_HEAP,
    STAGE_HELD_HEAP,
    STAGE_ALLOC_BYTES,
    STAGE_ALLOCS,
    STAGE_GC_COLLECTIONS,
    STAGE_GC_PAUSE,
    STAGE_GC_CPU,
    STAGE_GC_CPU_FRACTION,
    STAGE_WRITTEN,
    STAGE_READ,
    STAGE_OUTPUT,
    STAGE_FSYNCS,
    STAGE_FSYNC_P50,
    STAGE_FSYNC_P99,
    STAGE_MAJOR_FAULTS,
    STAGE_MINOR_FAULTS,
    STAGE_BLOCK_IN,
    STAGE_BLOCK_OUT,
    STAGE_CONTEXT_SWITCHES,
    STAGE_HOT_SAMPLES,
    STAGE_HOT_P50,
    STAGE_HOT_P90,
    STAGE_HOT_P99,
    STAGE_HOT_MAX,
    STAGE_HOT_RATE,
    STAGE_ITEMS,
    STAGE_ITEM_RATE,
    STAGE_ITEM_USER_RATE,
    STAGE_ALLOC_PER_ITEM,
    STAGE_FIGURE_COUNT,
};

/* How a figure comes about when a stage runs several times. */
enum stage_rule {
    STAGE_ADDS,     /* absent if any run lacks it */
    STAGE_PEAKS,    /* the greatest of the runs that have it */
    STAGE_REPORTED, /* adds over the runs for which the program gave it */
    STAGE_DERIVED,  /* worked out from the others, and not stored */
};

struct stage_figure_type {
    const char *name; /* in a record it follows "stage.NAME." */
    enum unit unit;
    enum stage_rule rule;
};
extern const struct stage_figure_type stage_figure_types[STAGE_FIGURE_COUNT];

/* Whole numbers, with times in nanoseconds. */
struct stage_amounts {
    uint64_t known; /* a bit for each figure */
    uint64_t values[STAGE_FIGURE_COUNT];
};

/* All the runs of one name. */
struct stage {
    const char *name;          /* `outer/inner` if nested */
    const char *notes;         /* or NULL */
    const char *hot_operation; /* the watched timer's series name, or NULL */
    uint64_t running;          /* runs that are open in a live process */
    uint64_t unfinished;       /* runs that a process left open when it died */
    uint64_t began_ns;         /* CLOCK_MONOTONIC at the latest begin; 0 if unknown */
    bool sampled;              /* peak and held heap come from the allocator's statistics */
    struct stage_amounts amounts;
    struct distribution syncs, hot; /* in nanoseconds */
};

struct stage_section {
    struct stage *stages; /* in the order that they first began */
    size_t count;
    /* The greatest RSS high-water mark that was reset for a stage, or 0. */
    uint64_t saved_peak_rss_bytes;
    /* What measuring the stages added to the process's own I/O counts. */
    uint64_t own_read_bytes, own_written_bytes;
};

extern const struct probe_type stage_probe;

/* The least that the process's peak RSS was, going by its stages and the marks that they reset.
   The kernel's counts are approximate, so a stage's peak may lie above any later mark. */
uint64_t stage_section_peak_rss(const struct stage_section *section);

/* In bytes: of one name, and of a nested stage's with those around it. */
enum { STAGE_NAME_LIMIT = 255, STAGE_FULL_NAME_LIMIT = 2048 };

/* NULL for a good name, or how to end the sentence "a stage's name ...". */
const char *stage_name_fault(const char *name);

/* A figure in base units (seconds, bytes), or NaN where it is absent. */
double stage_figure(const struct stage *stage, enum stage_figure figure);

/* The same exactly, for a count or a number of bytes; false for any other, or if absent. */
bool stage_whole_figure(const struct stage *stage, enum stage_figure figure, uint64_t *value);

/* Writes a figure under `key`, exactly; nothing if it is absent. */
void stage_write_figure(struct json_writer *json, const char *key, const struct stage *stage,
                        enum stage_figure figure);

/* What is no number, as a record's trial has it under "stage.NAME."; `text` may be NULL. */
struct stage_note {
    const char *name, *text;
};
enum { STAGE_NOTE_COUNT = 5 };
void stage_list_notes(const struct stage *stage, struct stage_note notes[STAGE_NOTE_COUNT]);

/* Adds the runs of `from` to `into`, whose texts are left as they are. */
bool stage_add_runs(struct stage *into, const struct stage *from);

static inline bool amounts_have(const struct stage_amounts *amounts, enum stage_figure figure)
{
    return amounts->known >> figure & 1;
}

static inline void amounts_set(struct stage_amounts *amounts, enum stage_figure figure,
                               uint64_t value)
{
    amounts->known |= UINT64_C(1) << figure;
    amounts->values[figure] = value;
}
