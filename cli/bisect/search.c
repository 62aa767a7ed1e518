/* The search. Narrowing is quick and may go astray, so nothing rests on it: a step counts only once
   its own pairs confirm it, and where they don't, the narrowing is done again with more pairs.
   Every test is a sign test that may be looked at after each pair. docs/bisect.md has the method.
 */
#include "bisect/search.h"

#include <math.h>

#include "util/memory.h"

enum {
    ATTEMPTS = 4,
    FIRST_LEAD = 4,      /* the majority that decides a quick step; it doubles with each attempt */
    PAIRS_PER_LEAD = 10, /* a commit that lies halfway would never get one */
    PAIRS_TO_CONFIRM = 40, /* allowed whatever the limit: the odds below take 17 with no noise */
    PARTS = 8,             /* a step is looked for if it is more than this part of the whole */
    MOST_STEPS = 64,
    STEADY_WEIGHT = 4,
};
/* The odds against chance that it takes to name a commit, to search a range, and to stop looking.
 */
static const double ODDS_TO_NAME = 10000, ODDS_TO_SEARCH = 1000, ODDS_TO_LEAVE = 20;

enum answer { UNSURE, YES, NO };

/* Changes are read times `sign`, and either way round where that is 0. */
struct question {
    struct comparison *comparison;
    size_t least_pairs, most_pairs;
    int sign;
    double above; /* YES takes pairs beyond this */
    double below; /* NO takes pairs that are not beyond this */
    double pivot; /* and each takes a median on its own side of this */
    double odds_for, odds_against;
    size_t lead;   /* unless 0, a majority of so many pairs beyond `above` or not decides alone */
    size_t weight; /* how often each pair counts */
};

