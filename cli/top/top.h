/* The live dashboard. */
#pragma once

#include "util/error.h"

/* Runs until the user quits. `target` is as for snapshot_open. With an `interval` of 0
   it chooses its own. */
bool top_run(const char *target, double interval, struct error *error);
