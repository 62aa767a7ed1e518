/* What all schedules share. Every random choice is a hash of the seed, the cell
   and the round, so a resumed run or a shard makes the same ones as a whole run. */
#include "runner/schedule/schedule.h"

#include <endian.h>
#include <math.h>

static uint64_t draw(const struct schedule *schedule, size_t cell, uint32_t round)
{
    const char *id = schedule->contract->cells.items[cell].id;
    uint32_t portable_round = htole32(round);
    return hash_bytes(&portable_round, sizeof portable_round,
                      hash_bytes(id, strlen(id), schedule->seed));
}

static enum side side_that_starts(const struct schedule *schedule, size_t cell, uint32_t round)
{
    if (!schedule->contract->rule->compares)
        return SIDE_CANDIDATE;
    if (schedule->contract->rule->design == DESIGN_ALTERNATING)
        return round % 2 ? SIDE_REFERENCE : SIDE_CANDIDATE;
    return draw(schedule, cell, round) >> 63 ? SIDE_CANDIDATE : SIDE_REFERENCE;
}

/* Every cell gets its first round, and the spread rule all of them. */
bool schedule_is_out_of_time(const struct schedule *schedule, uint32_t round)
{
    const struct contract *contract = schedule->contract;
    if (round == 1 || contract->rule->fixed_rounds)
        return false;
    if (contract->max_time_seconds > 0)
        return schedule->at.spent_seconds >= contract->max_time_seconds;
    return schedule->default_seconds > 0 && round > contract->rounds.least &&
           schedule->at.spent_seconds >= schedule->default_seconds;
}

bool schedule_end_round(struct schedule *schedule, const struct executor *executor, size_t index,
                        struct error *error)
{
    struct cell_progress *cell = &schedule->at.cells[index];
    bool decided = false;
    if (!executor->end_round(executor->context, index, &decided, error))
        return false;
    cell->finished = cell->rounds >= schedule->contract->rounds.most || decided || cell->failed;
    return true;
}

size_t schedule_take_slots(struct schedule *schedule, size_t cell, struct slot slots[SIDE_COUNT])
{
    uint32_t round = schedule->at.cells[cell].rounds + 1;
    enum side side = side_that_starts(schedule, cell, round);
    size_t count = SIDE_COUNT - contract_first_side(schedule->contract);
    for (size_t i = 0; i < count; i++)
        slots[i] = (struct slot){cell, round, (side + i) % SIDE_COUNT, ++schedule->at.last_order};
    return count;
}

static int compare_turns(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Cells that are ranked against each other are shuffled; a pair has its coin. */
uint32_t schedule_choose_round(const struct schedule *schedule, struct turns *turns)
{
    uint32_t round = 0;
    for (size_t i = 0; i < schedule->contract->cells.count; i++) {
        uint32_t next = schedule->at.cells[i].rounds + 1;
        if (schedule->at.cells[i].finished || (round && next > round))
            continue;
        if (next != round)
            turns->count = 0;
        round = next;
        *vector_push(turns) = (struct turn){draw(schedule, i, round), i};
    }
    if (!schedule->contract->rule->compares)
        vector_sort(turns, compare_turns);
    return round;
}

bool schedule_begin(struct schedule *schedule, const struct executor *executor, struct error *error)
{
    for (size_t i = 0; i < schedule->contract->cells.count; i++) {
        if (schedule->at.cells[i].rounds && !schedule_end_round(schedule, executor, i, error))
            return false;
        schedule->at.cells[i].finished |= !shard_runs(schedule->shard, schedule->contract, i);
    }
    return true;
}

/* A pair is finished even after its first trial fails, so the record shows both sides. */
static enum step run_slots(struct schedule *schedule, const struct executor *executor, size_t index,
                           struct error *error)
{
    struct slot slots[SIDE_COUNT];
    size_t count = schedule_take_slots(schedule, index, slots);
    if (schedule->contract->lockstep)
        return executor->run_in_lockstep(executor->context, slots, error);
    bool failed = false;
    for (size_t i = 0; i < count; i++) {
        enum step step = executor->run_trial(executor->context, &slots[i], error);
        if (step == STEP_INTERRUPTED || step == STEP_ERROR)
            return step;
        failed |= step == STEP_FAILED;
    }
    return failed ? STEP_FAILED : STEP_DONE;
}

enum step schedule_run_turn(struct schedule *schedule, const struct executor *executor,
                            size_t index, struct error *error)
{
    struct cell_progress *cell = &schedule->at.cells[index];
    enum step step =
        cell->begun ? STEP_DONE : executor->begin_cell(executor->context, index, error);
    if (step != STEP_DONE)
        return step;
    cell->begun = true;
    double started = executor->seconds_now(executor->context);
    step = run_slots(schedule, executor, index, error);
    if (step == STEP_INTERRUPTED || step == STEP_ERROR)
        return step;
    cell->failed |= step == STEP_FAILED;
    double ended = executor->seconds_now(executor->context);
    schedule->at.spent_seconds += ended - fmax(started, schedule->counted_until);
    schedule->counted_until = ended;
    cell->rounds++;
    if (!schedule_end_round(schedule, executor, index, error))
        return STEP_ERROR;
    return cell->failed && schedule->stop_at_failure ? STEP_FAILED : STEP_DONE;
}
