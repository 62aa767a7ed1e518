/* The three decision rules, each on the samples of one metric in one cell.
   docs/verdicts.md gives their reasons and their limits. */
#ifndef TARE_JUDGE_RULES_H
#define TARE_JUDGE_RULES_H

#include "judge/verdict.h"

struct test {
    /* In the order of the rounds, and as many a side unless the rule is unpaired. A rule
       may reorder them. */
    double *values[SIDE_COUNT];
    size_t counts[SIDE_COUNT];
    bool summary_only; /* one side is known by its central value alone */
    double alpha;
    double tests; /* m: how many tests share alpha */
    size_t least_pairs;
};

/* Fills the figures and the status of a result that has its budget, direction, slack and
   `exact` set. Gives false if the samples were too few for the rule to reject anything. */
bool apply_rule(enum rule rule, const struct test *test, struct result *result);

/* Whether a result's budget is decided by a statistical test, and so counts towards m. */
bool result_is_tested(const struct result *result);

#endif
