/* Joins two records that were measured apart into one that can be judged. */
#pragma once

#include "record/record.h"

/* Fills an empty record, of design `blocks`, with each input's own trials as one side: its
   candidate's, unless it has only a reference. Cells are matched by name. It warns of any
   difference between the hosts, and fails if a metric is in two units. */
bool record_join(const struct record *reference, const struct record *candidate,
                 struct record *joined, struct error *error);
