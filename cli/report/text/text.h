/* Reports as plain text for a terminal or a log, as Markdown, and as JUnit XML. */
#pragma once

#include "judge/verdict.h"

/* The table, the verdict in a sentence, where the change is, and what would help.
   Without `all_metrics` the table has the budgeted metrics and the main ones. */
void verdict_write_text(const struct verdict *verdict, bool all_metrics, struct buffer *out);

/* Of that, where the change is; nothing if there is no lead. */
void verdict_write_leads(const struct verdict *verdict, struct buffer *out);

/* What `tare run` printed for it, or one table for a suite; then its failures and warnings.
   Without `all_metrics` a suite's table has the main metrics alone. */
void record_write_text(const struct record *record, bool all_metrics, struct buffer *out);

/* Per cell: the process tree's figures, then the program's own. Several runs give medians. */
void summary_write(const struct record *record, struct buffer *out);

/* Medians over the cell's trials, and the latest notes; nothing if it has no stage. */
void stage_summary_write(const struct record *record, const struct cell *cell, struct buffer *out);

/* Appends a table per metric, of each cell's medians, their spread, the change and its
   p-value; then the failures and the record's warnings. The subjects' labels head the
   columns. */
void difference_table_text(const struct record *joined, struct buffer *out);

/* Appends the verdict, the worst changes, and the rest folded. It keeps `page` under the
   65,536 characters that GitHub takes in a comment, and says what it left out to stay so. */
void verdict_write_markdown(const struct verdict *verdict, struct buffer *page);

/* The same for a record with one side. */
void record_write_markdown(const struct record *record, struct buffer *page);

/* A test case for each budget, and for each rejection that belongs to no budget. An undecided
   budget is skipped; it never shows as passed. */
void verdict_write_junit(const struct verdict *verdict, struct buffer *out);

/* For a record with one side: a test case per cell, which fails if a trial of it did. */
void record_write_junit(const struct record *record, struct buffer *out);
