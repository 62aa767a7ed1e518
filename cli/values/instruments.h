/* A program's libtare instruments as a trial's values. */
#pragma once

#include "contract/contract.h"
#include "snapshot/snapshot.h"
#include "values/value_sink.h"

/* Sets the variables that make a workload or service leave its segments in `folder`.
   `heap_library` is NULL without --heap. */
void instruments_collect_in(const char *heap_library, const char *folder,
                            struct text_pairs *environment);

/* Fills an empty snapshot from the folder. What can't be read is passed over, and `*unread`, if it
 * is still NULL, gets the reason. */
void instruments_read(const char *folder, struct snapshot *snapshot, char **unread);

/* Adds the series and stages of all the snapshot's processes, merged. The process figures come
   first. All are absent if a segment is incomplete, or was not read. */
void instruments_add(const struct value_sink *sink, const struct snapshot *snapshot,
                     bool has_unread);
