/* Reads a trial's output as another tool's results. */
#pragma once

#include "contract/contract.h"
#include "process/job.h"
#include "record/record.h"

/* Fails, with the reason that the trial failed, if the output has no results. */
bool parsed_values_read(const struct contract_cell *cell, const struct capture *output,
                        struct record *parsed, struct error *error);

/* Gives each benchmark a trial of the cell CELL/NAME, in the round of the record's last trial,
   with the median of its samples, or the mean of its errors. A listed benchmark's values go into
   that last trial itself. */
bool parsed_values_add(struct record *record, const struct contract_cell *cell,
                       const struct record *parsed, struct error *error);
