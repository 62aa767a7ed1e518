/* A trial's place in a run, and how far a run has got. */
#pragma once

#include "contract/contract.h"

struct slot {
    size_t cell;    /* an index into the contract's cells */
    uint32_t round; /* 0 for a trial that is not kept, such as a warm-up */
    enum side side;
    uint64_t order;
};

struct cell_progress {
    uint32_t rounds; /* that are complete */
    bool failed;
    bool begun;
    bool is_running; /* on one of several lanes */
    bool finished;
};

/* Zero for a new run. */
struct run_position {
    struct cell_progress *cells; /* one for each of the contract's */
    uint64_t last_order;
    double spent_seconds;
};

/* A rule that compares has both sides, and any other the candidate alone. */
static inline enum side contract_first_side(const struct contract *contract)
{
    return !contract->rule->compares ? SIDE_CANDIDATE : SIDE_REFERENCE;
}
