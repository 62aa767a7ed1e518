/* The sources of the sides that are built in place, which a resumed run must find unchanged. */
#pragma once

#include "rundir/journal.h"
#include "runner/prepare/prepared_run.h"

/* Saves their digests in the run directory, or one of them all in the record, or holds them against
   those that were saved. The executables that the record has digests of are left to journal_resume.
 */
bool sources_check(const struct prepared_run *run, const struct journal *journal,
                   struct record *record, struct error *error);
