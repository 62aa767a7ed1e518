/* Device time with gaps in it. Where some operations were to be timed and were not, the
   total of the rest is too low, and would pass for an improvement. So a trial goes without. */
#pragma once

#include "base/name_table.h"
#include "snapshot/snapshot.h"
#include "values/value_sink.h"

/* Marks each such metric absent, with the reason, and adds its series name to `withheld`. */
void device_gaps_withhold(const struct value_sink *sink, const struct snapshot_process *process,
                          struct name_table *withheld);
