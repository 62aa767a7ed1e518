/* The one runner: opens a session, lets the schedule drive it, and winds it up. */
#include "runner/runner.h"

#include <sys/random.h>

#include <unistd.h>

#include "process/command_line.h"
#include "process/cpu_list.h"
#include "process/interrupt.h"
#include "runner/host.h"
#include "runner/profile.h"
#include "runner/sides.h"
#include "runner/suite.h"
#include "runner/trial.h"
#include "util/timestamp.h"
#include "values/heap_values.h"

static enum step set_up_side(struct session *session, size_t index, enum side side,
                             struct error *error)
{
    const struct contract_cell *cell = &session->contract->cells.items[index];
    struct setting setting = session_setting(session, cell, side);
    enum step step =
        session_run_hook(session, &session->run_launcher, "setup", cell->setup, &setting, error);
    text_pairs_free(&setting.environment);
    session->cells[index].sides[side].is_set_up = step == STEP_DONE;
    struct slot slot = {.cell = index, .side = side};
    for (uint64_t i = 0; i < session->contract->warmup && step == STEP_DONE; i++) {
        progress_trial_starts(&session->progress, &slot);
        step = trial_run(session, &slot, error);
        if (step == STEP_FAILED)
            error_prefix(error, "warm-up");
    }
    return step;
}

static enum step begin_cell(void *context, size_t cell, struct error *error)
{
    struct session *session = context;
    for (enum side side = contract_first_side(session->contract); side < SIDE_COUNT; side++) {
        enum step step = set_up_side(session, cell, side, error);
        if (step == STEP_FAILED)
            session->cells[cell].sides[side].early_failure = copy_text(error->message);
        else if (step != STEP_DONE)
            return step;
    }
    return STEP_DONE;
}

static enum step run_trial(void *context, const struct slot *slot, struct error *error)
{
    struct session *session = context;
    progress_trial_starts(&session->progress, slot);
    enum step step = trial_run(session, slot, error);
    if (step == STEP_FAILED && !session->plan->stop_at_failure)
        progress_say(&session->progress, "%s: the %s failed in round %u; the other cells go on",
                     session->contract->cells.items[slot->cell].id, side_names[slot->side],
                     slot->round);
    return step;
}

/* Judging takes time in proportion to the rounds so far, so a long run is judged only each time
   that it has grown by a hundredth. A test's first crossing is final, so no verdict changes. */
static bool is_due_for_judging(const struct contract *contract, uint32_t rounds)
{
    enum { ALWAYS_UP_TO = 400 };
    return rounds <= ALWAYS_UP_TO || rounds == contract->rounds.least ||
           rounds % (rounds / 100) == 0;
}

static bool end_round(void *context, size_t cell, bool *decided, struct error *error)
{
    struct session *session = context;
    struct standing standing = {0};
    bool judged = session->contract->rule->compares && !session->schedule.cells[cell].failed &&
                  is_due_for_judging(session->contract, session->schedule.cells[cell].rounds);
    if (judged && session->plan->check_metric_names && session->schedule.cells[cell].rounds == 1 &&
        !judge_check_metric_names(session->record, session->contract, error))
        return false;
    if (judged && !judge_standing(session->record, session->contract, cell, &standing, error))
        return false;
    *decided = standing.finished;
    progress_round_ended(&session->progress, cell, judged ? &standing : NULL);
    return true;
}

static double seconds_now(void *context)
{
    (void)context;
    return monotonic_seconds();
}

/* The measurements are whole by now, so a teardown that fails is only a warning. */
static void tear_down(struct session *session, size_t index, enum side side)
{
    const struct contract_cell *cell = &session->contract->cells.items[index];
    struct setting setting = session_setting(session, cell, side);
    struct error error;
    enum step step = session_run_cleanup(session, &session->run_launcher, "teardown",
                                         cell->teardown, &setting, &error);
    if (step == STEP_FAILED || step == STEP_ERROR)
        record_warn(session->record, "%s", error.message);
    text_pairs_free(&setting.environment);
}

static enum step run_trials(struct session *session, struct error *error)
{
    struct executor executor = {session, begin_cell, run_trial, end_round, seconds_now};
    enum step step = schedule_run(&session->schedule, &executor, error);
    if (step == STEP_DONE)
        profile_take(session);
    for (size_t cell = 0; cell < session->contract->cells.count; cell++)
        for (enum side side = 0; side < SIDE_COUNT; side++)
            if (session->cells[cell].sides[side].is_set_up)
                tear_down(session, cell, side);
    return step;
}

/* Short enough to type after --seed. */
static uint64_t random_seed(void)
{
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, 0) != sizeof seed)
        seed = (uint64_t)(monotonic_seconds() * 1e9);
    return seed & UINT32_MAX;
}

