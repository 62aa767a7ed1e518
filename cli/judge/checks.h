/* Checks that spare a user a run, or a verdict, that a mistake has made worthless. */
#pragma once

#include "contract/contract.h"

/* Refuses a round limit at which none of `tests` tests could fail. */
bool check_rounds_suffice(const struct contract *contract, double tests, struct error *error);

/* Refuses a budget whose name is neither tare's own nor in the record, suggesting the
   nearest. Judging alone would reject it as a missing metric. */
bool judge_check_metric_names(const struct record *record, const struct contract *contract,
                              struct error *error);

/* For a run to call before its first trial: refuses a contract whose round limit is too
   low for any budget to fail, naming the rounds needed. */
bool judge_check_can_fail(const struct contract *contract, struct error *error);
