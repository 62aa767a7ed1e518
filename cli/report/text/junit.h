/* Reports as JUnit XML, which CI systems show as test results. */
#pragma once

#include "judge/verdict.h"

/* A test case for each budget, and for each rejection that belongs to no budget. An undecided
   budget is skipped; it never shows as passed. */
void verdict_write_junit(const struct verdict *verdict, struct buffer *out);

/* For a record with one side: a test case per cell, which fails if a trial of it did. */
void record_write_junit(const struct record *record, struct buffer *out);
