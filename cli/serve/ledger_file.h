/* The ledger's file in the segment folder.

   A full folder is emptied by folding, which needs a save. So room for the next save is
   set aside beforehand, in a spare file that the save fills and renames. */
#ifndef TARE_SERVE_LEDGER_FILE_H
#define TARE_SERVE_LEDGER_FILE_H

#include "serve/claim.h"
#include "serve/ledger.h"

#define LEDGER_FILE "totals.jsonl"

/* Leaves the ledger empty if there is no file. */
bool ledger_load(struct ledger *ledger, const struct claim *claim, struct error *error);

/* All or nothing, and on the disk when it returns. */
bool ledger_save(const struct ledger *ledger, const struct claim *claim, struct error *error);

/* Sets aside room for a ledger somewhat larger than the saved one, if there is any. */
void ledger_reserve_room(const struct claim *claim);

#endif
