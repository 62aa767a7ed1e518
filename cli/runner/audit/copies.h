/* Sides that run one program from two folders, as `old/bench` and `new/bench` do. */
#pragma once

#include "runner/prepare/footprint.h"
#include "runner/prepare/prepared_run.h"

/* And have other code there, which they might share by mistake. */
bool copies_are_compared(const struct prepared_run *run, size_t cell);

/* Why both use one folder's code though the other has its own, or NULL. The caller frees it. */
char *copies_find_shared(const struct prepared_run *run, size_t cell,
                         const struct footprint footprints[SIDE_COUNT]);
