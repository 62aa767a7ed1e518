/* `tare run --profile DIR`: one more run, unmeasured, under perf. */
#ifndef TARE_RUNNER_PROFILE_H
#define TARE_RUNNER_PROFILE_H

#include "process/job.h"

struct session;

/* Makes the folder, so that one that can't be written is known before the first trial. */
bool profile_check(const char *folder, struct error *error);

/* After the trials, if the plan asks for it: leaves the folded stacks, and names them in the
   record's settings. The measurements are whole by then, so a failure is only a warning. */
void profile_take(struct session *session);

/* Runs a workload's job, under perf if this is the extra run. `stage` may be NULL. */
enum step profile_or_run(struct session *session, struct job job, const char *stage,
                         struct job_run *run, struct error *error);

#endif
