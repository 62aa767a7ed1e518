/* A program's stages, with the two sides next to each other. */
#pragma once

#include "judge/verdict.h"
#include "report/model/sheet.h"

/* Medians per trial, and the change as the metric moved. NaN where a side has none. */
struct stage_figure {
    double medians[SIDE_COUNT];
    double change;
};

struct stage_time {
    const struct cell *cell;
    const struct verdict_cell *judged; /* NULL if it has no results */
    char *prefix;                      /* of its metrics, as in "stage.load." */
    char *name;                        /* "load", or "broker: load" for a service's */
    struct stage_figure wall;
};
struct stage_times VECTOR_OF(struct stage_time);

/* In the record's order. The figures are the verdict's where it has them; it may be NULL. */
struct stage_times stage_times_of(const struct record *record, const struct verdict *verdict);
void stage_times_free(struct stage_times *stages);

/* A row per stage, and a column for each of its chief metrics. */
struct sheet stages_sheet(const struct record *record, const struct verdict *verdict);
