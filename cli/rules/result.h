/* What a rule finds for one metric, and the arithmetic of budgets that all rules share. */
#pragma once

#include "record/record.h"
#include "rules/acceptance.h"
#include "rules/budget.h"

enum status {
    STATUS_NOT_BUDGETED,
    STATUS_WITHIN_BUDGET,
    STATUS_IMPROVED,
    STATUS_NOISY_NOT_MATERIAL,
    STATUS_INCONCLUSIVE,
    STATUS_EXCESS_VARIANCE,
    STATUS_MATERIAL_REGRESSION,
};
extern const char *const status_names[];

/* Pairs in which one side was more than twice as bad as the budget allows. */
struct far_runs {
    size_t counts[SIDE_COUNT];
    double factor; /* the candidate's worst, against the reference */
    bool notable;  /* the candidate has some that the reference lacks */
    bool hold;     /* they alone keep the budget from passing */
    bool persist;  /* and are no chance, so more pairs would not help */
};

/* One metric of one cell. Changes are fractions, positive when the candidate is worse;
   a rise from 0 is infinite. With no known direction, higher counts as worse. */
struct result {
    const struct metric *metric;
    const struct budget *budget; /* NULL if it has none */
    enum statistic statistic;
    enum direction better;
    enum status status;
    bool over_limit;
    const struct acceptance *acceptance; /* that matches it, or NULL */
    bool accepted;                       /* which lets a regression, or a doubt, through */
    bool exact;
    double medians[SIDE_COUNT]; /* or the statistic that stands in their place */
    double worse_change;
    double difference; /* candidate less reference; of the pairs, where there are pairs */
    double allowed_change;
    double slack;
    size_t samples[SIDE_COUNT]; /* that were used */
    bool summary_only;          /* one side is known by its central value alone */
    double span[2];             /* the doubt that a plot draws round the change; NaN if open */

    size_t plain_pairs; /* that checked a lockstep result, and their median change */
    double plain_change;
    struct far_runs far;
    bool steady; /* counts that barely vary, and so were decided before the least rounds */

    /* Each rule's own figures, and NaN under the others. */
    double interval[2];         /* paired */
    double spreads[SIDE_COUNT]; /* spread */
    double p_value;             /* unpaired */
};

/* The metric's name, with the statistic's suffix. */
static inline const char *result_name(const struct result *result)
{
    return result->statistic && result->budget ? result->budget->metric : result->metric->name;
}

/* The share of runs that are at least as good as each quantile. */
extern const double statistic_levels[];

/* The change as the metric itself moved, whichever way is better. */
static inline double result_raw_change(const struct result *result, double worse_change)
{
    return result->better == BETTER_HIGHER ? 0 - worse_change : worse_change;
}

/* Whether its budget is decided by the rule's test, and so counts towards m. */
bool result_is_tested(const struct result *result);

/* The larger of the two. */
double result_spread(const struct result *result);

double result_worse_change(const struct result *result, double reference, double candidate);

/* The worst value that is still within `allowed` of the reference. */
double result_threshold(const struct result *result, double reference, double allowed);
bool result_is_past(const struct result *result, double value, double bound);
bool result_medians_exceed(const struct result *result, double allowed);

/* Sets the medians and their change from the first `samples` values of each side, which it
   sorts. */
void result_compare_medians(struct result *result, double *const values[SIDE_COUNT]);
