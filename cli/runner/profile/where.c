/* Chooses what to profile, and for how long. docs/where.md states the limits. */
#include "runner/profile/where.h"

#include <math.h>

#include "judge/blame.h"
#include "judge/cell_samples.h"
#include "os/interrupt.h"
#include "os/seconds.h"
#include "profile/sites.h"
#include "profile/waits.h"
#include "runner/prepare/suite.h"
#include "runner/profile/counted.h"
#include "runner/profile/sampled.h"
#include "runner/trial/pair.h"
#include "util/file.h"
#include "values/heap_values.h"

enum {
    CELL_SECONDS = 8, /* or as long as its least pairs take */
    LEAST_PAIRS = 5,
    ENOUGH_PAIRS = 8, /* to stop at a clear answer */
    MOST_PAIRS = 60,
    MOST_CELLS_UNASKED = 3,
    MOST_SECONDS_UNASKED = 60,
    ONE_SIDE_SECONDS = 1,
};

/* A cell that is to be profiled. */
struct subject_cell {
    size_t index;
    double worst_change;
    bool by_time, by_instructions, by_memory;
    double seconds[SIDE_COUNT]; /* of a judged trial; 0 if unknown */
};
struct subject_cells VECTOR_OF(struct subject_cell);

static bool is_time(const struct metric *metric)
{
    return strstr(metric->unit, "second") || strstr(metric->name, "cycles");
}

static bool is_memory(const struct metric *metric)
{
    return strstr(metric->name, "alloc") || strstr(metric->name, "heap") ||
           strstr(metric->name, "rss");
}

/* The benchmarks that are parsed from a cell are named CELL/BENCHMARK. */
static bool belongs_to(const char *name, const struct contract_cell *cell)
{
    return text_equals(name, cell->id) ||
           (cell->parse && text_starts_with(name, cell->id) && name[strlen(cell->id)] == '/');
}

static struct subject_cell examine(const struct where *where, const struct verdict *verdict,
                                   size_t index)
{
    const struct contract *contract = where->run->contract;
    const struct contract_cell *written = &contract->cells.items[index];
    const struct cell *cell = record_find_cell(where->record, written->id);
    struct subject_cell subject = {.index = index, .worst_change = -INFINITY};
    if (!cell)
        return subject;
    VECTOR_EACH (trial, &cell->trials)
        if (where->record->trials.items[*trial].failure)
            return subject;
    const struct metric *wall = record_find_metric(where->record, "wall_seconds");
    for (enum side side = contract_first_side(contract); side < SIDE_COUNT; side++) {
        if (suite_side_lacks(where->run, &(struct slot){.cell = index, .side = side}))
            return subject;
        if (wall && !written->listed_name)
            subject.seconds[side] =
                fmax(cell_median(where->record, cell, metric_index(where->record, wall), side), 0);
    }
    VECTOR_EACH (rejection, &verdict->rejections) {
        if ((rejection->kind != REJECT_MATERIAL_REGRESSION &&
             rejection->kind != REJECT_OVER_LIMIT) ||
            !belongs_to(rejection->cell, written))
            continue;
        subject.by_time |= is_time(rejection->result.metric);
        subject.by_memory |= is_memory(rejection->result.metric);
        subject.by_instructions |= strstr(rejection->metric, "instructions") != NULL;
        subject.worst_change = fmax(subject.worst_change, rejection->result.worse_change);
    }
    bool is_asked = where->run->request->where == WHERE_ALWAYS;
    subject.by_time |= is_asked && !subject.by_instructions && !subject.by_memory;
    subject.by_memory |= is_asked && contract->heap && contract->rule->compares;
    return subject;
}

static int worst_first(const void *left, const void *right)
{
    const struct subject_cell *a = left;
    const struct subject_cell *b = right;
    if (a->worst_change != b->worst_change)
        return a->worst_change > b->worst_change ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static struct subject_cells choose(const struct where *where)
{
    const struct contract *contract = where->run->contract;
    struct subject_cells chosen = {0};
    SCOPED(verdict) verdict = {0};
    struct error ignored; /* the caller judges too, and tells of it */
    if (contract->rule->compares &&
        !judge(where->record, where->run->request->contract, &verdict, &ignored))
        return chosen;
    for (size_t i = 0; i < contract->cells.count; i++) {
        struct subject_cell subject = examine(where, &verdict, i);
        if (subject.by_time || subject.by_instructions || subject.by_memory)
            *vector_push(&chosen) = subject;
    }
    vector_sort(&chosen, worst_first);
    return chosen;
}

/* One unjudged trial of each side: in lockstep where that is on, and else taking turns to go first.
 */
static enum step run_round(const struct where *where, size_t cell, size_t round,
                           const struct wrapper wrappers[SIDE_COUNT], struct error *error)
{
    struct trial_order orders[SIDE_COUNT];
    struct trial_outcome outcomes[SIDE_COUNT] = {0};
    bool is_paired = contract_first_side(where->run->contract) == SIDE_REFERENCE;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        enum side side = is_paired ? (enum side)((round + i) % SIDE_COUNT) : SIDE_CANDIDATE;
        orders[i] = (struct trial_order){{.cell = cell, .side = side}, .wrapper = &wrappers[side]};
    }
    enum step step = is_paired ? pair_run(where->run, where->lane, orders, outcomes, error)
                               : trial_run(where->run, where->lane, orders, outcomes, error);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        trial_outcome_free(&outcomes[i]);
    return step;
}

