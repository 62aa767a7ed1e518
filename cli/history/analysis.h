/* What a series shows: its lasting shifts, and what its gated runs add up to. */
#pragma once

#include "history/past.h"
#include "history/shifts.h"

/* The product of the paired ratios, as a change: 0.22 for ten steps of 2%. */
struct drift {
    size_t runs; /* 0 if no run was paired */
    const struct past_run *first, *last;
    double change;
    double interval[2]; /* of about 99%; NaN if some run had too few pairs for one */
    bool is_clear;      /* over several runs, large enough, and not within its noise */
};

/* See follow_up.h. */
struct follow_up {
    bool is_new;
    const char *older, *newer; /* revisions on either side of the shift, or NULL */
    char *command;             /* for a shell; NULL without those */
};

struct analysis {
    const struct trend *trend;
    struct shifts shifts;
    struct drift drift;
    struct follow_up *follow_ups; /* one for each shift, or NULL */
};
struct analyses VECTOR_OF(struct analysis);

/* One for each of the trends, which they point into. */
struct analyses analyse_trends(const struct past *past, double least_change);
void analyses_free(struct analyses *analyses);

struct movement {
    const char *word; /* "worse" or "better"; "up" or "down" where the direction is not known */
    const char *tone; /* its class on a page */
};
const struct movement *movement_of(const struct trend *trend, double change);

/* The revision in short, else the run's name; the caller frees it. */
char *name_run(const struct past_run *run);
