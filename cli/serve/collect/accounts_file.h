/* The accounts' file in the segment folder.

   A full folder is emptied by folding, which needs a save. So room for the next save is
   set aside beforehand, in a spare file that the save fills and renames. */
#pragma once

#include "serve/collect/accounts.h"
#include "serve/collect/claim.h"

#define ACCOUNTS_FILE "totals.jsonl"

/* Leaves the accounts empty if there is no file. */
bool accounts_load(struct accounts *accounts, const struct claim *claim, struct error *error);

/* All or nothing, and on the disk when it returns. */
bool accounts_save(const struct accounts *accounts, const struct claim *claim, struct error *error);

/* Sets aside room for accounts somewhat larger than the saved ones, if there is any. */
void accounts_reserve_room(const struct claim *claim);
