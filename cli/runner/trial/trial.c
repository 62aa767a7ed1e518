/* One trial from start to end. */
#include "runner/trial/trial.h"

#include <unistd.h>

#include "rundir/journal.h"
#include "runner/prepare/suite.h"
#include "runner/trial/meeting.h"
#include "util/bounds.h"
#include "util/pattern.h"

enum { MOST_RESULT_LINE_BYTES = 1 << 20 };

static bool set_up_surroundings(const struct services *services, uint32_t round,
                                struct text_pairs *environment, struct error *error)
{
    const struct lane *lane = services->lane;
    OWNED char *text = format_text("%u", round);
    text_pairs_set(environment, "TARE_ROUND", text);
    text_pairs_set(environment, "TARE_TMP", lane->trial_files);
    return services_assign_ports(services, environment, error) &&
           scratch_renew(lane->trial_files, error) && scratch_renew(lane->segments, error);
}

static enum step run_workload(const struct prepared_run *run, struct lane *lane,
                              const struct trial_order *order, const struct setting *setting,
                              struct trial_outcome *outcome, struct error *error)
{
    const struct contract_cell *cell = &run->contract->cells.items[order->slot.cell];
    SCOPED(text_pairs) environment = {0};
    text_pairs_set_all(&environment, &setting->environment);
    instruments_collect_in(run->heap_library, lane->segments, &environment);
    OWNED char *command = suite_command(run, &order->slot, lane->trial_files, &environment);
    struct job job = {.kind = LAUNCH_MEASURED,
                      .folder = setting->folder,
                      .command = command,
                      .environment = &environment};
    OWNED char *input_path = prepared_input_path(run, cell);
    struct job_run *workload = &outcome->workload;
    workload->input = input_path;
    workload->ignores_failure = run->request->ignore_failure;
    workload->weighs_tree = run->weighs_tree;
    workload->timeout_seconds = cell->timeout_seconds;
    workload->output.keep_bytes =
        cell->parse || cell->metrics.count ? MOST_FILE_BYTES : MOST_RESULT_LINE_BYTES;
    workload->output.echo = setting->echo_output;
    workload->errors.echo = setting->echo_errors;
    workload->alarms = outcome->services.alarms.items;
    workload->alarm_count = outcome->services.alarms.count;

    if (order->meeting) {
        job.shared = (struct shared_cpu){true, order->meeting->cpu};
        workload->timeout_seconds *= SIDE_COUNT;
        workload->timeout_source = "lockstep, which doubles the timeout,";
        workload->output.keeps_arrivals = workload->errors.keeps_arrivals = cell->suite != NULL;
        meeting_start_workload(order->meeting);
    }
    enum step step = run->request->stages ? pipeline_run(run->request->stages, lane, order->wrapper,
                                                         job, workload, &outcome->pipeline, error)
                                          : workload_run(lane, order->wrapper, job, run->use_shell,
                                                         NULL, workload, error);
    if (order->meeting)
        meeting_end_workload(order->meeting);
    if (step == STEP_FAILED && run->request->ignore_failure && !workload->timed_out &&
        !workload->reply.stopped && !job_never_started(workload))
        step = STEP_DONE;
    workload->input = NULL;
    if (step == STEP_DONE && run->contract->rule->compares && !run->contract->allow_same &&
        pattern_find(PATTERN("^ok  \\t\\S++\\t\\(cached\\)"),
                     SPAN_OF(buffer_text(&workload->output.text)), NULL)) {
        error_set(error,
                  "go test repeated a result from its cache, and ran nothing; give it -count=1");
        return STEP_ERROR;
    }
    return step;
}

/* It runs after a failure too, and the first failure is the one that is told. */
static enum step conclude(struct launcher *launcher, const struct contract_cell *cell,
                          const struct setting *setting, enum step so_far, struct error *error)
{
    struct error later;
    struct launch_reply unused;
    enum step step = cell->cleanup
                         ? hook_run(launcher, HOOK_CLEANUP, cell->cleanup, setting, &later)
                         : hook_run(launcher, HOOK_CONCLUDE, cell->conclude, setting, &later);
    if (!launcher_stop(launcher, &unused, &later))
        step = STEP_ERROR;
    if (step == STEP_DONE || (so_far != STEP_DONE && step != STEP_ERROR))
        return so_far;
    *error = later;
    return step;
}

enum step trial_run(const struct prepared_run *run, struct lane *lane,
                    const struct trial_order *order, struct trial_outcome *outcome,
                    struct error *error)
{
    const struct slot *slot = &order->slot;
    *outcome = (struct trial_outcome){
        .slot = *slot,
        .is_lacking = suite_side_lacks(run, slot),
        .services = {run->contract, lane, run->heap_library, &outcome->unread,
                     .trial_folder = order->log_folder},
    };
    if (outcome->is_lacking)
        return STEP_DONE;
    int log = order->log_folder ? journal_open_log(order->log_folder, "workload.log", error) : 0;
    outcome->workload.errors.log = log;
    const struct contract_cell *cell = &run->contract->cells.items[slot->cell];
    struct setting setting = prepared_setting(run, cell, slot->side);
    enum step step = STEP_ERROR;
    if (log >= 0 &&
        set_up_surroundings(&outcome->services, slot->round, &setting.environment, error)) {
        step = hook_run(&lane->trial_launcher, HOOK_PREPARE, cell->prepare, &setting, error);
        if (step == STEP_DONE)
            step = services_start(&outcome->services, &setting, error);
        if (step == STEP_DONE)
            step = run_workload(run, lane, order, &setting, outcome, error);
        step = services_stop(&outcome->services, step, error);
        step = conclude(&lane->trial_launcher, cell, &setting, step, error);
    }
    if (slot->round && outcome->workload.reply.wall_ns) {
        instruments_read(lane->segments, &outcome->instruments, &outcome->unread);
        pipeline_nest_stages(&outcome->pipeline, &outcome->instruments);
    }
    if (step == STEP_FAILED)
        outcome->failure = copy_text(error->message);
    if (log > 0)
        close(log);
    text_pairs_free(&setting.environment);
    return step;
}

void trial_outcome_free(struct trial_outcome *outcome)
{
    if (outcome->control)
        trial_outcome_free(outcome->control);
    free(outcome->control);
    free(outcome->failure);
    free(outcome->unread);
    job_run_free(&outcome->workload);
    vector_free(&outcome->pipeline);
    snapshot_free(&outcome->instruments);
    services_free(&outcome->services);
}
