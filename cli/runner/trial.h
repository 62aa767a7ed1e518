/* One trial from start to end: prepare, services, the workload, cleanup, and the record. */
#ifndef TARE_RUNNER_TRIAL_H
#define TARE_RUNNER_TRIAL_H

#include "runner/session.h"

/* Adds the trial to the session's record and run directory, as failed for STEP_FAILED.
   Round 0 is a warm-up, which leaves nothing but a failure's reason in `error`. */
enum step trial_run(struct session *session, const struct slot *slot, struct error *error);

#endif
