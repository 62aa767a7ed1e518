/* Carries a search out in a real repository. */
#include "bisect/bisection.h"

#include <math.h>

#include "bisect/views.h"
#include "contract/listing.h"
#include "os/interrupt.h"
#include "record/record_json.h"
#include "runner/schedule/progress.h"
#include "util/bounds.h"

enum {
    TRIES = 3,            /* for a commit that has run before, and then fails */
    PAIRS_PAST_TIME = 20, /* which the default limit on time leaves to each comparison */
    PAIRS_FOR_LEADS = 10,
};

struct bisection {
    const struct bisect_request *request;
    struct bisect_outcome *outcome;
    struct error *error;
    struct text_list *warned;
    bool has_failed;
};

#define say(...) progress_say(&(struct progress){0}, __VA_ARGS__)

static struct commit *commit_at(const struct bisection *bisection, size_t number)
{
    return bisection->outcome->workshop.commits.all.items[number];
}

static bool is_broken(void *context, size_t commit)
{
    return commit_at(context, commit)->failure != NULL;
}

/* Takes the reason from the error. Nothing can be searched without the ends. */
static bool skip(struct bisection *bisection, size_t commit)
{
    const struct line *line = &bisection->outcome->line;
    struct error *error = bisection->error;
    OWNED char *name = commits_describe(&bisection->outcome->workshop.commits, commit);
    if (commit == line->items[0] || commit == line->items[line->count - 1])
        return fail_within(error, "can't measure the %s end, %s",
                           commit == line->items[0] ? "older" : "newer", name);
    say("Skipping %.8s: %.200s", name, error->message);
    return workshop_skip(&bisection->outcome->workshop, commit, error->message, error);
}

static bool build(struct bisection *bisection, size_t commit)
{
    const struct run_request *request = &bisection->request->run;
    if (commit_at(bisection, commit)->folder || is_broken(bisection, commit))
        return true;
    OWNED char *name = commits_describe(&bisection->outcome->workshop.commits, commit);
    say("%s %s", request->contract->sides[SIDE_CANDIDATE].build ? "Building" : "Checking out",
        name);
    enum step step =
        workshop_build(&bisection->outcome->workshop, commit, request, bisection->error);
    return step == STEP_DONE || (step == STEP_FAILED && skip(bisection, commit));
}

/* Keeps each pair of a run as it ends, and stops the run once the question is answered. */
struct watcher {
    struct bisection *bisection;
    struct comparison *comparison;
    const struct question *question;
    bool is_lacking;
    enum side lacking;
};

static bool watch_round(void *context, const struct record *record, uint32_t round, bool *enough,
                        struct error *error)
{
    struct watcher *watcher = context;
    struct workshop *workshop = &watcher->bisection->outcome->workshop;
    if (round % focus_rounds(&workshop->focus))
        return true;
    double change = focus_change(&workshop->focus, record, round, &watcher->lacking);
    watcher->is_lacking = isnan(change);
    if (!watcher->is_lacking && !workshop_add_pair(workshop, watcher->comparison, change, error))
        return false;
    *enough = watcher->is_lacking || question_is_answered(watcher->question);
    return true;
}

static struct run_request request_for(const struct bisection *bisection, const char *cell)
{
    struct run_request request = bisection->request->run;
    const struct contract *contract = request.contract;
    if (contract->cells.count > 1 || contract_cell_lists(contract->cells.items))
        request.shard.only_cell = cell;
    request.where = WHERE_NEVER;
    return request;
}

static enum step run_for_question(struct watcher *watcher, enum side *failed)
{
    struct bisection *bisection = watcher->bisection;
    const struct focus *focus = &bisection->outcome->workshop.focus;
    struct run_request request = request_for(bisection, focus->cell);
    struct contract contract = *request.contract;
    contract.rule = &paired_rule;
    uint64_t most = bisection->outcome->search.most_pairs * focus_rounds(focus);
    contract.rounds =
        (struct round_limits){PAIRS_PAST_TIME, most < MOST_ROUNDS ? most : MOST_ROUNDS};
    /* Budgets have no say here, and one on instructions would have every round counted. */
    OWNED struct contract_cell *cells = allocate(contract.cells.count, sizeof *cells);
    for (size_t i = 0; i < contract.cells.count; i++) {
        cells[i] = contract.cells.items[i];
        cells[i].budgets.count = 0;
    }
    contract.cells.items = cells;
    contract.budgets.count = 0;
    request.count_instructions = metric_is_instructions(focus->metric);
    request.contract = &contract;
    request.check_metric_names = false;
    request.watch_round = watch_round;
    request.watcher = watcher;
    SCOPED(pair_run) run = {0};
    enum step step =
        pair_run_take(&run, request, commit_at(bisection, watcher->comparison->older),
                      commit_at(bisection, watcher->comparison->newer), failed, bisection->error);
    if (step != STEP_DONE || (run.record.trials.count && !watcher->is_lacking))
        return step;
    *failed = watcher->is_lacking ? watcher->lacking : SIDE_COUNT;
    error_set(bisection->error, "it gives no %s in the cell %s", focus->metric, focus->cell);
    return STEP_FAILED;
}

