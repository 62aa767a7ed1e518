/* The stages of one cell of a record, as `tare run` prints them. */
#pragma once

#include "record/record.h"

/* Medians over the cell's trials, and the latest notes; nothing if it has no stage. */
void stage_summary_write(const struct record *record, const struct cell *cell, struct buffer *out);
