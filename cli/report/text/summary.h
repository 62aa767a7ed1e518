/* What `tare run` prints: a one-sided record, for a person to read. */
#pragma once

#include "record/record.h"

/* Per cell: the process tree's figures, then the program's own. Several runs give medians. */
void summary_write(const struct record *record, struct buffer *out);
