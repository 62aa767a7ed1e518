/* The one runner: prepares a run, lets a schedule drive its lane, and keeps what comes of it. Only
   this file holds the record, the journal and the progress while trials run. */
#include "runner/runner.h"

#include <pthread.h>

#include "judge/control.h"
#include "os/interrupt.h"
#include "os/remove.h"
#include "os/seconds.h"
#include "rundir/continuation.h"
#include "runner/audit/audit.h"
#include "runner/counting/counting.h"
#include "runner/lane/crew.h"
#include "runner/prepare/prepare.h"
#include "runner/prepare/suite.h"
#include "runner/profile/profile.h"
#include "runner/profile/where.h"
#include "runner/schedule/outlook.h"
#include "runner/trial/lockstep_values.h"
#include "runner/trial/pair.h"
#include "runner/trial/trial_values.h"

struct cell_state {
    bool is_set_up[SIDE_COUNT];
    /* Why a side's setup or warm-up failed. Its trials are recorded as failed, and not run. */
    char *early_failure[SIDE_COUNT];
    bool wants_control;
    struct counts counts;
};

struct runner {
    struct prepared_run run;
    struct lane lane; /* builds, setups and profiles; the trials too, unless there are several */
    pthread_mutex_t lock; /* over all that follows: a lane holds it unless its trial is running */
    struct schedule schedule;
    struct cell_state *cells;
    struct record *record;
    struct journal journal;
    struct progress progress;
    struct outlook outlook;
    struct audit audit;
    char *valgrind;            /* where it stands in for hardware counters */
    bool has_warned_of_unread; /* each trial's segments have new names, so once is enough */
};

/* An executor's context. */
struct worker {
    struct runner *runner;
    struct lane *lane;
};

static enum step run_cell_hook(const struct prepared_run *run, struct lane *lane, enum hook hook,
                               const struct slot *slot, struct error *error)
{
    const struct contract_cell *cell = &run->contract->cells.items[slot->cell];
    struct setting setting = prepared_setting(run, cell, slot->side);
    enum step step = hook_run(&lane->run_launcher, hook,
                              hook == HOOK_SETUP ? cell->setup : cell->teardown, &setting, error);
    text_pairs_free(&setting.environment);
    return step;
}

static enum step set_up_side(struct runner *runner, struct slot slot, struct error *error)
{
    audit_before_setup(&runner->audit, &slot);
    enum step step = run_cell_hook(&runner->run, &runner->lane, HOOK_SETUP, &slot, error);
    runner->cells[slot.cell].is_set_up[slot.side] = step == STEP_DONE;
    bool warmed_up = false;
    if (step == STEP_DONE && !runner->schedule.at.cells[slot.cell].rounds)
        step = audit_after_setup(&runner->audit, &slot, &warmed_up, error);
    for (uint64_t i = warmed_up; i < runner->run.contract->warmup && step == STEP_DONE; i++) {
        progress_trial_starts(&runner->progress, &slot);
        struct trial_outcome outcome;
        step = trial_run(&runner->run, &runner->lane, &(struct trial_order){.slot = slot}, &outcome,
                         error);
        trial_outcome_free(&outcome);
        if (step == STEP_FAILED)
            error_prefix(error, "warm-up");
    }
    return step;
}

static enum step begin_cell(void *context, size_t cell, struct error *error)
{
    struct runner *runner = ((struct worker *)context)->runner;
    for (enum side side = contract_first_side(runner->run.contract); side < SIDE_COUNT; side++) {
        enum step step = set_up_side(runner, (struct slot){.cell = cell, .side = side}, error);
        if (step == STEP_FAILED)
            runner->cells[cell].early_failure[side] = copy_text(error->message);
        else if (step != STEP_DONE)
            return step;
    }
    return audit_cell(&runner->audit, cell, error);
}

static enum step set_up_for_profile(void *context, size_t cell, struct error *error)
{
    struct runner *runner = context;
    enum step step = STEP_DONE;
    for (enum side side = contract_first_side(runner->run.contract); side < SIDE_COUNT; side++)
        if (step == STEP_DONE && !runner->cells[cell].is_set_up[side])
            step = set_up_side(runner, (struct slot){.cell = cell, .side = side}, error);
    return step;
}

