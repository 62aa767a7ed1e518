/* Judging: a pure function of a record and a contract. A live run asks it when to
   stop, so judging the saved record gives the same verdict. */
#pragma once

#include "judge/verdict.h"

/* Fails, with no verdict, on a record that doesn't fit the contract. The caller
   frees the verdict either way. */
bool judge(const struct record *record, const struct contract *contract, struct verdict *verdict,
           struct error *error);

/* Where one of the contract's cells stands, with the benchmarks parsed from it. */
struct standing {
    bool finished;      /* more rounds can't change its verdict */
    bool wants_control; /* see struct verdict */
    size_t tests;
    size_t undecided;
    bool counts_suffice; /* no budget on instructions needs more pairs */
    /* The undecided test whose interval is widest, else the worst one. Its `metric` is
       NULL if there is none, and holds until the record gains a metric. */
    struct result focus;
    const char *focus_cell;
};

/* For a run to call after each pair: it judges that cell's budgets alone. It fails on
   what only the first pair can show: a budget with no known
   direction or in the wrong unit, or wildcards that match so many metrics that the
   most rounds could never reject. */
bool judge_standing(const struct record *record, const struct contract *contract, size_t cell,
                    struct standing *standing, struct error *error);

/* Refuses a round limit at which none of `tests` tests could fail. */
bool check_rounds_suffice(const struct contract *contract, double tests, struct error *error);

/* Refuses a budget on instructions if nothing counted them, which is no fault of the candidate's.
 */
bool judge_check_counted(const struct record *record, const struct contract *contract,
                         struct error *error);

/* Refuses a budget whose name is neither tare's own nor in the record, suggesting the
   nearest. Judging alone would reject it as a missing metric. */
bool judge_check_metric_names(const struct record *record, const struct contract *contract,
                              struct error *error);

/* For a run to call before its first trial: refuses a contract whose round limit is too
   low for any budget to fail, naming the rounds needed. */
bool judge_check_can_fail(const struct contract *contract, struct error *error);
