/* A verdict for a terminal or a log. */
#pragma once

#include "judge/verdict.h"

/* The table, the verdict in a sentence, where the change is, and what would help.
   Without `all_metrics` the table has the budgeted metrics and the main ones. */
void verdict_write_text(const struct verdict *verdict, bool all_metrics, struct buffer *out);
