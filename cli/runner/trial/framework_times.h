/* Corrects the times that a benchmark framework took in lockstep. */
#pragma once

#include "process/job.h"
#include "record/record.h"
#include "runner/prepare/frameworks.h"

/* Turns the times and rates of `parsed`, which was read from that run's output, into own time. */
void framework_times_correct(struct record *parsed, const struct framework *framework,
                             const struct job_run *run);
