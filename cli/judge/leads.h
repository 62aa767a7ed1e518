/* Where a change is: the program's timers, then its stages, ranked by the time that they
   gained or lost. Nothing here is tested, so it is a lead and no claim. */
#pragma once

#include "judge/verdict.h"

/* Fills the verdict's leads from its results. */
void leads_find(struct verdict *verdict);
