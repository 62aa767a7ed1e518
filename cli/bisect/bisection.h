/* A search in a real repository: builds the commits that it asks for, runs them, and says how far
   it has got. */
#pragma once

#include "bisect/outcome.h"

struct bisect_request {
    const char *good, *bad;
    const char *cell;   /* NULL leaves it to the ends */
    const char *output; /* for the record of the culprit against its parent */
    bool restart;
    struct run_request run; /* its contract's candidate says how to build and run a commit */
};

/* False for an error or an interrupt. The caller frees the outcome either way. */
bool bisect_run(const struct bisect_request *request, struct bisect_outcome *outcome,
                struct error *error);
void bisect_outcome_free(struct bisect_outcome *outcome);
