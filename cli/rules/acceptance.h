/* An acceptance: leave for a deliberate regression to pass. */
#pragma once

#include "util/text.h"

struct acceptance {
    char *pattern;    /* of a metric, a cell, or CELL/METRIC */
    double max_worse; /* a fraction; NaN for no bound */
    char *reason;     /* or NULL */
};
struct acceptances VECTOR_OF(struct acceptance);

/* Reads `PATTERN` or `PATTERN=50% REASON`. The caller frees the acceptance either way. */
bool acceptance_parse(const char *text, struct acceptance *acceptance, struct error *error);

/* "up to 50%: REASON", or "with no bound". The caller frees it. */
char *acceptance_describe(const struct acceptance *acceptance);

void acceptance_free(struct acceptance *acceptance);

/* Takes the acceptance, and gives whether the list lacked it. */
bool acceptances_add(struct acceptances *list, struct acceptance acceptance);

/* Of those that match, the one that allows most; else NULL. `benchmark` is the cell's name
   without that of the cell that it was parsed from. */
const struct acceptance *acceptances_find(const struct acceptances *list, const char *cell,
                                          const char *benchmark, const char *metric);
