/* --heap: preloading libtare-heap, and what it counted as a trial's values. */
#ifndef TARE_RUNNER_HEAP_VALUES_H
#define TARE_RUNNER_HEAP_VALUES_H

#include "runner/value_sink.h"
#include "snapshot/snapshot.h"

/* Whether the library is there and can be preloaded. */
bool heap_check(struct error *error);

/* Puts the library before whatever the command would preload. */
void heap_preload(struct text_pairs *environment);

/* `commands` is how many tare started itself. If any program among them and their descendants
   went uncounted, the figures are absent, since a part would pass for the whole. */
void heap_values_add(const struct value_sink *sink, const struct snapshot *snapshot,
                     size_t commands);

/* Whether the series only repeats what is among the heap's or the stages' values. */
bool series_repeats_values(const struct snapshot_series *series, const struct snapshot *snapshot);

#endif
