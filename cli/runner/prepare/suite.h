/* Runs a suite's benchmarks one at a time, each as a cell of its own, so that a benchmark's
   two runs in a pair are adjacent. */
#pragma once

#include "runner/lane/lane.h"
#include "runner/prepare/prepared_run.h"

/* Once the sides are built: lists the benchmarks of both into the record, and gives the
   run a cell for each. */
enum step suite_list_cells(struct prepared_run *run, struct lane *lane, struct record *record,
                           struct error *error);

/* Whether the cell is a listed benchmark that only the other side has. */
bool suite_side_lacks(const struct prepared_run *run, const struct slot *slot);

/* The command of a trial, which the caller frees, with the variables that it needs added. */
char *suite_command(const struct prepared_run *run, const struct slot *slot, const char *scratch,
                    struct text_pairs *environment);
