/* What the checks on a cell's two sides learn and conclude. */
#pragma once

#include "runner/prepare/contrast.h"

/* What is learnt once, and holds for every cell. Zero-initialise. */
struct origins {
    bool is_known;
    char *tops[SIDE_COUNT];    /* of the checkouts, where the sides have different ones */
    struct text_pairs built;   /* by name, the programs and libraries in the reference's */
    struct text_list changed;  /* the scripts there of which the other side has another version */
    struct text_pairs rebuilt; /* by path, how a file came out of building each side again */
};

/* At most one is set, and the caller frees it. */
struct sameness {
    char *fault;  /* the comparison could not have failed */
    char *doubt;  /* it may be so */
    char *remark; /* the sides are the same, and rightly */
};
