/* Stages for a person to read: a column for each stage and a row for each figure. */
#pragma once

#include "probes/stage/stage_section.h"

/* A stage of a snapshot, or the medians of one over a record's trials. */
struct stage_column {
    const char *name;
    const char *state; /* "running", "unfinished" or NULL */
    const char *notes, *hot_operation;
    bool sampled;
    double figures[STAGE_FIGURE_COUNT]; /* NaN where absent */
};

/* Starts with a blank line. Figures that no stage has get no row, and stages that don't fit
   beside each other go into further tables. */
void stage_columns_write(const struct stage_column *columns, size_t count, struct buffer *out);

void stage_section_write_text(const struct stage_section *section, struct buffer *out);
