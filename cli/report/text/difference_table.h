/* The differences between two sides that were measured apart, laid out as benchstat does. */
#pragma once

#include "record/record.h"

/* Appends a table per metric, of each cell's medians, their spread, the change and its
   p-value; then the failures and the record's warnings. The subjects' labels head the
   columns. */
void difference_table_text(const struct record *joined, struct buffer *out);
