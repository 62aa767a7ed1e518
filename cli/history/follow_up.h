/* What someone who is told of a shift needs next: whether it is news, and how to find its commit.
 */
#pragma once

#include "history/analysis.h"

/* Gives each shift its follow-up. A shift is new if its series showed none there at `since`, which
   is a run, a revision or a time; or with NULL, before the latest revision's run. */
bool follow_shifts_up(struct analyses *analyses, struct database *database, const struct past *past,
                      const char *since, double least_change, struct error *error);

/* Those that are new, and not for the better. */
size_t count_alerts(const struct analyses *analyses);
