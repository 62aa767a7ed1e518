/* Merges records into one. */
#pragma once

#include "record/record.h"

/* Adds `from` to `into`; each trial keeps its host.

   Records with two sides are shards of one run: they need the same contract and subjects,
   and may not share a cell. Records of one side are pooled, so a cell in both gets the
   samples of both. */
bool record_merge(struct record *into, const struct record *from, struct error *error);
