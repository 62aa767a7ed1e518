/* The order of trials, and when to stop. Every random choice is a hash of the seed, the cell
   and the round, so a resumed run or a shard makes the same ones as a whole run. */
#include "runner/schedule.h"

#include <endian.h>

struct turn {
    uint64_t rank;
    size_t cell;
};
struct turns VECTOR_OF(struct turn);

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
static bool is_out_of_time(const struct schedule *schedule, uint32_t round)
{
    const struct contract *contract = schedule->contract;
    if (round == 1 || contract->rule->fixed_rounds)
        return false;
    if (contract->max_time_seconds > 0)
        return schedule->spent_seconds >= contract->max_time_seconds;
    return schedule->default_seconds > 0 && round > contract->rounds.least &&
           schedule->spent_seconds >= schedule->default_seconds;
}

static bool end_round(struct schedule *schedule, const struct executor *executor, size_t index,
                      struct error *error)
{
    struct cell_progress *cell = &schedule->cells[index];
    bool decided = false;
    if (!executor->end_round(executor->context, index, &decided, error))
        return false;
    cell->finished = cell->rounds >= schedule->contract->rounds.most || decided || cell->failed;
    return true;
}

/* A pair is finished even after its first trial fails, so the record shows both sides. */
static enum step run_turn(struct schedule *schedule, const struct executor *executor, size_t index,
                          struct error *error)
{
    struct cell_progress *cell = &schedule->cells[index];
    enum step step =
        cell->begun ? STEP_DONE : executor->begin_cell(executor->context, index, error);
    if (step != STEP_DONE)
        return step;
    cell->begun = true;
    struct slot slot = {.cell = index, .round = cell->rounds + 1};
    slot.side = side_that_starts(schedule, index, slot.round);
    double started = executor->seconds_now(executor->context);
    for (enum side i = contract_first_side(schedule->contract); i < SIDE_COUNT; i++) {
        slot.order = ++schedule->last_order;
        step = executor->run_trial(executor->context, &slot, error);
        if (step == STEP_INTERRUPTED || step == STEP_ERROR)
            return step;
        cell->failed |= step == STEP_FAILED;
        slot.side = slot.side == SIDE_REFERENCE ? SIDE_CANDIDATE : SIDE_REFERENCE;
    }
    schedule->spent_seconds += executor->seconds_now(executor->context) - started;
    cell->rounds++;
    if (!end_round(schedule, executor, index, error))
        return STEP_ERROR;
    return cell->failed && schedule->stop_at_failure ? STEP_FAILED : STEP_DONE;
}

static int compare_turns(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* The unfinished cells that are furthest behind, and their next round; 0 if there is none.
   Cells that are ranked against each other are shuffled; a pair has its coin. */
static uint32_t plan_round(const struct schedule *schedule, struct turns *turns)
{
    uint32_t round = 0;
    for (size_t i = 0; i < schedule->contract->cells.count; i++) {
        uint32_t next = schedule->cells[i].rounds + 1;
        if (schedule->cells[i].finished || (round && next > round))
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

enum step schedule_run(struct schedule *schedule, const struct executor *executor,
                       struct error *error)
{
    for (size_t i = 0; i < schedule->contract->cells.count; i++) {
        schedule->cells[i].finished = !shard_has_cell(schedule->shard, i);
        if (schedule->cells[i].rounds && !end_round(schedule, executor, i, error))
            return STEP_ERROR;
    }
    /* Ranked cells are compared by round, so theirs is never cut short. */
    bool whole_rounds = !schedule->contract->rule->compares;
    struct turns turns = {0};
    enum step step = STEP_DONE;
    uint32_t round;
    while (step == STEP_DONE && (round = plan_round(schedule, &turns)) &&
           !is_out_of_time(schedule, round))
        for (size_t i = 0; i < turns.count && step == STEP_DONE; i++)
            if (whole_rounds || !is_out_of_time(schedule, round))
                step = run_turn(schedule, executor, turns.items[i].cell, error);
    vector_free(&turns);
    return step == STEP_FAILED ? STEP_DONE : step;
}
