/* Holds what a cell's two sides used against what should have told them apart. */
#pragma once

#include "runner/audit/findings.h"
#include "runner/lane/lane.h"

/* May build the sides again, to learn whether one's build overwrites the other's. */
enum step sameness_find(const struct prepared_run *run, struct lane *lane, struct origins *known,
                        size_t cell, const struct footprint footprints[SIDE_COUNT],
                        struct sameness *found, struct error *error);

void origins_free(struct origins *known);
