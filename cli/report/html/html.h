/* Reports as one HTML page that stands alone. */
#pragma once

#include "judge/verdict.h"

/* The verdict, each change against its budget with its samples, the stages, provenance and
   every trial. */
void verdict_write_html(const struct verdict *verdict, struct buffer *out);

/* The same for a record with one side, which has figures but no changes. */
void record_write_html(const struct record *record, struct buffer *out);