double comparison_change(const struct comparison *comparison)
{
    size_t count = comparison->changes.count;
    OWNED double *copy = allocate(count, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = comparison->changes.items[i];
    return median(copy, count);
}

static int sign_of(double change)
{
    return change < 0 ? -1 : 1;
}

static size_t count_beyond(const struct question *question, int sign, double bar)
{
    size_t count = 0;
    VECTOR_EACH (change, &question->comparison->changes)
        count += sign * *change > bar;
    return count * question->weight;
}

static enum answer answer_one_way(const struct question *question, int sign)
{
    size_t pairs = question->comparison->changes.count * question->weight;
    size_t above = count_beyond(question, sign, question->above);
    if (question->lead && 2 * above >= pairs + question->lead)
        return YES;
    if (question->lead)
        return 2 * above + question->lead <= pairs ? NO : UNSURE;
    if (2 * count_beyond(question, sign, question->pivot) > pairs)
        return log_evidence(above, pairs - above) >= log(question->odds_for) ? YES : UNSURE;
    size_t below = pairs - count_beyond(question, sign, question->below);
    return log_evidence(below, pairs - below) >= log(question->odds_against) ? NO : UNSURE;
}

static enum answer answer(const struct question *question)
{
    if (question->sign)
        return answer_one_way(question, question->sign);
    enum answer up = answer_one_way(question, 1);
    enum answer down = answer_one_way(question, -1);
    if (up == YES || down == YES)
        return YES;
    return up == down ? up : UNSURE;
}

bool question_is_answered(const struct question *question)
{
    size_t pairs = question->comparison->changes.count;
    return pairs >= question->most_pairs ||
           (pairs >= question->least_pairs && answer(question) != UNSURE);
}

static bool is_broken(const struct search *search, size_t commit)
{
    return search->prober.is_broken(search->prober.context, commit);
}

static bool can_compare(const struct search *search, const struct comparison *comparison)
{
    return !search->stopped && !is_broken(search, comparison->older) &&
           !is_broken(search, comparison->newer);
}

static enum answer ask(struct search *search, struct question question)
{
    question.weight = search->is_steady ? STEADY_WEIGHT : 1;
    if (can_compare(search, question.comparison) && !question_is_answered(&question))
        search->stopped =
            !search->prober.measure(search->prober.context, question.comparison, &question);
    return can_compare(search, question.comparison) ? answer(&question) : UNSURE;
}

static void take_pairs(struct search *search, struct comparison *comparison, size_t pairs)
{
    (void)ask(search, (struct question){comparison, pairs, pairs, .lead = 1});
}

/* Whether there is a step's worth of change, where one of `size` would be no surprise. */
static struct question is_there_a_step(const struct search *search, struct comparison *comparison,
                                       double size)
{
    return (struct question){comparison,
                             .most_pairs = search->most_pairs,
                             .sign = sign_of(size),
                             .above = search->least_step,
                             .pivot = search->least_step,
                             .below = fmax(fabs(size) / 2, search->least_step),
                             .odds_for = ODDS_TO_SEARCH,
                             .odds_against = ODDS_TO_LEAVE};
}

static void tell(const struct search *search, enum finding_kind kind,
                 const struct comparison *comparison, size_t left)
{
    if (can_compare(search, comparison) && comparison->changes.count)
        search->prober.tell(search->prober.context, kind, comparison, left);
}

struct comparison *search_comparison(struct search *search, size_t older, size_t newer)
{
    VECTOR_EACH (known, &search->comparisons)
        if ((*known)->older == older && (*known)->newer == newer)
            return *known;
    struct comparison *comparison = allocate(1, sizeof *comparison);
    *comparison = (struct comparison){.older = older, .newer = newer};
    return *vector_push(&search->comparisons) = comparison;
}

static bool has_run(const struct search *search, size_t commit)
{
    VECTOR_EACH (known, &search->comparisons)
        if ((*known)->changes.count && ((*known)->older == commit || (*known)->newer == commit))
            return !is_broken(search, commit);
    return false;
}

/* A stretch of a line, with both its ends. */
struct stretch {
    const size_t *first, *last;
};

static size_t length_of(struct stretch stretch)
{
    return (size_t)(stretch.last - stretch.first);
}

static struct comparison *ends_of(struct search *search, struct stretch stretch)
{
    return search_comparison(search, *stretch.first, *stretch.last);
}

/* One near the middle that is built already, or else the middle of the longest run with no broken
   commit, since those tend to lie together. NULL if only broken ones are left. */
static const size_t *choose_between(const struct search *search, struct stretch stretch)
{
    const size_t *middle = stretch.first + length_of(stretch) / 2;
    for (size_t away = 0; length_of(stretch) > 1 && away <= length_of(stretch) / 6; away++) {
        if (has_run(search, *(middle - away)))
            return middle - away;
        if (has_run(search, middle[away]))
            return middle + away;
    }
    struct stretch longest = {stretch.first, stretch.first};
    for (struct stretch run = longest; run.last++ < stretch.last;) {
        if (run.last < stretch.last && !is_broken(search, *run.last))
            continue;
        longest = length_of(run) > length_of(longest) ? run : longest;
        run.first = run.last;
    }
    return length_of(longest) > 1 ? longest.first + length_of(longest) / 2 : NULL;
}

/* Two neighbours, broken commits aside, between which half of `size` is passed. */
static struct stretch narrow(struct search *search, struct stretch whole, double size, size_t lead)
{
    struct stretch left = whole;
    for (const size_t *next; !search->stopped && (next = choose_between(search, left));) {
        struct comparison *comparison = search_comparison(search, *whole.first, *next);
        (void)ask(search, (struct question){comparison, .most_pairs = lead * PAIRS_PER_LEAD,
                                            sign_of(size), fabs(size) / 2, .lead = lead});
        if (is_broken(search, *whole.first))
            return whole;
        if (is_broken(search, *next))
            continue;
        bool is_past = sign_of(size) * comparison_change(comparison) > fabs(size) / 2;
        *(is_past ? &left.last : &left.first) = next;
        tell(search, is_past ? FOUND_NEARER_NEWER : FOUND_NEARER_OLDER, comparison,
             length_of(left));
    }
    return left;
}

static void add_step(struct search *search, const struct comparison *comparison, double change,
                     bool is_named)
{
    VECTOR_EACH (step, &search->steps)
        if (step->older == comparison->older && step->newer == comparison->newer)
            return;
    *vector_push(&search->steps) = (struct step_found){
        comparison->older, comparison->newer, change, comparison->changes.count, is_named, false};
}

static bool is_sound(struct search *search, size_t sound, size_t commit)
{
    if (!has_run(search, commit))
        take_pairs(search, search_comparison(search, sound, commit), 1);
    return !is_broken(search, commit);
}

static void explain(struct search *search, struct stretch whole);

/* Searches a merged branch for a step of `size`, and gives the change that it has. Clears
   `*is_cleared` unless the branch is shown to hold less than half of the step. */
// NOLINTNEXTLINE(misc-no-recursion): branches have merges of their own
static double follow_branch(struct search *search, const struct line *line, size_t sound,
                            double size, bool *is_cleared)
{
    struct stretch branch = {line->items, line->items + line->count - 1};
    while (length_of(branch) && !is_sound(search, sound, *branch.last))
        branch.last--;
    while (length_of(branch) && !is_sound(search, sound, *branch.first))
        branch.first++;
    *is_cleared &= length_of(branch) == line->count - 1;
    if (!length_of(branch))
        return 0;
    struct question question = is_there_a_step(search, ends_of(search, branch), size);
    question.odds_against = ODDS_TO_NAME;
    enum answer found = ask(search, question);
    double change = found == YES ? comparison_change(question.comparison) : 0;
    if (found == YES) {
        tell(search, FOUND_MORE, question.comparison, length_of(branch));
        explain(search, branch);
    }
    question.above = question.pivot = question.below;
    *is_cleared &= fabs(change) < question.below && ask(search, question) == NO;
    return change;
}

/* A merge is to blame only for what its branches did not bring. */
// NOLINTNEXTLINE(misc-no-recursion)
static void blame(struct search *search, struct stretch step)
{
    const struct prober *prober = &search->prober;
    const struct comparison *comparison = ends_of(search, step);
    double size = comparison_change(comparison);
    double brought = 0;
    bool is_named = length_of(step) == 1;
    for (const size_t *parent = step.first; parent < step.last; parent++) {
        for (size_t number = 0; !search->stopped; number++) {
            OWNED struct line line = {0};
            if (!prober->branch(prober->context, parent[1], *parent, number, &line))
                break;
            if (line.count)
                brought += follow_branch(search, &line, *step.first, size, &is_named);
        }
    }
    if (fabs(brought) < fabs(size) / 2)
        add_step(search, comparison, size - brought, is_named);
}

/* Looks before or after a step of `size` for more change, either way: the step may have been
   taken back. */
// NOLINTNEXTLINE(misc-no-recursion)
static void look_beside(struct search *search, struct stretch rest, double size, size_t most_pairs)
{
    if (!length_of(rest))
        return;
    struct question question = is_there_a_step(search, ends_of(search, rest), size);
    question.sign = 0;
    question.most_pairs = most_pairs < question.most_pairs ? most_pairs : question.most_pairs;
    if (ask(search, question) != YES)
        return;
    tell(search, FOUND_MORE, question.comparison, length_of(rest));
    explain(search, rest);
}

/* Adds the steps of a stretch whose ends are known to differ. */
// NOLINTNEXTLINE(misc-no-recursion): each call has a shorter stretch
static void explain(struct search *search, struct stretch whole)
{
    struct comparison *ends = ends_of(search, whole);
    for (size_t attempt = 0; attempt < ATTEMPTS && search->steps.count < MOST_STEPS; attempt++) {
        size_t lead = (size_t)FIRST_LEAD << attempt;
        if (attempt) /* the size may be what misled */
            take_pairs(search, ends, lead * PAIRS_PER_LEAD / 2);
        double size = comparison_change(ends);
        struct stretch step = narrow(search, whole, size, lead);
        struct question question = is_there_a_step(search, ends_of(search, step), size);
        question.odds_for = ODDS_TO_NAME;
        question.odds_against = pow(ODDS_TO_LEAVE, (double)attempt + 1);
        bool confirmed = ask(search, question) == YES;
        tell(search, confirmed ? FOUND_CONFIRMED : FOUND_UNCONFIRMED, question.comparison,
             length_of(confirmed ? step : whole));
        if (!confirmed)
            continue;
        size_t effort = 3 * question.comparison->changes.count;
        look_beside(search, (struct stretch){whole.first, step.first}, size, effort);
        blame(search, step);
        look_beside(search, (struct stretch){step.last, whole.last}, size, effort);
        return;
    }
    add_step(search, ends, comparison_change(ends), false);
}

/* A step and its revert explain nothing of the whole. */
static void pair_off_reverts(struct search *search)
{
    VECTOR_EACH (later, &search->steps) {
        for (struct step_found *step = later; !later->is_undone && step-- > search->steps.items;)
            if (!step->is_undone && fabs(step->change + later->change) < fabs(step->change) / 4 &&
                fabs(step->change + later->change) < fabs(search->total) / 2)
                step->is_undone = later->is_undone = true;
    }
}

bool search_run(struct search *search, const struct line *line)
{
    if (search->most_pairs < PAIRS_TO_CONFIRM)
        search->most_pairs = PAIRS_TO_CONFIRM;
    struct stretch whole = {line->items, line->items + line->count - 1};
    struct comparison *ends = ends_of(search, whole);
    double least = search->least_change;
    enum answer differ =
        ask(search, (struct question){ends, .most_pairs = search->most_pairs, .above = least / 2,
                                      .below = least, .pivot = least, .odds_for = ODDS_TO_SEARCH,
                                      .odds_against = ODDS_TO_LEAVE});
    search->total = comparison_change(ends);
    search->is_in_doubt = differ == UNSURE;
    if (differ == YES) {
        search->least_step = fmin(fabs(search->total) / PARTS, least > 0 ? least : INFINITY);
        tell(search, FOUND_ENDS_DIFFER, ends, length_of(whole));
        explain(search, whole);
        search->total = comparison_change(ends);
        pair_off_reverts(search);
    }
    return !search->stopped;
}

const struct step_found *search_main_step(const struct search *search)
{
    const struct step_found *largest = NULL;
    VECTOR_EACH (step, &search->steps)
        if (!step->is_undone && step->change * search->total > 0 &&
            (!largest || fabs(step->change) > fabs(largest->change)))
            largest = step;
    return largest;
}

void search_free(struct search *search)
{
    VECTOR_EACH (comparison, &search->comparisons) {
        vector_free(&(*comparison)->changes);
        free(*comparison);
    }
    vector_free(&search->comparisons);
    vector_free(&search->steps);
}
