/* What lockstep changes in a trial's values. */
#pragma once

#include "runner/trial/trial.h"

/* For the record's trials from `first` on, which came of one outcome: puts own time in the place
   of wall time, and takes out the times that the program took itself, but for a suite's corrected
   ones. */
void lockstep_values_correct(struct record *record, size_t first, const struct contract_cell *cell,
                             const struct launch_reply *reply);

/* Gives those trials the values of `control`, which holds the same side's plain trial alone. */
void lockstep_values_add_control(struct record *record, size_t first, const struct record *control);

/* Refuses a budget of the cell on a time that was taken out. */
bool lockstep_check_budgets(const struct record *record, const struct contract *contract,
                            size_t cell, struct error *error);