/* The time limit for a trial that must end by the deadline; 0 for none. */
static double seconds_until(double deadline)
{
    return isinf(deadline) ? 0 : fmax(deadline - monotonic_seconds(), 1);
}

/* Whether the first lead is well clear, and the clear ones make up most of what was lost. */
static bool is_explained(const struct profile *profile)
{
    SCOPED(leads) leads = {0};
    blame_profile(profile, &leads);
    double total = 0;
    double explained = 0;
    VECTOR_EACH (lead, &leads) {
        total += lead->change;
        explained += lead->is_clear && lead->change > 0 ? lead->change : 0;
    }
    return explained > 0 && explained >= total / 2 && leads.items->is_clear &&
           leads.items->clarity >= 1.5;
}

static enum step sample_cell(const struct where *where, const struct subject_cell *subject,
                             double deadline, struct profile *profile, struct error *error)
{
    enum side first = contract_first_side(where->run->contract);
    double started = monotonic_seconds();
    struct sampled sides[SIDE_COUNT] = {0};
    const struct wrapper wrappers[] = {{&sides[0], sampled_run}, {&sides[1], sampled_run}};
    enum step step = STEP_DONE;
    for (size_t done = 0; step == STEP_DONE && done < MOST_PAIRS;) {
        for (enum side side = first; side < SIDE_COUNT; side++) {
            recording_begin(&sides[side].recording);
            sides[side].timeout_seconds = seconds_until(deadline);
        }
        if ((step = run_round(where, subject->index, done, wrappers, error)) != STEP_DONE)
            break;
        for (enum side side = first; side < SIDE_COUNT; side++)
            recording_fold(&sides[side].recording, profile, side, done);
        done++;
        double next_ends = (monotonic_seconds() - started) / (double)done * (double)(done + 1);
        if (first == SIDE_CANDIDATE
                ? next_ends > ONE_SIDE_SECONDS
                : started + next_ends > deadline ||
                      (done >= LEAST_PAIRS && next_ends > CELL_SECONDS) ||
                      (done >= ENOUGH_PAIRS && done % 2 == 0 && is_explained(profile)))
            break;
    }
    profile->method = copy_text(sides[SIDE_CANDIDATE].method);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        recording_free(&sides[side].recording);
    return step;
}

/* A run that is continued may have an older profile of the same. */
static void keep(struct record *record, const struct profile *profile)
{
    VECTOR_EACH (older, &record->profiles) {
        if (older->measure == profile->measure && text_equals(older->cell, profile->cell)) {
            profile_free(older);
            profile_copy(older, profile);
            return;
        }
    }
    profile_copy(vector_push(&record->profiles), profile);
}

static bool fits_the_cap(const struct subject_cell *subject, double deadline, struct error *error)
{
    return monotonic_seconds() + LEAST_PAIRS * (subject->seconds[0] + subject->seconds[1]) <=
               deadline ||
           fail(error, "%d pairs would take it past the cap of %d s; --where lifts that",
                LEAST_PAIRS, MOST_SECONDS_UNASKED);
}

static enum step take_time(const struct where *where, const struct subject_cell *subject,
                           double deadline, struct error *error)
{
    if (!fits_the_cap(subject, deadline, error))
        return STEP_FAILED;
    SCOPED(profile) profile = {.cell =
                                   copy_text(where->run->contract->cells.items[subject->index].id)};
    enum step step = sample_cell(where, subject, deadline, &profile, error);
    if (step == STEP_FAILED)
        error_prefix(error, "a trial failed under the profiler");
    /* The pairs that were finished stand, if they are enough to test. */
    if (step != STEP_DONE && profile.runs[SIDE_CANDIDATE] < LEAST_PAIRS)
        return step;
    keep(where->record, &profile);
    return STEP_DONE;
}

/* Counts are exact, so one trial of each side is enough. */
static enum step take_instructions(const struct where *where, const struct subject_cell *subject,
                                   double deadline, struct error *error)
{
    const struct contract *contract = where->run->contract;
    SCOPED(profile) profile = {copy_text(contract->cells.items[subject->index].id),
                               PROFILE_INSTRUCTIONS, .method = copy_text("valgrind")};
    enum step step = STEP_DONE;
    for (enum side side = contract_first_side(contract); side < SIDE_COUNT && step == STEP_DONE;
         side++)
        step = counted_trial(where->run, where->lane,
                             (struct slot){.cell = subject->index, .side = side}, where->valgrind,
                             seconds_until(deadline), &profile, error);
    if (step == STEP_FAILED)
        error_prefix(error, "a trial failed under valgrind");
    if (step == STEP_DONE)
        keep(where->record, &profile);
    return step;
}

