/* After the trials: profiles the cells that failed, or all that were asked for, in a few more
   trials that are not judged. */
#pragma once

#include "runner/schedule/progress.h"
#include "runner/trial/trial.h"

struct where {
    const struct prepared_run *run;
    struct lane *lane;
    struct record *record;
    struct progress *progress;
    const char *valgrind; /* where it stands in for hardware counters; else NULL */
    void *context;
    /* Runs the cell's setup, unless this run has: a resumed one may find the cell finished. */
    enum step (*set_up)(void *context, size_t cell, struct error *error);
};

/* Adds profiles to the record. Its trials are whole by now, so a failure is only a warning. */
void where_take(const struct where *where);
