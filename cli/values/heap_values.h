/* --heap: preloading libtare-heap, and what it counted as a trial's values. */
#pragma once

#include "snapshot/snapshot.h"
#include "values/value_sink.h"

/* A record has this setting if, without --heap, a program calls send or recv. */
#define SOCKETS_SETTING "sockets"

/* Says so of the metrics, and warns where a budget on the other byte counts may mislead. */
void heap_mark_sockets_absent(const struct value_sink *sink, bool budgets_bytes);

/* With --heap, where `budgeted` has a budget, and `other`, its count for sockets, has none. */
void heap_warn_of_sockets(const struct value_sink *sink, const char *budgeted, const char *other);

/* Whether the library is there. */
bool heap_check(struct error *error);

/* A path to it that can be preloaded, which may be a link made in `scratch`. The caller frees
   it. */
char *heap_locate(const char *scratch, struct error *error);
/* The same for libtare-sites, which takes its place in a profile of allocations. */
char *heap_locate_sites(const char *scratch, struct error *error);

/* Puts the library before whatever the command would preload. */
void heap_preload(const char *library, struct text_pairs *environment);

/* `commands` is how many tare started itself. If any program among them and their descendants
   went uncounted, the figures are absent, since a part would pass for the whole. */
void heap_values_add(const struct value_sink *sink, const struct snapshot *snapshot,
                     size_t commands);

/* Whether the series only repeats what is among the heap's or the stages' values. */
bool series_repeats_values(const struct snapshot_series *series, const struct snapshot *snapshot);