static void begin_record(struct session *session)
{
    const struct contract *contract = session->contract;
    struct record *record = session->record;
    record->design = contract->rule->design;
    record->has_seed = true;
    record->seed = session->plan->has_seed ? session->plan->seed : random_seed();
    record_bind_contract(record, contract);
    record->provenance.tool = copy_text("tare " TARE_RELEASE);
    record->provenance.started_at = copy_text(timestamp_format(time(NULL)).text);
    host_describe(vector_push(&record->provenance.hosts), session->workspace.files);
    stamp_record(&session->plan->labels, record);
    if (contract->heap)
        text_pairs_set(&record->settings, "heap", "true");
    text_pairs_set(&record->settings, "shell", session->use_shell ? "/bin/sh" : "none");
    if (session->plan->ignore_failure)
        text_pairs_set(&record->settings, "ignore_failure", "true");
    if (contract->cpus)
        text_pairs_set(&record->settings, "cpus", contract->cpus);
    struct shard shard = session->plan->shard;
    if (shard.count) {
        char *text = format_text("%zu/%zu", shard.index, shard.count);
        text_pairs_set(&record->settings, "shard", text);
        free(text);
    }
}

static enum step run_session(struct session *session, struct error *error)
{
    struct record *record = session->record;
    begin_record(session);
    struct journal *journal = &session->journal;
    const char *parent = journal->worktrees ? journal->worktrees : session->workspace.files;
    enum step step = sides_build(session, parent, journal->resumes, error);
    if (step == STEP_DONE)
        step = suite_list_cells(session, error);
    if (step != STEP_DONE)
        return step;
    sides_describe(session, record->provenance.subjects, &record->settings);
    if (journal->resumes ? !journal_resume(journal, record, &session->schedule, error)
                         : !journal_start(journal, record, error))
        return STEP_ERROR;
    if (journal->resumes)
        progress_say(&session->progress, "Resuming after %zu finished trial%s.",
                     record->trials.count, plural(record->trials.count));
    session->schedule.seed = record->seed;
    return run_trials(session, error);
}

/* Commands that are compared are all started alike, so that none pays for a shell alone. */
static bool needs_shell(const struct run_plan *plan)
{
    const struct contract *contract = plan->contract;
    bool needed = !plan->avoid_shell;
    for (size_t cell = 0; cell < contract->cells.count; cell++)
        for (enum side side = contract_first_side(contract); side < SIDE_COUNT && !needed; side++)
            needed = contract->cells.items[cell].suite ||
                     command_needs_shell(contract_command(contract, cell, side));
    return needed;
}

static bool open_session(struct session *session, struct error *error)
{
    const struct run_plan *plan = session->plan;
    const struct contract *contract = plan->contract;
    session->use_shell = needs_shell(plan);
    session->schedule = (struct schedule){
        .shard = plan->shard,
        .default_seconds = plan->default_seconds,
        .stop_at_failure = plan->stop_at_failure,
    };
    session_take_plan(session, plan);
    progress_begin(&session->progress, &session->schedule, plan->echo_errors != 0);

    struct launcher unpinned = {.scratch = &session->workspace.roots};
    struct launcher pinned = {.scratch = unpinned.scratch,
                              .cpus = contract->cpus ? &session->cpus : NULL};
    session->run_launcher = session->trial_launcher = session->probe_launcher = unpinned;
    session->workload_launcher = pinned;
    session->service_launchers = allocate(contract->services.count + 1, sizeof(struct launcher));
    for (size_t i = 0; i < contract->services.count; i++)
        session->service_launchers[i] = pinned;
    /* One launcher starts at once, so that the workspace goes even if tare is killed. */
    return (!contract->cpus || cpu_list_parse(contract->cpus, &session->cpus, error)) &&
           journal_open(&session->journal, plan, error) &&
           workspace_open(&session->workspace, error) &&
           launcher_open(&session->workload_launcher, error) &&
           (!contract->heap ||
            (session->heap_library = heap_locate(session->workspace.memory, error)));
}

/* Worktrees go before the launchers, which remove the folders that they lie in. */
static void close_session(struct session *session, enum step step)
{
    const struct contract *contract = session->contract;
    struct launch_reply unused;
    struct error ignored;
    progress_end(&session->progress);
    (void)launcher_stop(&session->run_launcher, &unused, &ignored);
    bool has_trials = session->journal.resumes || session->record->trials.count;
    bool resumable = session->journal.plan && has_trials && step != STEP_DONE;
    git_release_worktrees(&session->worktrees, resumable);
    journal_close(&session->journal, !has_trials && step == STEP_ERROR);
    for (size_t i = 0; i < contract->services.count; i++)
        launcher_close(&session->service_launchers[i]);
    launcher_close(&session->workload_launcher);
    launcher_close(&session->probe_launcher);
    launcher_close(&session->trial_launcher);
    launcher_close(&session->run_launcher);
    workspace_close(&session->workspace);
    free(session->heap_library);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        free(session->folders[side]);
        for (size_t cell = 0; cell < contract->cells.count; cell++) {
            free(session->cells[cell].sides[side].early_failure);
            free(session->cells[cell].sides[side].program);
        }
    }
    free(session->service_launchers);
    free(session->schedule.cells);
    free(session->cells);
    suite_close(session);
}

bool runner_run(const struct run_plan *plan, struct record *record, struct error *error)
{
    if (!runner_check(plan, error))
        return false;
    interrupt_catch();
    struct session session = {.plan = plan, .record = record};
    enum step step = open_session(&session, error) ? run_session(&session, error) : STEP_ERROR;
    close_session(&session, step);
    record->incomplete = step != STEP_DONE;
    return step != STEP_ERROR;
}
