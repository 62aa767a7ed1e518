/* The schedule that runs cells on several lanes at once. */
#include "runner/schedule/schedule.h"

enum step schedule_begin_cells(struct schedule *schedule, const struct executor *executor,
                               struct error *error)
{
    enum step step = schedule_begin(schedule, executor, error) ? STEP_DONE : STEP_ERROR;
    for (size_t i = 0; i < schedule->contract->cells.count && step == STEP_DONE; i++) {
        struct cell_progress *cell = &schedule->at.cells[i];
        if (cell->finished || schedule_is_out_of_time(schedule, cell->rounds + 1))
            continue;
        step = executor->begin_cell(executor->context, i, error);
        cell->begun = step == STEP_DONE;
    }
    return step;
}

/* The free cell that is furthest behind, or NULL. */
static struct cell_progress *choose_cell(const struct schedule *schedule)
{
    struct cell_progress *chosen = NULL;
    for (size_t i = 0; i < schedule->contract->cells.count; i++) {
        struct cell_progress *cell = &schedule->at.cells[i];
        if (!cell->finished && !cell->is_running && (!chosen || cell->rounds < chosen->rounds))
            chosen = cell;
    }
    return chosen;
}

/* A lane that finds no free cell is done: each cell that is left has a lane to carry it on. */
enum step schedule_side_by_side(struct schedule *schedule, const struct executor *executor,
                                struct error *error)
{
    enum step step = STEP_DONE;
    for (struct cell_progress *cell; !schedule->halted && (cell = choose_cell(schedule)) &&
                                     !schedule_is_out_of_time(schedule, cell->rounds + 1);) {
        cell->is_running = true;
        step = schedule_run_turn(schedule, executor, (size_t)(cell - schedule->at.cells), error);
        cell->is_running = false;
        schedule->halted |= step != STEP_DONE;
    }
    return step == STEP_FAILED ? STEP_DONE : step;
}
