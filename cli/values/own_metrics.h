/* The metrics that a contract's cell finds in its output by a JSON pointer or a pattern. */
#pragma once

#include "contract/contract.h"
#include "process/job.h"
#include "record/record.h"

/* Refuses a pointer, pattern or unit that could never give a true value. */
bool own_metrics_check(const struct contract_cell *cell, struct error *error);

/* Fails, with the reason that the trial failed, if the output lacks one. */
bool own_metrics_add(struct record *record, struct trial *trial, const struct contract_cell *cell,
                     const struct capture *output, struct error *error);
