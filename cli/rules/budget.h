/* A budget: how much worse a metric may get. */
#pragma once

#include "record/metric.h"
#include "util/text.h"
#include "util/units.h"

#define DEFAULT_MAX_WORSE 0.05

struct budget {
    char *metric;          /* a full name, or a pattern with `*` */
    double max_worse;      /* a fraction; NaN when only `limit` is judged */
    enum direction better; /* BETTER_UNKNOWN leaves it to the metric */
    struct amount slack;
    struct amount limit;
    bool exact;
    const char *repeated;     /* a term that the flag gave twice, of which the last counts */
    double spread_multiplier; /* these two serve the spread rule */
    double max_spread;
};
struct budgets VECTOR_OF(struct budget);

/* Adds a budget with the defaults and no `max_worse`; short names are expanded. */
struct budget *budgets_add(struct budgets *budgets, const char *metric);

/* Adds one from the command line, as in `rss=10%,slack:1MiB,limit:512MiB`. */
bool budgets_add_flag(struct budgets *budgets, const char *text, struct error *error);

/* The one with that full name, else the longest wildcard that matches, else NULL. */
const struct budget *budgets_find(const struct budgets *budgets, const char *metric);

void budgets_free(struct budgets *budgets);

static inline bool budget_is_wildcard(const struct budget *budget)
{
    return strchr(budget->metric, '*') != NULL;
}

/* Refuses a budget that makes no sense for a metric of that unit: an amount in
   another unit, or no room at all on a timing. */
bool budget_check(const struct budget *budget, const char *metric, enum unit unit,
                  struct error *error);

/* The same before any trial has run, as far as the metric's name gives its unit. */
bool budget_check_by_name(const struct budget *budget, struct error *error);

/* A warning about a budget that is allowed but is probably a mistake, or NULL. `better` is the
   metric's own direction. The caller frees it. */
char *budget_doubt(const struct budget *budget, const char *metric, enum unit unit,
                   enum direction better);

/* Takes each term of `other` that `budget` lacks or has looser. */
void budget_tighten(struct budget *budget, const struct budget *other);

/* Adds a budget for `metric` with another's terms. */
struct budget *budgets_add_copy(struct budgets *budgets, const char *metric, struct budget terms);

/* "max_worse: 5%, limit: 2s", as a contract may have it. The caller frees it. */
char *budget_describe(const struct budget *budget);