static bool measure(void *context, struct comparison *comparison, const struct question *question)
{
    struct bisection *bisection = context;
    size_t commits[SIDE_COUNT] = {comparison->older, comparison->newer};
    bool had_run[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (bisection->has_failed || !build(bisection, commits[side]))
            return false;
        if (is_broken(bisection, commits[side]))
            return true;
        had_run[side] = commit_at(bisection, commits[side])->has_run;
    }
    for (unsigned tries = 1;; tries++) {
        enum side failed;
        enum step step = run_for_question(
            &(struct watcher){bisection, comparison, .question = question}, &failed);
        if (step != STEP_FAILED)
            return step == STEP_DONE;
        if (failed == SIDE_COUNT && had_run[SIDE_REFERENCE] && had_run[SIDE_CANDIDATE])
            return false;
        if (failed == SIDE_COUNT)
            failed = had_run[SIDE_CANDIDATE] ? SIDE_REFERENCE : SIDE_CANDIDATE;
        if (!had_run[failed] || tries == TRIES)
            return skip(bisection, commits[failed]);
    }
}

static bool branch(void *context, size_t merge, size_t parent, size_t number, struct line *line)
{
    struct bisection *bisection = context;
    bool found = false;
    bisection->has_failed |= !commits_branch(&bisection->outcome->workshop.commits, merge, parent,
                                             number, line, &found, bisection->error);
    return found && !bisection->has_failed;
}

static void tell(void *context, enum finding_kind kind, const struct comparison *comparison,
                 size_t left)
{
    const struct bisection *bisection = context;
    OWNED char *news = describe_finding(&bisection->outcome->workshop, kind, comparison, left);
    say("%s", news);
}

/* The older end comes first, whichever way round they were given. */
static bool find_line(struct bisection *bisection, struct error *error)
{
    const struct bisect_request *request = bisection->request;
    const char *folder = request->run.folder;
    OWNED char *good = git_resolve(folder, request->good, error);
    OWNED char *bad = good ? git_resolve(folder, request->bad, error) : NULL;
    if (!bad)
        return false;
    if (text_equals(good, bad))
        return fail(error, "%s and %s are the same commit", request->good, request->bad);
    OWNED char *both = format_text("%s...%s", good, bad);
    OWNED char *base = git_resolve(folder, both, error);
    if (!base)
        return false;
    if (!text_equals(base, good) && !text_equals(base, bad))
        say("%s is no ancestor of %s, so the search starts where they forked, at %.8s.",
            request->good, request->bad, base);
    return commits_line(&bisection->outcome->workshop.commits, base,
                        text_equals(base, bad) ? good : bad, &bisection->outcome->line, error);
}

static bool open_workshop(struct bisection *bisection, const struct comparison *ends,
                          struct error *error)
{
    const struct bisect_request *request = bisection->request;
    OWNED char *place = realpath(request->run.folder ? request->run.folder : ".", NULL);
    OWNED char *key =
        format_text(TARE_RELEASE "\n%s\n%s\n%s\n%s\n%s", commit_at(bisection, ends->older)->hash,
                    commit_at(bisection, ends->newer)->hash, request->run.contract->digest.hex,
                    place ? place : "", request->cell ? request->cell : "");
    if (!workshop_open(&bisection->outcome->workshop, key, request->restart,
                       &bisection->outcome->search, error))
        return false;
    if (commit_at(bisection, ends->older)->folder)
        say("Resuming the search in %s; --restart would start afresh.",
            bisection->outcome->workshop.folder);
    return true;
}

static void print_new_warnings(const struct bisection *bisection, const struct record *record)
{
    VECTOR_EACH (warning, &record->warnings) {
        if (text_list_has(bisection->warned, *warning))
            continue;
        text_list_add(bisection->warned, *warning);
        print_warning("%s", *warning);
    }
}

/* The ends are compared as `compare` would, which shows what there is to follow. */
static bool choose_focus(struct bisection *bisection, struct comparison *ends, struct error *error)
{
    struct workshop *workshop = &bisection->outcome->workshop;
    const char *cell = bisection->request->cell;
    if (!build(bisection, ends->older) || !build(bisection, ends->newer))
        return false;
    say("Comparing the two ends");
    if (text_equals(cell, bisection->request->run.contract->cells.items[0].id) &&
        bisection->request->run.contract->cells.count == 1)
        cell = NULL;
    SCOPED(pair_run) run = {0};
    enum side failed;
    enum step step =
        pair_run_take(&run, request_for(bisection, cell), commit_at(bisection, ends->older),
                      commit_at(bisection, ends->newer), &failed, error);
    if (step == STEP_FAILED && failed != SIDE_COUNT)
        return skip(bisection, failed == SIDE_REFERENCE ? ends->older : ends->newer);
    if (step != STEP_DONE || !focus_choose(&workshop->focus, &run.verdict, cell, error) ||
        !workshop_keep_focus(workshop, error))
        return false;
    print_new_warnings(bisection, &run.record);
    for (uint32_t each = focus_rounds(&workshop->focus), round = each;; round += each) {
        double change = focus_change(&workshop->focus, &run.record, round, &failed);
        if (isnan(change) || !workshop_add_pair(workshop, ends, change, error))
            return isnan(change);
    }
}

