/* The lines of the Checkpoints view, apart from how they are drawn: those of each recorder,
   then of each device timer and copy meter that stands alone. */
#pragma once

#include "top/readings/watch.h"

enum line_kind { LINE_HOST, LINE_COPIES, LINE_DEVICE, LINE_CACHE, LINE_KINDS };

/* What one line says of capture, or of restore. Amounts are bytes for copies, else nanoseconds. */
struct tally {
    uint64_t count;
    bool has_amounts;
    uint64_t total;
    uint64_t max;
    uint64_t commands;
    uint64_t most_commands;
    const char *reason; /* why device time was last unavailable, or NULL */
};

struct checkpoint_line {
    const char *owner;
    const char *name;
    enum line_kind kind;
    bool of_recorder;
    size_t place; /* among a recorder's lines of its kind */
    int sides;    /* 2 for capture beside restore, else 1 */
    struct tally tallies[2];
};

/* Owners count the recorders, then the timers, then the meters. */
size_t checkpoint_owner_count(const struct snapshot_process *process);

/* False past the owner's last line. */
bool checkpoint_line_at(const struct snapshot_process *process, size_t owner, size_t position,
                        struct checkpoint_line *line);

/* One side of a recorder's line over time, as watch_trend gives it: the mean seconds where it
   has times, bytes per second for copies, and otherwise the count per second. */
int checkpoint_trend(const struct watch *watch, const struct checkpoint_line *line, int side,
                     double values[HISTORY_LENGTH]);
