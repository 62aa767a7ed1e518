/* One trial from start to end. */
#include "runner/trial.h"

#include <unistd.h>

#include "process/command_line.h"
#include "runner/profile.h"
#include "runner/suite.h"
#include "runner/trial_values.h"
#include "util/file.h"
#include "util/json_reader.h"

enum { MOST_RESULT_LINE_BYTES = 1 << 20 };

struct trial_state {
    struct session *session;
    const struct slot *slot;
    const struct contract_cell *cell;
    struct setting setting;
    char *folder; /* in the run directory, or NULL */
    struct services services;
    struct job_run workload;
    struct pipeline pipeline;
};

static bool set_up_surroundings(struct trial_state *trial, struct error *error)
{
    struct session *session = trial->session;
    struct text_pairs *environment = &trial->setting.environment;
    char *round = format_text("%u", trial->slot->round);
    text_pairs_set(environment, "TARE_ROUND", round);
    free(round);
    text_pairs_set(environment, "TARE_TMP", session->workspace.trial_files);
    int log = trial->folder ? journal_open_log(trial->folder, "workload.log", error) : 0;
    if (log < 0)
        return false;
    trial->workload.errors.log = log;
    return services_assign_ports(session->contract, environment, error) &&
           scratch_renew(session->workspace.trial_files, error) &&
           scratch_renew(session->workspace.segments, error);
}

/* The search waits for the first trial, since a build or `prepare` may make the program. */
static bool find_program(struct trial_state *trial, const char *word, struct job *job,
                         struct error *error)
{
    char **program = &trial->session->cells[trial->slot->cell].sides[trial->slot->side].program;
    if (!*program)
        *program = command_find_program(word, job->folder, text_pairs_get(job->environment, "PATH"),
                                        error);
    job->program = *program;
    return *program != NULL;
}

static enum step launch(struct trial_state *trial, struct job job, struct error *error)
{
    struct session *session = trial->session;
    return session->plan->stages
               ? pipeline_run(session, job, &trial->workload, &trial->pipeline, error)
               : profile_or_run(session, job, NULL, &trial->workload, error);
}

static enum step run_workload(struct trial_state *trial, struct error *error)
{
    struct session *session = trial->session;
    struct text_pairs environment = {0};
    text_pairs_set_all(&environment, &trial->setting.environment);
    instruments_collect_in(session->heap_library, session->workspace.segments, &environment);
    struct text_list words = {0};
    char *command = suite_command(session, trial->slot, &environment);
    struct job job = {
        .kind = LAUNCH_MEASURED,
        .folder = trial->setting.folder,
        .command = command,
        .arguments = &words,
        .environment = &environment,
    };
    char *input_path = plan_input_path(session->plan, trial->cell);
    struct job_run *run = &trial->workload;
    run->input = input_path;
    run->timeout_seconds = trial->cell->timeout_seconds;
    run->output.keep_bytes = trial->cell->parse ? MOST_FILE_BYTES : MOST_RESULT_LINE_BYTES;
    run->output.echo = session->plan->echo_output;
    run->errors.echo = session->plan->echo_errors;
    run->alarms = trial->services.alarms.items;
    run->alarm_count = trial->services.alarms.count;

    bool direct = !session->use_shell && command_split(job.command, &words);
    enum step step = !direct || find_program(trial, words.items[0], &job, error)
                         ? launch(trial, job, error)
                         : STEP_ERROR;
    if (step == STEP_FAILED && session->plan->ignore_failure && !run->timed_out &&
        !run->reply.stopped)
        step = STEP_DONE;
    run->input = NULL;
    free(command);
    free(input_path);
    text_list_free(&words);
    text_pairs_free(&environment);
    return step;
}

