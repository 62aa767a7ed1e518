/* One unjudged trial under valgrind, for each function's exact count of instructions. */
#pragma once

#include "runner/trial/trial.h"

/* Adds the side's one run to the profile. `timeout_seconds`, unless it is 0, is for a cell that has
   no limit of its own. */
enum step counted_trial(const struct prepared_run *run, struct lane *lane, struct slot slot,
                        const char *valgrind, double timeout_seconds, struct profile *profile,
                        struct error *error);