struct allocating {
    struct sites sites;
    double deadline;
};

/* The workload's folder of segments and the services' all lie in the lane's. */
static enum step run_allocating(void *context, struct lane *lane, struct job job, const char *stage,
                                struct job_run *run, struct error *error)
{
    (void)stage;
    struct allocating *side = context;
    if (run->timeout_seconds <= 0)
        run->timeout_seconds = seconds_until(side->deadline);
    enum step step = job_run(&lane->workload_launcher, job, run, error);
    SCOPED(text_list) names = {0};
    struct error ignored;
    (void)directory_list(lane->memory, &names, &ignored);
    VECTOR_EACH (name, &names) {
        OWNED char *folder = format_text("%s/%s", lane->memory, *name);
        sites_collect(&side->sites, folder);
    }
    return step;
}

static enum step take_allocations(const struct where *where, const struct subject_cell *subject,
                                  double deadline, struct error *error)
{
    OWNED char *library = heap_locate_sites(where->lane->memory, error);
    if (!library || !fits_the_cap(subject, deadline, error))
        return STEP_FAILED;
    struct prepared_run run = *where->run;
    run.heap_library = library;
    struct where preloading = {.run = &run, .lane = where->lane};
    struct allocating sides[] = {{.deadline = deadline}, {.deadline = deadline}};
    const struct wrapper wrappers[] = {{&sides[0], run_allocating}, {&sides[1], run_allocating}};
    struct profile profiles[HEAP_MEASURE_COUNT] = {0};
    enum step step = STEP_DONE;
    for (size_t pair = 0; pair < LEAST_PAIRS && step == STEP_DONE; pair++) {
        step = run_round(&preloading, subject->index, pair, wrappers, error);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            sites_fold(&sides[side].sites, profiles, side, pair);
    }
    if (step == STEP_FAILED)
        error_prefix(error, "a trial failed while its allocations were followed");
    if (step == STEP_DONE && !profiles->stacks.count) {
        error_set(error, "no call of malloc was seen: the program is statically linked, is written "
                         "in Go, or has an allocator of its own");
        step = STEP_FAILED;
    }
    for (unsigned i = 0; i < HEAP_MEASURE_COUNT; i++) {
        profiles[i].cell = copy_text(run.contract->cells.items[subject->index].id);
        profiles[i].measure = PROFILE_ALLOC_BYTES + i;
        profiles[i].method = copy_text("libtare-sites");
        profiles[i].runs[SIDE_REFERENCE] = profiles[i].runs[SIDE_CANDIDATE] = LEAST_PAIRS;
        if (step == STEP_DONE)
            keep(where->record, &profiles[i]);
        profile_free(&profiles[i]);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        sites_free(&sides[side].sites);
    return step;
}

/* Instructions that the hardware counted are looked for by the time that they took. */
static enum step profile_cell(const struct where *where, const struct subject_cell *subject,
                              double deadline, struct error *error)
{
    bool is_counted = subject->by_instructions && where->valgrind;
    enum step step = where->set_up(where->context, subject->index, error);
    if (step == STEP_DONE && is_counted)
        step = take_instructions(where, subject, deadline, error);
    if (step == STEP_DONE && (subject->by_time || (subject->by_instructions && !is_counted)))
        step = take_time(where, subject, deadline, error);
    if (step == STEP_DONE && subject->by_memory)
        step = take_allocations(where, subject, deadline, error);
    return step;
}

void where_take(const struct where *where)
{
    const struct contract *contract = where->run->contract;
    bool is_asked = where->run->request->where == WHERE_ALWAYS;
    if (!is_asked && (where->run->request->where == WHERE_NEVER || !contract->rule->compares ||
                      contract->rounds.least == contract->rounds.most))
        return;
    OWNED struct subject_cells subjects = choose(where);
    if (!is_asked && subjects.count > MOST_CELLS_UNASKED) {
        record_warn(where->record,
                    "only the %d worst of %zu failed cells were profiled; --where takes all",
                    MOST_CELLS_UNASKED, subjects.count);
        subjects.count = MOST_CELLS_UNASKED;
    }
    if (subjects.count)
        progress_say(where->progress, "Profiling, in a few more trials that don't count.");
    double deadline = is_asked ? INFINITY : monotonic_seconds() + MOST_SECONDS_UNASKED;
    VECTOR_EACH (subject, &subjects) {
        struct error error;
        enum step step = profile_cell(where, subject, deadline, &error);
        if (step == STEP_DONE || interrupted())
            continue;
        bool names_cell = step == STEP_FAILED && contract->cells.count > 1;
        record_warn(where->record, "no profile was taken%s%s: %.*s", names_cell ? " of " : "",
                    names_cell ? contract->cells.items[subject->index].id : "",
                    (int)strcspn(error.message, "\n"), error.message);
    }
}
