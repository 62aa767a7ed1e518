/* Tests of what the median hides: a quantile or the mean across runs, and the guard against a few
   runs that are far worse. docs/verdicts.md says when each is valid. */
#pragma once

#include "rules/rule.h"

/* A rule's `apply` for a tested result whose statistic is not the median. The values must be
   pairs, as many on each side. */
bool tail_apply(const struct test *test, struct result *result);

/* The least pairs in which a budget on that statistic can hold. */
size_t tail_pairs_to_pass(enum statistic statistic, double alpha);

/* Follows the pairs in which one side is far worse than the other. */
struct guard {
    double usual; /* the logarithm of the ratio, where the candidate is usually better; else 0 */
    double scores[SIDE_COUNT];
    struct far_runs seen;
};

struct guard guard_begin(const struct test *test, const struct result *result);
void guard_add(struct guard *guard, const struct result *result, double reference,
               double candidate);

/* Whether the candidate's far runs are still too many for a pass after so many pairs. */
bool guard_holds(const struct guard *guard, size_t pairs);
