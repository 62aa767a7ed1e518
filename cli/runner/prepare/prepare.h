/* All that comes before the first trial. */
#pragma once

#include "rundir/journal.h"
#include "runner/lane/lane.h"
#include "runner/prepare/prepared_run.h"
#include "runner/schedule/progress.h"

/* Builds the sides and lists their cells on `lane`, which must outlast the run, and fills an empty
   record with all but its trials. The caller frees both even after a failure. */
enum step prepare_run(struct prepared_run *run, const struct run_request *request,
                      struct lane *lane, const struct journal *journal, struct progress *progress,
                      struct record *record, struct error *error);