/* Puts an outcome into the record and the run directory. One thread at a time. */
static enum step keep(struct runner *runner, struct trial_outcome *outcome, const char *folder,
                      struct error *error)
{
    struct record *record = runner->record;
    const struct slot *slot = &outcome->slot;
    if (outcome->unread && !runner->has_warned_of_unread)
        record_warn(record, "some instruments could not be read: %s", outcome->unread);
    runner->has_warned_of_unread |= outcome->unread != NULL;
    if (!counting_apply(&runner->cells[slot->cell].counts, outcome, error))
        return STEP_ERROR;
    if (outcome->failure && outcome->workload.reply.own_ns && slot->round > 1)
        record_warn(record, "in lockstep a side can also fail over a file or port that the other "
                            "uses; each has its own $TARE_TMP and $TARE_PORT");
    size_t first = record->trials.count;
    bool completed = trial_values_record(record, runner->run.contract, outcome);
    if (!record_check_limits(record, error) ||
        (folder && !trial_keep_evidence(folder, outcome, error)) ||
        !journal_commit(&runner->journal, folder, record, first, error))
        return STEP_ERROR;
    if (!completed && !runner->schedule.stop_at_failure)
        progress_say(&runner->progress, "%s: the %s failed in round %u; the other cells go on",
                     runner->run.contract->cells.items[slot->cell].id, side_names[slot->side],
                     slot->round);
    return completed ? STEP_DONE : STEP_FAILED;
}

static const char *early_failure(const struct runner *runner, const struct slot *slot)
{
    return suite_side_lacks(&runner->run, slot)
               ? NULL
               : runner->cells[slot->cell].early_failure[slot->side];
}

/* Keeps a trial that came to an end, and else leaves nothing of it. */
static enum step settle(struct runner *runner, enum step step, struct trial_outcome *outcome,
                        const char *folder, struct error *error)
{
    if (step == STEP_DONE || step == STEP_FAILED)
        return keep(runner, outcome, folder, error);
    if (folder)
        directory_remove(folder);
    return step;
}

static enum step count_round(const struct worker *worker, const struct slot *slot,
                             struct error *error)
{
    struct runner *runner = worker->runner;
    if (!runner->valgrind || early_failure(runner, slot))
        return STEP_DONE;
    pthread_mutex_unlock(&runner->lock);
    enum step step = counting_take(&runner->run, runner->valgrind, worker->lane, slot,
                                   &runner->cells[slot->cell].counts, error);
    pthread_mutex_lock(&runner->lock);
    return step;
}

static enum step run_trial(void *context, const struct slot *slot, struct error *error)
{
    const struct worker *worker = context;
    struct runner *runner = worker->runner;
    progress_trial_starts(&runner->progress, slot);
    enum step counted = count_round(worker, slot, error);
    if (counted != STEP_DONE)
        return counted;
    SCOPED(trial_outcome) outcome = {.slot = *slot,
                                     .failure = copy_text(early_failure(runner, slot))};
    OWNED char *folder = NULL;
    enum step step = outcome.failure ? STEP_FAILED : STEP_DONE;
    if (!journal_begin_trial(&runner->journal, runner->run.contract, slot, &folder, error))
        step = STEP_ERROR;
    if (step == STEP_DONE) {
        pthread_mutex_unlock(&runner->lock);
        step = trial_run(&runner->run, worker->lane,
                         &(struct trial_order){*slot, .log_folder = folder}, &outcome, error);
        pthread_mutex_lock(&runner->lock);
    }
    return settle(runner, step, &outcome, folder, error);
}

static enum step run_in_lockstep(void *context, const struct slot slots[SIDE_COUNT],
                                 struct error *error)
{
    const struct worker *worker = context;
    struct runner *runner = worker->runner;
    if (early_failure(runner, &slots[0]) || early_failure(runner, &slots[1])) {
        enum step first = run_trial(context, &slots[0], error);
        enum step second = first <= STEP_FAILED ? run_trial(context, &slots[1], error) : first;
        return second == STEP_DONE ? first : second;
    }
    progress_trial_starts(&runner->progress, slots);
    enum step counted = count_round(worker, slots, error);
    if (counted != STEP_DONE)
        return counted;
    char *folders[SIDE_COUNT] = {0};
    struct trial_outcome outcomes[SIDE_COUNT] = {0};
    enum step step = STEP_ERROR;
    if (journal_begin_trial(&runner->journal, runner->run.contract, &slots[0], &folders[0],
                            error) &&
        journal_begin_trial(&runner->journal, runner->run.contract, &slots[1], &folders[1],
                            error)) {
        bool controls =
            runner->cells[slots->cell].wants_control || control_is_routine(slots->round);
        struct trial_order orders[] = {{slots[0], .log_folder = folders[0]},
                                       {slots[1], .log_folder = folders[1]}};
        pthread_mutex_unlock(&runner->lock);
        step = pair_run_checked(&runner->run, worker->lane, orders, controls, outcomes, error);
        pthread_mutex_lock(&runner->lock);
    }
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        enum step kept = settle(runner, step, &outcomes[i], folders[i], error);
        step = kept > step ? kept : step;
        trial_outcome_free(&outcomes[i]);
        free(folders[i]);
    }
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
    struct runner *runner = ((struct worker *)context)->runner;
    const struct contract *contract = runner->run.contract;
    const struct cell_progress *so_far = &runner->schedule.at.cells[cell];
    const struct run_request *request = runner->run.request;
    if (request->watch_round)
        return request->watch_round(request->watcher, runner->record, so_far->rounds, decided,
                                    error);
    struct standing standing = {0};
    bool judged =
        contract->rule->compares && !so_far->failed && is_due_for_judging(contract, so_far->rounds);
    if (judged && runner->run.request->check_metric_names && so_far->rounds == 1 &&
        !judge_check_metric_names(runner->record, contract, error))
        return false;
    if (judged && contract->lockstep && so_far->rounds == 1 &&
        !lockstep_check_budgets(runner->record, contract, cell, error))
        return false;
    if (judged && so_far->rounds == 2 && !judge_check_counted(runner->record, contract, error))
        return false;
    if (judged && !judge_standing(runner->record, contract, cell, &standing, error))
        return false;
    *decided = standing.finished;
    if (judged) {
        runner->cells[cell].wants_control = standing.wants_control;
        runner->cells[cell].counts.suffice = standing.counts_suffice;
    }
    progress_round_ended(&runner->progress, cell, judged ? &standing : NULL);
    if (judged && contract->rule->stops_early)
        outlook_check(&runner->outlook, &runner->progress, runner->record, cell, &standing);
    return true;
}

