/* The words for a verdict and its parts, shared by every kind of report. They hold users'
   names as they are, so each report escapes them in its own way. */
#pragma once

#include "judge/verdict.h"

/* "12.3 ms", or "2835 cycles" for a unit that tare doesn't know. */
struct phrase phrase_value(const struct metric *metric, double value);

/* "+2.5%", or "from 0" for an infinite one. */
struct phrase phrase_relative(double change);
/* Changes are shown as the metric moved: a throughput that fell has a minus sign. */
struct phrase phrase_change(const struct result *result);
/* "+5%", "-5%", "+10% +512 KiB", "0% exact"; "" with no budget. */
struct phrase phrase_budget(const struct result *result);
/* "regression", "within budget"; "" with no budget. */
struct phrase phrase_status(const struct result *result);

/* The caller frees these. Sentences have no final stop. */
char *describe_rejection(const struct verdict *verdict, const struct rejection *rejection);
/* What follows "Pass: ", "Fail: " or "Inconclusive: ". */
char *describe_outcome(const struct verdict *verdict);
/* Whether that has all of this rejection's `sentence`: it quotes one line of the gravest. */
bool outcome_tells(const struct verdict *verdict, const struct rejection *rejection,
                   const char *sentence);

/* The same as a sentence of its own. `others` gets the `most` gravest rejections that it
   doesn't tell in full, and `count` how many of those there are. */
char *describe_headline(const struct verdict *verdict, size_t most, struct text_list *others,
                        size_t *count);

/* What qualifies the verdict: new, lost and accepted names, and the rule's own limits. */
void list_remarks(const struct verdict *verdict, struct text_list *remarks);

bool verdict_accepts_regression(const struct verdict *verdict);

/* False for two files with no budget, whose report only shows how they differ. */
static inline bool verdict_is_sought(const struct verdict *verdict)
{
    return !verdict->contract->rule->pooled || contract_has_budgets(verdict->contract);
}

/* The contract's name, unless it is one that tare made up. */
const char *record_title(const struct record *record);

/* Whether reports need to name cells: there are several, or the one has a name of its own. */
bool verdict_names_cells(const struct verdict *verdict);
