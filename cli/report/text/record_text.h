/* A record with one side, for a terminal or a log. */
#pragma once

#include "record/record.h"

/* What `tare run` printed for it, or one table for a suite; then its failures and warnings.
   Without `all_metrics` a suite's table has the main metrics alone. */
void record_write_text(const struct record *record, bool all_metrics, struct buffer *out);
