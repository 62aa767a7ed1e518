/* A program's stages as a trial's values and notes. */
#pragma once

#include "snapshot/snapshot.h"
#include "values/value_sink.h"

/* Adds the stages of a merged process. */
void stage_values_add(const struct value_sink *sink, const struct snapshot_process *merged);

/* Undoes what measuring stages did to the process figures that the sink has already: raises the
   peak RSS to a mark that was reset, and takes the readings out of the I/O counts. */
void stage_values_restore(const struct value_sink *sink, const struct snapshot *snapshot);

/* For a trial that failed: notes the stages that were left open, and names them in its reason. */
void stage_values_note_unfinished(struct trial *trial, const struct snapshot *snapshot);
