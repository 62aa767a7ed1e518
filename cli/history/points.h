/* Reduces a record to what trends are made of: a point per machine, cell and metric. */
#pragma once

#include "record/record.h"

struct new_point {
    const char *machine;
    uint32_t cell;
    uint32_t metric;
    double value;       /* the candidate's median */
    double ratio;       /* the median of candidate / reference within a round; NaN if unpaired */
    double ratio_error; /* the standard error of its logarithm */
    bool by_valgrind;   /* such counts are a series of their own */
};

struct new_points {
    VECTOR(struct new_point) all;
    struct name_table machines; /* never empty */
};

/* `machine` stands for every host of the record, unless it is NULL. */
struct new_points points_of(const struct record *record, const char *machine);
void new_points_free(struct new_points *points);
