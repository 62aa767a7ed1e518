/* Makes one record of several: by merging them, or by joining two as its sides. */
#pragma once

#include "record/record.h"

/* Adds `from` to `into`; each trial keeps its host.

   Records with two sides are shards of one run: they need the same contract and subjects,
   and may not share a cell. Records of one side are pooled, so a cell in both gets the
   samples of both. */
bool record_merge(struct record *into, const struct record *from, struct error *error);

/* Fills an empty record, of design `blocks`, with each input's own trials as one side: its
   candidate's, unless it has only a reference. Cells are matched by name. It warns of any
   difference between the hosts, and fails if a metric is in two units. */
bool record_join(const struct record *reference, const struct record *candidate,
                 struct record *joined, struct error *error);