static double seconds_now(void *context)
{
    (void)context;
    return monotonic_seconds();
}

/* The measurements are whole by now, so a teardown that fails is only a warning. */
static void end_cell(struct runner *runner, size_t cell)
{
    counts_free(&runner->cells[cell].counts);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        free(runner->cells[cell].early_failure[side]);
        if (!runner->cells[cell].is_set_up[side])
            continue;
        struct error error;
        enum step step = run_cell_hook(&runner->run, &runner->lane, HOOK_TEARDOWN,
                                       &(struct slot){.cell = cell, .side = side}, &error);
        if (step == STEP_FAILED || step == STEP_ERROR)
            record_warn(runner->record, "%s", error.message);
    }
}

static struct executor executor_of(struct worker *worker)
{
    return (struct executor){worker,    begin_cell,  run_trial,
                             end_round, seconds_now, run_in_lockstep};
}

static enum step work_on_lane(void *context, struct lane *lane, struct error *error)
{
    struct runner *runner = context;
    struct executor executor = executor_of(&(struct worker){runner, lane});
    pthread_mutex_lock(&runner->lock);
    enum step step = (lane == &runner->lane ? schedule_in_turn : schedule_side_by_side)(
        &runner->schedule, &executor, error);
    pthread_mutex_unlock(&runner->lock);
    return step;
}

/* A share for each lane that --jobs, the cells and the machine allow. */
static struct cpu_shares plan_lanes(struct runner *runner)
{
    const struct run_request *request = runner->run.request;
    size_t wanted = 0;
    for (size_t i = 0; i < runner->run.contract->cells.count && wanted < request->jobs; i++)
        wanted += shard_runs(request->shard, runner->run.contract, i);
    if (wanted < 2)
        return (struct cpu_shares){0};
    struct cpu_shares shares = cpu_share_out(&runner->lane.cpus, wanted);
    if (shares.count < wanted)
        progress_say(&runner->progress, "--jobs %zu: this run may use only %zu CPU%s, so %s.",
                     request->jobs, shares.count, plural(shares.count),
                     shares.count > 1 ? "that many cells run side by side"
                                      : "the cells run in turn");
    OWNED char *text = format_text("%zu", shares.count);
    if (shares.count > 1)
        text_pairs_set(&runner->record->settings, "jobs", text);
    return shares;
}

/* Go ends a sub-benchmark's name with its number of CPUs, which in lockstep is always one. */
static bool check_lanes_as_before(const struct runner *runner, size_t lanes, struct error *error)
{
    const char *before = text_pairs_get(&runner->record->settings, "jobs");
    if (runner->run.contract->lockstep || (before ? strtoul(before, NULL, 10) == lanes : lanes < 2))
        return true;
    VECTOR_EACH (cell, &runner->run.contract->cells)
        if (text_equals(cell->suite, "go"))
            return fail(error,
                        "can't resume: Go's benchmarks need as many CPUs as before; give "
                        "--jobs %s",
                        before ? before : "1");
    return true;
}

static enum step run_schedule(struct runner *runner, const struct cpu_shares *shares,
                              struct error *error)
{
    if (shares->count < 2)
        return work_on_lane(runner, &runner->lane, error);
    struct executor executor = executor_of(&(struct worker){runner, &runner->lane});
    enum step step = schedule_begin_cells(&runner->schedule, &executor, error);
    if (step == STEP_DONE)
        step = crew_run(&runner->lane, shares, work_on_lane, runner, error);
    record_sort_trials(runner->record);
    return step;
}

