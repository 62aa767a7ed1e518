/* What the checks on a cell's two sides learn and conclude. */
#pragma once

#include "runner/prepare/contrast.h"
#include "runner/schedule/progress.h"

/* What is learnt once, and holds for every cell. Set `progress` and leave the rest zero. */
struct origins {
    bool is_known;
    char *tops[SIDE_COUNT];    /* of the checkouts, where the sides have different ones */
    struct text_pairs built;   /* by name, the programs and libraries in the reference's */
    struct text_list changed;  /* the scripts there of which the other side has another version */
    struct text_pairs rebuilt; /* by path, how a file came out of building each side again */
    bool has_sought_leftovers;
    char *fresh_top; /* where the side that is built in place was built from nothing, or NULL */
    struct worktrees worktrees;
    struct progress *progress;
};

/* At most one is set, and the caller frees it. */
struct sameness {
    char *fault;  /* the comparison could not have failed */
    char *doubt;  /* it may be so */
    char *remark; /* the sides are the same, and rightly */
};
