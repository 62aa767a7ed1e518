/* tare judge: a verdict from saved results. */
#include "commands/command.h"
#include "commands/options/saved_results.h"

struct options {
    struct verdict_options verdict;
    struct saved_options saved;
};

static enum exit_code run(const void *parsed, const struct arguments *arguments,
                          struct error *error)
{
    const struct options *options = parsed;
    SCOPED(saved_results) results = {0};
    bool ok = saved_results_open(arguments, &options->saved, &options->verdict, &results, error);
    if (ok && results.contract.rule->pooled && !contract_has_budgets(&results.contract))
        ok = fail(error,
                  "results that were measured apart have no default budget, since drift can "
                  "pass for a change; give one, as in --budget wall=10%%, or use tare compare");
    ok = ok && saved_results_judge(&results, error);
    return ok ? verdict_conclude(&results.verdict, &options->verdict, error) : EXIT_ERROR;
}

const struct command judge_command = {
    .name = "judge",
    .summary = "give a verdict from saved results",
    .usage = "RECORD [--contract FILE]\nREFERENCE CANDIDATE --budget METRIC=5%",
    .description = "Judges a record or run directory as its run did, or two files that were\n"
                   "measured apart, from tare or another tool. \"-\" is standard input.",
    .example = "tare judge record.json\ntare judge old.txt new.txt --budget wall=10%",
    .groups = (const struct flag_group[]){{verdict_flags, offsetof(struct options, verdict)},
                                          {conclusion_flags, offsetof(struct options, verdict)},
                                          {saved_flags, offsetof(struct options, saved)},
                                          {0}},
    .options_size = sizeof(struct options),
    .run = run,
};
