/* What the commands that end in a verdict share: the flags that shape it, and
   printing it. */
#pragma once

#include "commands/options/flag.h"
#include "judge/verdict.h"

struct verdict_options {
    struct text_list budgets;
    struct text_list added_budgets;
    struct text_list accept;
    bool allow_missing;
    struct flag_count inconclusive;
    bool json;
    bool all_metrics;
};
extern const struct flag verdict_flags[];
/* --inconclusive and --json, for the commands that call verdict_conclude. */
extern const struct flag conclusion_flags[];

/* Puts --budget, --add-budget, --accept and --allow-missing into the contract, with a notice of
   each budget that is dropped. If that changes one that has its bytes already, it is marked as
   amended. */
bool verdict_options_apply(const struct verdict_options *options, struct contract *contract,
                           struct error *error);

/* Appends the budgets in force with their directions, and what is doubtful about them. */
void verdict_options_explain(const struct contract *contract, struct buffer *out);

/* Prints the verdict as text or JSON, and gives the exit code. */
enum exit_code verdict_conclude(const struct verdict *verdict,
                                const struct verdict_options *options, struct error *error);

/* The same for trials that have just run. In GitHub Actions it also appends the Markdown
   report to the job's summary. */
enum exit_code verdict_conclude_run(const struct verdict *verdict,
                                    const struct verdict_options *options, struct error *error);
