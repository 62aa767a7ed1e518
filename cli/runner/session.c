/* What every command of a run has in common: its folder, its variables, and being shown. */
#include "runner/session.h"

#include "process/interrupt.h"

/* CI systems follow SIGTERM with SIGKILL after about ten. */
enum { INTERRUPTED_CLEANUP_SECONDS = 5 };

void session_take_plan(struct session *session, const struct run_plan *plan)
{
    size_t cells = plan->contract->cells.count;
    session->plan = plan;
    session->schedule.contract = session->contract = plan->contract;
    if (session->journal.plan)
        session->journal.plan = plan;
    free(session->cells);
    free(session->schedule.cells);
    session->cells = allocate(cells, sizeof *session->cells);
    session->schedule.cells = allocate(cells, sizeof *session->schedule.cells);
}

struct setting session_setting(const struct session *session, const struct contract_cell *cell,
                               enum side side)
{
    struct setting setting = {.folder = session->folders[side]};
    text_pairs_set_all(&setting.environment, &session->contract->sides[side].env);
    if (cell) {
        text_pairs_set_all(&setting.environment, &cell->env);
        text_pairs_set(&setting.environment, "TARE_CELL",
                       cell->listed_name ? cell->listed_name : cell->id);
    }
    text_pairs_set(&setting.environment, "TARE_SIDE", side_names[side]);
    return setting;
}

enum step session_run_hook(struct session *session, struct launcher *launcher, const char *name,
                           const char *command, const struct setting *setting, struct error *error)
{
    if (!command)
        return STEP_DONE;
    struct job job = {.kind = LAUNCH_LASTING,
                      .folder = setting->folder,
                      .command = command,
                      .environment = &setting->environment};
    struct job_run run = {.timeout_seconds =
                              session->is_winding_up ? INTERRUPTED_CLEANUP_SECONDS : 0,
                          .output.echo = session->plan->echo_output,
                          .errors.echo = session->plan->echo_errors};
    enum step step = job_run(launcher, job, &run, error);
    job_run_free(&run);
    if (step == STEP_FAILED)
        error_prefix(error, "%s", name);
    return step;
}

enum step session_run_cleanup(struct session *session, struct launcher *launcher, const char *name,
                              const char *command, const struct setting *setting,
                              struct error *error)
{
    session->is_winding_up = interrupted();
    interrupt_set_aside(session->is_winding_up);
    enum step step = session_run_hook(session, launcher, name, command, setting, error);
    interrupt_set_aside(false);
    return step;
}
