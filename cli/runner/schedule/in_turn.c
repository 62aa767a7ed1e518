/* The schedule that runs one trial at a time. */
#include "runner/schedule/schedule.h"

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
                step = schedule_run_turn(schedule, executor, turns.items[i].cell, error);
    return step == STEP_FAILED ? STEP_DONE : step;
}
