/* Reports as Markdown, for a pull request's comment or a job's summary. */
#pragma once

#include "judge/verdict.h"

/* Appends the verdict, the worst changes, and the rest folded. It keeps `page` under the
   65,536 characters that GitHub takes in a comment, and says what it left out to stay so. */
void verdict_write_markdown(const struct verdict *verdict, struct buffer *page);

/* The same for a record with one side. */
void record_write_markdown(const struct record *record, struct buffer *page);
