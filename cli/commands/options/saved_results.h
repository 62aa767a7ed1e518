/* Opens saved results for judging, as `judge` and `report` both do: one record with its
   contract, or two files measured apart. */
#pragma once

#include "commands/options/verdict_options.h"

struct saved_options {
    const char *contract;
    const char *from;
    const char *by;
};
extern const struct flag saved_flags[];

struct saved_results {
    struct record record;
    struct contract contract;
    const char *only_path; /* NULL for two files */
    struct verdict verdict;
};

/* Reads the one or two files in `arguments`, and settles the contract: the one named, else
   the record's own, else one that fits its design, with the budgets of the flags. Trials
   run in pairs get `wall=5%` if nothing else is said, and files measured apart no budget.
   The caller frees the results even after a failure. */
bool saved_results_open(const struct arguments *arguments, const struct saved_options *options,
                        const struct verdict_options *verdict_options,
                        struct saved_results *results, struct error *error);
bool saved_results_judge(struct saved_results *results, struct error *error);
void saved_results_free(struct saved_results *results);
