/* The sources of the sides that are built in place, which a resumed run must find unchanged. */
#pragma once

#include "rundir/journal.h"
#include "runner/prepare/footprint.h"
#include "runner/prepare/prepared_run.h"

/* Saves their digests in the run directory, or one of them all in the record, or holds them against
   those that were saved. The executables that the record has digests of are left to journal_resume.
 */
bool sources_check(const struct prepared_run *run, const struct journal *journal,
                   struct record *record, struct error *error);

/* Adds what a watched run read, if it was there before the builds and is not yet `known`. */
bool sources_add_used(const struct prepared_run *run, const struct journal *journal,
                      const struct footprint *used, const struct name_table *known,
                      struct error *error);
