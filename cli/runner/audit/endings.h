/* How the programs of a cell's two rehearsals ended. */
#pragma once

#include "runner/prepare/footprint.h"
#include "runner/prepare/prepared_run.h"

/* STEP_FAILED if one of the candidate's programs failed where the reference's did not, and whatever
   started it passed over that. Lesser signs of the same are warnings. */
enum step endings_check(const struct prepared_run *run, size_t cell,
                        const struct footprint footprints[SIDE_COUNT], struct record *record,
                        struct error *error);
