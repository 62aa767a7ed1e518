/* How a change's contract differs from its reference's, and judging by the reference's. */
#pragma once

#include "contract/contract.h"

/* Opens each notice of a difference, so that a report can put them first. */
#define GATE_EDIT "the change edits its gate: "

/* Adds a notice to `own` for each difference, and marks the cells that it adds as new. Gives
   whether it marked any. */
bool contract_note_differences(struct contract *own, const struct contract *reference);

/* Makes `own` the reference's contract, but for its notices, the reference's revision, the way that
   the candidate is built, and the new cells. If it has `moved`, the paths in those last two are
   from another folder, so they are left out. `reference` is left with the rest, to be freed. */
void contract_defer(struct contract *own, struct contract *reference, bool moved);
