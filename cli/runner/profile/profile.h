/* `tare run --profile DIR`: one more run, unmeasured, under the sampler. */
#pragma once

#include "runner/trial/trial.h"

/* Makes the folder, so that one that can't be written is known before the first trial. */
bool profile_check(const char *folder, struct error *error);

/* After the trials, if the request asks for it: leaves the folded stacks, and names them in the
   record's settings. The measurements are whole by then, so a failure is only a warning. */
void profile_take(const struct prepared_run *run, struct lane *lane, struct record *record);