static bool start_or_resume(struct runner *runner, struct run_position *at, struct error *error)
{
    const struct run_request *request = runner->run.request;
    const struct contract *contract = runner->run.contract;
    struct record *record = runner->record;
    struct journal *journal = &runner->journal;
    if ((journal->resumes &&
         !journal_resume(journal, contract, request->has_seed, record, at, error)) ||
        (request->earlier &&
         !continuation_resume(request->earlier, contract, request->has_seed, record, at, error)))
        return false;
    if (journal->resumes || request->earlier)
        progress_say(&runner->progress, "Resuming after %zu finished trial%s.",
                     record->trials.count, plural(record->trials.count));
    if (request->contract->continued)
        text_pairs_set(&record->settings, CONTINUED_SETTING, "true");
    if (request->shard.patterns.count)
        text_pairs_set(&record->settings, PARTIAL_SETTING, "true");
    return journal_start(journal, record, error);
}

static enum step run_trials(struct runner *runner, struct error *error)
{
    const struct run_request *request = runner->run.request;
    const struct contract *contract = runner->run.contract;
    struct record *record = runner->record;
    struct run_position at = {.cells = allocate(contract->cells.count, sizeof *at.cells)};
    OWNED struct cpu_shares shares = plan_lanes(runner);
    bool ok =
        start_or_resume(runner, &at, error) && check_lanes_as_before(runner, shares.count, error);
    runner->schedule = (struct schedule){
        contract, record->seed, request->shard, request->default_seconds, request->stop_at_failure,
        .at = at};
    runner->cells = allocate(contract->cells.count, sizeof *runner->cells);
    runner->audit =
        (struct audit){&runner->run, &runner->lane,    &runner->progress,
                       record,       &runner->journal, .origins.progress = &runner->progress};
    enum step step = ok ? run_schedule(runner, &shares, error) : STEP_ERROR;
    if (ok && contract->rule->stops_early && !request->run_directory)
        text_pairs_set(&record->settings, SPENT_SETTING,
                       phrase("%.3f", runner->schedule.at.spent_seconds).text);
    if (step == STEP_DONE) {
        profile_take(&runner->run, &runner->lane, record);
        where_take(&(struct where){&runner->run, &runner->lane, record, &runner->progress,
                                   runner->valgrind, runner, set_up_for_profile});
    }
    for (size_t cell = 0; cell < contract->cells.count; cell++)
        end_cell(runner, cell);
    audit_free(&runner->audit);
    free(runner->cells);
    free(at.cells);
    return step;
}

/* Worktrees go before the lane, which removes the folder that they lie in. */
static void wind_up(struct runner *runner, enum step step)
{
    struct launch_reply unused;
    struct error ignored;
    progress_end(&runner->progress);
    (void)launcher_stop(&runner->lane.run_launcher, &unused, &ignored);
    /* Trials of a set-up that was refused are not for anyone to judge or resume. */
    bool has_trials =
        (runner->journal.resumes || runner->record->trials.count) && !runner->audit.has_refused;
    if (runner->audit.has_refused) {
        record_free(runner->record);
        *runner->record = (struct record){0};
    }
    bool was_in_vain =
        runner->run.has_new_worktree && step == STEP_ERROR && !runner->record->trials.count;
    prepared_run_free(&runner->run,
                      runner->journal.directory && has_trials && step != STEP_DONE && !was_in_vain);
    journal_close(&runner->journal, !has_trials && step == STEP_ERROR);
    lane_close(&runner->lane);
    free(runner->valgrind);
}

bool runner_check(const struct run_request *request, struct error *error)
{
    return request_check(request, request->contract, error) && contrast_check(request, error) &&
           (!request->profile_folder || profile_check(request->profile_folder, error));
}

bool runner_run(const struct run_request *request, struct record *record, struct error *error)
{
    if (!runner_check(request, error))
        return false;
    interrupt_catch();
    const struct contract *contract = request->contract;
    struct runner runner = {.record = record, .lock = PTHREAD_MUTEX_INITIALIZER};
    progress_begin(&runner.progress, &runner.schedule, request->echo_errors != 0);
    enum step step = STEP_ERROR;
    if (journal_open(&runner.journal, request->run_directory, request->resume, contract, error) &&
        lane_open(&runner.lane, contract->cpus, contract->services.count, error) &&
        (!contract->lockstep || lane_open_twin(&runner.lane, error)))
        step = counting_choose(request, &runner.lane, &runner.valgrind, error);
    if (step == STEP_DONE)
        step = prepare_run(&runner.run, request, &runner.lane, &runner.journal, &runner.progress,
                           record, error);
    if (runner.valgrind)
        text_pairs_set(&record->settings, COUNTED_BY, "valgrind");
    if (step == STEP_DONE)
        step = run_trials(&runner, error);
    wind_up(&runner, step);
    record->incomplete = step != STEP_DONE;
    return step != STEP_ERROR;
}
