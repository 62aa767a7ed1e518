/* Series that a process has removed. While another process of its program has the series,
   its last value is folded so that the sum does not fall. When the last one removes it,
   it goes from the output, with all that was folded for it. */
#pragma once

#include "serve/collect/accounts.h"

/* Adds to `removed` what `later` has lost since `earlier`, a reading of the same segment.
   What is only missing, not removed, is copied into `later`. */
void removals_find(const struct snapshot_process *earlier, struct snapshot_process *later,
                   struct snapshot *removed);

/* Folds or forgets each. The members must be up to date, with the dead
   still among them. Gives whether the totals changed. */
bool removals_settle(struct snapshot *removed, struct accounts *accounts);
