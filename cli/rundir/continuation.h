/* Continuing a run with other limits of time and rounds. The paired rule holds at any stopping
   time, so the run keeps its contract and spends no more of alpha. */
#pragma once

#include "contract/slot.h"

/* If the contract differs from the earlier run's in those limits alone, gives it the earlier one's
   bytes and least rounds, and marks it as continued. Any other is left for --resume to refuse. */
void continuation_adopt(struct contract *contract, const struct record *earlier);

/* The same for the run in a gate's directory, if it holds one. */
void continuation_adopt_from(struct contract *contract, const char *directory);

/* What journal_resume does, for a run that is kept as a record: refuses one that differs from the
   record in hand, which has no trials yet, and else takes over its whole pairs. */
bool continuation_resume(const struct record *earlier, const struct contract *contract,
                         bool seed_was_given, struct record *record, struct run_position *position,
                         struct error *error);
