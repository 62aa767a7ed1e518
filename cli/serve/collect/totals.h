/* Folded totals: what each program's processes counted before they ended or removed a
   series. Of gauges, only the probes' maxima are folded. */
#pragma once

#include "snapshot/snapshot.h"

enum {
    MOST_FOLDED_SERIES = 1000000,
    /* Meanings of one name in one program, as its releases change a type or some bounds. */
    MOST_MEANINGS = 16,
};

/* Zero-initialise to use. */
struct totals {
    /* One process per program, with PID 0. A series whose name has another meaning there
       goes to a further process of that program, so later ones hold the newer meanings. */
    struct snapshot programs;
    size_t series_count;
    uint64_t dropped_series; /* for being past a limit */
};

/* No process before `first` may be the program's. */
void totals_add_series(struct totals *totals, size_t first, const char *program,
                       const struct snapshot_series *series);
void totals_add_process(struct totals *totals, const struct snapshot_process *process);

/* Drops the series of `unwanted` from its program's totals. False if they had none. */
bool totals_forget(struct totals *totals, struct snapshot_process *unwanted);
