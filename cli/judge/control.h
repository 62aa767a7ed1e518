/* The plain pairs that check a lockstep result. Sharing a CPU distorts a change in working set,
   and hides a loss of parallelism; a pair that runs one after the other sees both. */
#pragma once

#include "judge/cohort.h"

/* Whether that round has a plain pair even though no result asks for one. */
bool control_is_routine(uint32_t round);

/* Holds a tested result against the member's plain pairs, which may take its pass away or fail it.
   `odds` is m / alpha. Adds a warning where the two disagree. */
void control_check(struct verdict *verdict, const struct member *member, double odds,
                   struct result *result);
