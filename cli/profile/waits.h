/* Decides which of a run's waits cost it time, and folds the run into a profile. */
#pragma once

#include "profile/recording.h"

/* Adds the recording's latest run. */
void recording_fold(struct recording *recording, struct profile *profile, enum side side,
                    size_t run);
