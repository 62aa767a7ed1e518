/* A verdict's results as one list, in the order that a reviewer wants them: worst first. */
#pragma once

#include "judge/verdict.h"
#include "report/model/sheet.h"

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

/* Points into the verdict. Those with a budget come first. It owns `all` alone, so it can be OWNED.
 */
struct findings {
    VECTOR(struct finding) all;
    size_t budgeted;
    size_t leading; /* those that the report is about: the budgeted, or all if none is */
    size_t counts[CONCERN_COUNT];
};

struct findings findings_of(const struct verdict *verdict);

/* "not held", "undecided" */
const char *concern_words(enum concern concern);

/* A row for each of the findings from `first` to before `end`. `marks` has the sign that
   opens the status of each concern. */
struct sheet findings_sheet(const struct verdict *verdict, const struct findings *findings,
                            size_t first, size_t end, const char *const *marks);

/* The `most` timers, and the `most` stages, whose time moved furthest. */
struct sheet leads_sheet(const struct verdict *verdict, size_t most);
