/* What the history holds, read into memory: its runs, and each series through them. */
#pragma once

#include "history/database.h"
#include "record/metric.h"

enum { RUN_NAME_LENGTH = 12 };

/* Texts that are not known are NULL. */
struct past_run {
    int64_t id;
    const char *name; /* the start of its digest, and so the same in a history that was rebuilt */
    int64_t time;
    const char *revision;
    const char *branch;
    const char *machine;
    const char *baseline; /* what its reference was */
    const char *contract;
    const char *verdict;
    int64_t trials;
};

struct past_point {
    const struct past_run *run;
    double value;
    double ratio, ratio_error; /* as in points.h */
};

/* One metric of one cell, on one machine and branch. */
struct trend {
    const char *machine;
    const char *branch; /* NULL for runs that name none */
    const char *cell;
    struct metric metric;             /* its name, unit and direction alone */
    VECTOR(struct past_point) points; /* oldest first, and never empty */
};

/* Each is a pattern with `*`, or NULL for all. */
struct selection {
    const char *machine;
    const char *branch;
    const char *cell;
    const char *metric;
};

struct past {
    VECTOR(struct past_run) runs; /* oldest first */
    VECTOR(struct trend) trends;  /* by machine, branch, and the order that they came in */
    struct name_table texts;      /* owns all that those point to */
};

/* Fills an empty `past`, which the caller frees even after a failure. */
bool past_read_runs(struct database *database, struct past *past, struct error *error);

/* Goes after the runs. A selection that fits no series is an error, with the nearest name. */
bool past_read_trends(struct database *database, const struct selection *selection,
                      struct past *past, struct error *error);

/* Appends the record of the one run whose name or revision starts with `key`. */
bool past_read_record(struct database *database, const struct past *past,
                      const struct selection *selection, const char *key, struct buffer *out,
                      struct error *error);

bool run_is_selected(const struct past_run *run, const struct selection *selection);

void past_free(struct past *past);
