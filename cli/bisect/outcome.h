/* All that a search has found. */
#pragma once

#include "bisect/pairs.h"

/* Zero-initialise, and don't move it once it is filled. */
struct bisect_outcome {
    struct workshop workshop;
    struct search search;
    struct line line;
    const struct step_found *main_step; /* NULL if the ends don't differ */
    struct line candidates;             /* where that step is not one commit's */
    struct pair_run culprit_run;        /* where it is; the leads are this verdict's */
    bool is_resumable;
};

static inline bool bisect_names_a_commit(const struct bisect_outcome *outcome)
{
    return outcome->main_step && outcome->main_step->is_named;
}
