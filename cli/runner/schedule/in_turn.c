/* The schedule that runs one trial at a time. */
#include "runner/schedule/schedule.h"

/* A pair is finished even after its first trial fails, so the record shows both sides. */
static enum step run_turn(struct schedule *schedule, const struct executor *executor, size_t index,
                          struct error *error)
{
    struct cell_progress *cell = &schedule->at.cells[index];
    enum step step =
        cell->begun ? STEP_DONE : executor->begin_cell(executor->context, index, error);
    if (step != STEP_DONE)
        return step;
    cell->begun = true;
    struct slot slots[SIDE_COUNT];
    size_t count = schedule_take_slots(schedule, index, slots);
    double started = executor->seconds_now(executor->context);
    for (size_t i = 0; i < count; i++) {
        step = executor->run_trial(executor->context, &slots[i], error);
        if (step == STEP_INTERRUPTED || step == STEP_ERROR)
            return step;
        cell->failed |= step == STEP_FAILED;
    }
    schedule->at.spent_seconds += executor->seconds_now(executor->context) - started;
    cell->rounds++;
    if (!schedule_end_round(schedule, executor, index, error))
        return STEP_ERROR;
    return cell->failed && schedule->stop_at_failure ? STEP_FAILED : STEP_DONE;
}

enum step schedule_in_turn(struct schedule *schedule, const struct executor *executor,
                           struct error *error)
{
    /* Ranked cells are compared by round, so theirs is never cut short. */
    bool whole_rounds = !schedule->contract->rule->compares;
    OWNED struct turns turns = {0};
    enum step step = schedule_begin(schedule, executor, error) ? STEP_DONE : STEP_ERROR;
    uint32_t round;
    while (step == STEP_DONE && (round = schedule_choose_round(schedule, &turns)) &&
           !schedule_is_out_of_time(schedule, round))
        for (size_t i = 0; i < turns.count && step == STEP_DONE; i++)
            if (whole_rounds || !schedule_is_out_of_time(schedule, round))
                step = run_turn(schedule, executor, turns.items[i].cell, error);
    return step == STEP_FAILED ? STEP_DONE : step;
}
