/* Warnings of what a budget lets through without having judged it. */
#pragma once

#include "judge/verdict.h"

/* Of far-worse runs that the median hides, and of a change that RSS's default slack hides. */
void warn_of_what_passes_unseen(struct verdict *verdict);

/* The budget that would judge a result's far-worse runs, as --budget takes it. The caller frees
   it. */
char *budget_for_far_runs(const struct result *result);
