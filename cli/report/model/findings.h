/* A verdict's results as one list, in the order that a reviewer wants them: worst first. */
#pragma once

#include "judge/verdict.h"

/* From the most pressing to the least. */
enum concern {
    CONCERN_BROKEN, /* a regression, a limit passed, or too much noise */
    CONCERN_ACCEPTED,
    CONCERN_UNDECIDED,
    CONCERN_HELD,
    CONCERN_IMPROVED,
    CONCERN_NONE, /* it has no budget */
    CONCERN_COUNT,
};

struct finding {
    const char *cell;
    const struct result *result;
    enum concern concern;
};

/* Points into the verdict. Those with a budget come first. */
struct findings {
    VECTOR(struct finding) all;
    size_t budgeted;
    size_t leading; /* those that the report is about: the budgeted, or all if none is */
    size_t counts[CONCERN_COUNT];
};

struct findings findings_of(const struct verdict *verdict);
void findings_free(struct findings *findings);

/* "not held", "undecided" */
const char *concern_words(enum concern concern);

/* "2 not held, 35 undecided, 113 within budget"; the caller frees it. */
char *findings_tally(const struct findings *findings);
