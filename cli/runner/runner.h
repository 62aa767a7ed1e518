/* The one runner, behind `run`, `compare` and `gate`: a contract in, a record out. */
#pragma once

#include "runner/prepare/request.h"

/* Fills an empty record, which the caller frees even after a failure. Trials that fail are
   in the record and are no error; an interrupt leaves it marked incomplete. */
bool runner_run(const struct run_request *request, struct record *record, struct error *error);

/* Refuses what this machine can't run as written; starts nothing. */
bool runner_check(const struct run_request *request, struct error *error);
