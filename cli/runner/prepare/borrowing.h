/* Borrowing: a side that has a worktree is built from the sources in the user's own checkout. */
#pragma once

#include "runner/prepare/prepared_run.h"

/* Builds the side under a watch, if it has a worktree and its build is told of the user's checkout,
   and notes in the side what it borrowed. STEP_FAILED means that it is still to be built: there was
   no need of a watch, or no way, or the build failed under it. */
enum step borrowing_watch_build(struct prepared_run *run, enum side side, const char *scratch,
                                struct error *error);