/* Cleanup runs after a failure too, and the first failure is the one that is told. */
static enum step clean_up(struct trial_state *trial, enum step so_far, struct error *error)
{
    struct session *session = trial->session;
    struct error later;
    struct launch_reply unused;
    enum step step = session_run_cleanup(session, &session->trial_launcher, "cleanup",
                                         trial->cell->cleanup, &trial->setting, &later);
    if (!launcher_stop(&session->trial_launcher, &unused, &later))
        step = STEP_ERROR;
    if (step == STEP_DONE || (so_far != STEP_DONE && step != STEP_ERROR))
        return so_far;
    *error = later;
    return step;
}

static enum step carry_out(struct trial_state *trial, struct error *error)
{
    struct session *session = trial->session;
    const char *early = session->cells[trial->slot->cell].sides[trial->slot->side].early_failure;
    if (suite_side_lacks(session, trial->slot))
        return STEP_DONE;
    if (early) {
        error_set(error, "%s", early);
        return STEP_FAILED;
    }
    if (!set_up_surroundings(trial, error))
        return STEP_ERROR;
    enum step step = session_run_hook(session, &session->trial_launcher, "prepare",
                                      trial->cell->prepare, &trial->setting, error);
    if (step == STEP_DONE)
        step = services_start(&trial->services, &trial->setting, error);
    if (step == STEP_DONE)
        step = run_workload(trial, error);
    return clean_up(trial, services_stop(&trial->services, step, error), error);
}

/* What the values were made from, under the names that krabka's scripts use. */
static bool keep_evidence(const struct trial_state *trial, struct error *error)
{
    static const char *const names[MOMENT_COUNT] = {"resources-before.txt", "resources-after.txt"};
    bool ok = true;
    for (enum moment moment = 0; ok && moment < MOMENT_COUNT; moment++) {
        struct buffer text = {0};
        services_write_resources(&trial->services, moment, &text);
        ok = !text.length || journal_keep(trial->folder, names[moment], text.data, error);
        buffer_free(&text);
    }
    bool finished = launch_succeeded(&trial->workload.reply);
    struct error ignored;
    struct json_object *result =
        finished ? workload_result(&trial->workload.output, &ignored) : NULL;
    if (ok && result) {
        char *text = json_to_text(result);
        ok = journal_keep(trial->folder, "workload.json", text, error);
        free(text);
    }
    json_object_put(result);
    return ok;
}

static enum step record_trial(struct trial_state *trial, enum step step, struct error *error)
{
    struct session *session = trial->session;
    struct finished_trial finished = {
        .contract = session->contract,
        .slot = trial->slot,
        .failure = step == STEP_FAILED ? error->message : NULL,
        .workload = suite_side_lacks(session, trial->slot) ? NULL : &trial->workload,
        .segments = session->workspace.segments,
        .pipeline = &trial->pipeline,
        .services = &trial->services,
    };
    size_t first = session->record->trials.count;
    bool completed = trial_values_record(session->record, &finished);
    if (!record_check_limits(session->record, error) ||
        (trial->folder && !keep_evidence(trial, error)) ||
        !journal_commit(&session->journal, trial->folder, session->record, first, error))
        return STEP_ERROR;
    return completed ? STEP_DONE : STEP_FAILED;
}

enum step trial_run(struct session *session, const struct slot *slot, struct error *error)
{
    const struct contract_cell *cell = &session->contract->cells.items[slot->cell];
    struct trial_state trial = {
        .session = session,
        .slot = slot,
        .cell = cell,
        .setting = session_setting(session, cell, slot->side),
    };
    bool begun = journal_begin_trial(&session->journal, slot, &trial.folder, error);
    trial.services = (struct services){.session = session, .trial_folder = trial.folder};
    enum step step = begun ? carry_out(&trial, error) : STEP_ERROR;
    if (slot->round && (step == STEP_DONE || step == STEP_FAILED))
        step = record_trial(&trial, step, error);
    else if (trial.folder)
        directory_remove(trial.folder);
    if (trial.workload.errors.log)
        close(trial.workload.errors.log);
    free(trial.folder);
    services_free(&trial.services);
    job_run_free(&trial.workload);
    vector_free(&trial.pipeline);
    text_pairs_free(&trial.setting.environment);
    return step;
}
