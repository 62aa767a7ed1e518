/* The order of trials, and when to stop. It runs nothing itself: an executor does. */
#ifndef TARE_RUNNER_SCHEDULE_H
#define TARE_RUNNER_SCHEDULE_H

#include "contract/contract.h"
#include "process/job.h"
#include "runner/shard.h"

/* One trial's place in the run. */
struct slot {
    size_t cell; /* an index into the contract's cells */
    uint32_t round;
    enum side side;
    uint64_t order;
};

struct executor {
    void *context;
    /* Once before a cell's first trial: its setup and warm-up. */
    enum step (*begin_cell)(void *context, size_t cell, struct error *error);
    /* STEP_FAILED means that the trial was recorded as failed. */
    enum step (*run_trial)(void *context, const struct slot *slot, struct error *error);
    /* After a cell's round, and for rounds that an earlier run left. Sets `*decided` when
       more rounds can't change the cell's verdict. */
    bool (*end_round)(void *context, size_t cell, bool *decided, struct error *error);
    double (*seconds_now)(void *context);
};

struct cell_progress {
    uint32_t rounds; /* that are complete */
    bool failed;
    bool begun;
    bool finished;
};

struct schedule {
    const struct contract *contract;
    uint64_t seed;
    struct shard shard;
    /* A time limit for a contract without one, which waits for the least rounds. */
    double default_seconds;
    bool stop_at_failure; /* of any cell, where otherwise the other cells go on */

    /* Zero for a new run, or where an earlier one got to. */
    struct cell_progress *cells; /* one for each of the contract's */
    uint64_t last_order;
    double spent_seconds;
};

/* Runs rounds until every cell is finished or the time is up, which gives STEP_DONE whatever
   the trials' outcomes were. */
enum step schedule_run(struct schedule *schedule, const struct executor *executor,
                       struct error *error);

/* A rule that compares has both sides, and any other the candidate alone. */
static inline enum side contract_first_side(const struct contract *contract)
{
    return !contract->rule->compares ? SIDE_CANDIDATE : SIDE_REFERENCE;
}

#endif