static bool stop_after_a_few(void *context, const struct record *record, uint32_t round,
                             bool *enough, struct error *error)
{
    (void)context, (void)record, (void)error;
    *enough = round >= PAIRS_FOR_LEADS;
    return true;
}

/* Leads are ranked for a slowdown, so after a speed-up a smaller gain would come before the
   function that explains it. */
static void drop_smaller_gains(struct leads *leads)
{
    double losses[PROFILE_INSTRUCTIONS + 1] = {0};
    VECTOR_EACH (lead, leads)
        if (lead->kind == LEAD_FUNCTION)
            losses[lead->measure] = fmax(losses[lead->measure], -lead->change);
    size_t kept = 0;
    VECTOR_EACH (lead, leads) {
        if (lead->kind == LEAD_FUNCTION && lead->change > 0 && lead->change < losses[lead->measure])
            free(lead->name);
        else
            leads->items[kept++] = *lead;
    }
    leads->count = kept;
}

/* The culprit stands whatever comes of this, so a failure is only a warning. A record that is
   saved gets all the rounds that its verdict takes, and steady counts take fewer. */
static void find_leads(struct bisection *bisection)
{
    const struct bisect_request *asked = bisection->request;
    const struct step_found *step = bisection->outcome->main_step;
    struct run_request request = request_for(bisection, bisection->outcome->workshop.focus.cell);
    request.watch_round =
        asked->output || bisection->outcome->workshop.focus.is_steady ? NULL : stop_after_a_few;
    request.where = asked->run.where == WHERE_NEVER ? WHERE_NEVER : WHERE_ALWAYS;
    say("Looking for where the change is");
    struct error error = {"interrupted"};
    enum side failed;
    if (!build(bisection, step->older) || !build(bisection, step->newer) ||
        pair_run_take(&bisection->outcome->culprit_run, request, commit_at(bisection, step->older),
                      commit_at(bisection, step->newer), &failed, &error) != STEP_DONE ||
        (asked->output &&
         !record_save(&bisection->outcome->culprit_run.record, asked->output, &error)))
        print_warning("in the culprit's last run against its parent: %s", error.message);
    if ((step->change > 0) == (bisection->outcome->workshop.focus.better == BETTER_HIGHER))
        drop_smaller_gains(&bisection->outcome->culprit_run.verdict.leads);
    print_new_warnings(bisection, &bisection->outcome->culprit_run.record);
}

bool bisect_run(const struct bisect_request *request, struct bisect_outcome *outcome,
                struct error *error)
{
    struct workshop *workshop = &outcome->workshop;
    struct search *search = &outcome->search;
    const struct line *line = &outcome->line;
    SCOPED(text_list) warned = {0};
    struct bisection *bisection = &(struct bisection){request, outcome, error, &warned, false};
    workshop->commits.folder = request->run.folder;
    search->prober = (struct prober){bisection, measure, is_broken, branch, tell};
    search->most_pairs = request->run.contract->rounds.most;
    if (request->run.contract->rule->fixed_rounds)
        search->most_pairs = DEFAULT_MOST_ROUNDS;
    if (!find_line(bisection, error))
        return false;
    interrupt_catch();
    struct comparison *ends =
        search_comparison(search, line->items[0], line->items[line->count - 1]);
    bool ok = open_workshop(bisection, ends, error) &&
              (workshop->focus.cell || choose_focus(bisection, ends, error));
    search->is_steady = workshop->focus.is_steady;
    search->least_change = workshop->focus.least_change;
    ok = ok && search_run(search, line) && !bisection->has_failed;
    const struct step_found *step = outcome->main_step = search_main_step(search);
    if (ok && step && step->is_named)
        find_leads(bisection);
    else if (ok && step)
        ok = commits_between(&workshop->commits, step->older, step->newer, &outcome->candidates,
                             error);
    outcome->is_resumable = workshop->folder && !ok && (interrupted() || search->stopped);
    if (outcome->is_resumable)
        say("The builds and the pairs so far stay in %s, and the same command goes on from there.",
            workshop->folder);
    return ok;
}

void bisect_outcome_free(struct bisect_outcome *outcome)
{
    pair_run_free(&outcome->culprit_run);
    workshop_close(&outcome->workshop, outcome->is_resumable);
    search_free(&outcome->search);
    vector_free(&outcome->line);
    vector_free(&outcome->candidates);
}
