/* Warnings that a side's revision may not be the one that the user has in mind. */
#pragma once

#include "runner/prepare/prepared_run.h"

/* `commit` is what the side's `git` names. */
void revisions_check_side(const struct run_request *request, enum side side, const char *commit,
                          struct record *record);

/* Once both sides are checked out. */
void revisions_check_pair(const struct prepared_run *run, struct record *record);
