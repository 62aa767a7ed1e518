/* The order of trials, and when to stop. A schedule runs nothing itself: an executor does.
   Each schedule is a file of this folder, made of the steps below; runner.c chooses one. */
#pragma once

#include "contract/slot.h"
#include "process/job.h"
#include "runner/schedule/shard.h"

/* A lane as a schedule sees it. Tests give one that runs nothing. */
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
    /* In place of run_trial, for a contract that says so. */
    enum step (*run_in_lockstep)(void *context, const struct slot slots[SIDE_COUNT],
                                 struct error *error);
};

struct schedule {
    const struct contract *contract;
    uint64_t seed;
    struct shard shard;
    /* A time limit for a contract without one, which waits for the least rounds. */
    double default_seconds;
    bool stop_at_failure; /* of any cell, where otherwise the other cells go on */
    struct run_position at;
    double counted_until; /* so that time in which several lanes ran is spent once */
    bool halted;          /* one lane can't go on, so none does */
};

/* ---- The schedules. Each runs rounds until every cell is finished or the time is up, which
   gives STEP_DONE whatever the trials' outcomes were. ---- */

/* One trial at a time. */
enum step schedule_in_turn(struct schedule *schedule, const struct executor *executor,
                           struct error *error);

/* Cells on several lanes. The first call runs every setup and warm-up, so that none disturbs a
   trial. Then each lane's thread makes the second, holding a lock that its executor gives up only
   while a trial runs. */
enum step schedule_begin_cells(struct schedule *schedule, const struct executor *executor,
                               struct error *error);
enum step schedule_side_by_side(struct schedule *schedule, const struct executor *executor,
                                struct error *error);

/* ---- Their steps ---- */

/* Runs the cell's next round. STEP_FAILED means that the whole run is to stop for it. */
enum step schedule_run_turn(struct schedule *schedule, const struct executor *executor,
                            size_t index, struct error *error);

/* Finishes the cells of other shards, and those that an earlier run decided. */
bool schedule_begin(struct schedule *schedule, const struct executor *executor,
                    struct error *error);

struct turn {
    uint64_t rank;
    size_t cell;
};
struct turns VECTOR_OF(struct turn);

/* The unfinished cells that are furthest behind, and their next round; 0 if there is none. */
uint32_t schedule_choose_round(const struct schedule *schedule, struct turns *turns);

bool schedule_is_out_of_time(const struct schedule *schedule, uint32_t round);

/* The trials of the cell's next round, in their order; gives how many. */
size_t schedule_take_slots(struct schedule *schedule, size_t cell, struct slot slots[SIDE_COUNT]);

/* Asks whether the cell is finished, once a round of it is counted. */
bool schedule_end_round(struct schedule *schedule, const struct executor *executor, size_t index,
                        struct error *error);
