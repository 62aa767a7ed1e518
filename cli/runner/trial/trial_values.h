/* The one place where a trial's outcome becomes values. */
#pragma once

#include "runner/trial/trial.h"

/* Adds the trial to the record, once. Gives false if it was recorded as failed. */
bool trial_values_record(struct record *record, const struct contract *contract,
                         struct trial_outcome *outcome);

/* Saves what the values were made from, under the names that krabka's scripts use. */
bool trial_keep_evidence(const char *folder, const struct trial_outcome *outcome,
                         struct error *error);
