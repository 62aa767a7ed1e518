/* A decision rule: how its trials are laid out, how it decides one metric in one cell, and its
   words in reports. Other code asks a rule for a property, and never which rule it is.
   docs/verdicts.md gives each one's reasons and limits. */
#pragma once

#include "base/json_writer.h"
#include "rules/result.h"
#include "util/text.h"

struct test {
    /* In the order of the rounds, and as many a side unless the rule pools them. A rule may
       reorder them. */
    double *values[SIDE_COUNT];
    size_t counts[SIDE_COUNT];
    double alpha;
    double tests; /* m: how many tests share alpha */
    size_t least_pairs;
    size_t steady_from; /* the least pairs in which steady counts may decide; 0 for never */
    bool guards;        /* far-worse runs hold a pass back, and are not just told of */
    bool has_ended;     /* no more pairs will come */
};

enum { LEAST_FIXED_ROUNDS = 3 };

struct rule {
    const char *name;
    enum design design;    /* the order in which its trials run */
    bool needs_its_design; /* it refuses a record of any other */
    bool compares;         /* else the candidate runs alone, and the rest of the row is empty */
    bool pooled;           /* each side is one sample, with no rounds; tare can't run that */
    bool fixed_rounds;     /* it is owed one number of rounds, whatever time they take */
    bool stops_early;      /* it takes pairs until it has decided, and later ones don't count */

    /* Sets the medians, the change, the span and its own figures, and the status of a tested
       result. Gives false if the samples were too few to reject anything. */
    bool (*apply)(const struct test *test, struct result *result);
    /* The least rounds in which a test can fail, given m / alpha. NULL if any will do. */
    size_t (*rounds_needed)(double odds);
    /* Its own figures, as members of a result in the verdict. */
    void (*write_json)(struct json_writer *json, const struct result *result);

    /* "+6.0% to +11.0%", "2.4%" or "p=0.008 n=5" */
    struct phrase (*uncertainty)(const struct result *result);
    const char *uncertainty_heading;
    bool uncertainty_is_bare; /* it means nothing without its heading */
    const char *budget_heading;
    const char *legend; /* of the plot of changes */
    const char *caveat; /* under every verdict, or NULL */
};

/* Those that something chooses with no name given. */
extern const struct rule paired_rule, spread_rule, measuring_rule;

bool rule_find(const char *name, const struct rule **rule, struct error *error);

/* The rule for a record that has no contract. */
const struct rule *rule_for_design(enum design design);

/* Whether tare can both run its trials and judge them. */
static inline bool rule_can_gate(const struct rule *rule)
{
    return rule->compares && !rule->pooled;
}

/* The same, with an error that names the rules that can. */
bool rule_check_can_gate(const struct rule *rule, struct error *error);

/* Fills the figures and the status of a result that has its budget, direction, slack, `exact`
   and `summary_only` set. Gives false if the samples were too few to reject anything. */
bool rule_apply(const struct rule *rule, const struct test *test, struct result *result);
