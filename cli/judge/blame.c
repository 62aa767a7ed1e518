/* Ranks a profile's functions, once those that only changed their name or place are matched up. */
#include "judge/blame.h"

#include <math.h>

#include "judge/tally.h"

enum { MOST_MATCHES = 64, MOST_MATCHED_CALLS = 400 };

/* Of a whole run. A function that moved by less is not worth a look, however steady it is. */
static const double least_sampled_share = 0.01, least_counted_share = 0.0005;

static double change_of(const double amounts[SIDE_COUNT])
{
    return amounts[SIDE_CANDIDATE] - amounts[SIDE_REFERENCE];
}

static double least_change(const struct tally *tally)
{
    double totals[SIDE_COUNT] = {0};
    VECTOR_EACH (account, &tally->accounts)
        for (enum side side = 0; side < SIDE_COUNT; side++)
            totals[side] += account->means[side];
    return fmax(totals[0], totals[1]) *
           (tally->profile->measure == PROFILE_TIME ? least_sampled_share : least_counted_share);
}

/* Two changes that cancel, and so are one function under two names, or one that the compiler
   inlined on one side only. */
struct match {
    const struct call *call;
    const struct call *twin; /* NULL where the cost moved between callee and caller */
    double left_over;        /* the share of the larger change that the other doesn't cancel */
};

static void offer(struct match *best, const struct call *call, const struct call *twin,
                  double change, double other)
{
    double left_over = fabs(change + other) / fmax(fabs(change), fabs(other));
    if (left_over < best->left_over)
        *best = (struct match){call, twin, left_over};
}

static void offer_caller(const struct tally *tally, const struct call *call, struct match *best)
{
    const struct account *caller = tally_find(tally, call->caller);
    if (!caller)
        return;
    struct gain gain = tally_gain(tally, caller);
    if (gain.clarity >= 1 && fabs(gain.change) >= fabs(change_of(call->self)) / 2)
        offer(best, call, NULL, change_of(call->self), gain.change);
}

static bool match_once(struct tally *tally)
{
    double least = least_change(tally);
    OWNED double(*totals)[SIDE_COUNT] = allocate(tally->profile->frames.count + 1, sizeof *totals);
    OWNED VECTOR(const struct call *) lone = {0};
    VECTOR_EACH (call, &tally->calls) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            totals[call->callee][side] += call->total[side];
        if ((call->total[0] == 0 || call->total[1] == 0) && lone.count < MOST_MATCHED_CALLS &&
            fabs(change_of(call->total)) >= least)
            *vector_push(&lone) = call;
    }
    struct match best = {.left_over = 0.8};
    VECTOR_EACH (each, &lone) {
        const struct call *old = *each;
        offer_caller(tally, old, &best);
        VECTOR_EACH (new, &lone)
            if (old->caller == (*new)->caller && totals[old->callee][SIDE_CANDIDATE] == 0 &&
                totals[(*new)->callee][SIDE_REFERENCE] == 0)
                offer(&best, old, *new, change_of(totals[old->callee]),
                      change_of(totals[(*new)->callee]));
    }
    if (best.call && best.twin)
        tally->twins[best.call->callee] = best.twin->callee;
    else if (best.call)
        tally_lift(tally, best.call);
    return best.call != NULL;
}

/* A function that gained under one caller, and stayed as it was under the others, did not get
   slower: that caller asks more of it. */
static bool lift_shared_helpers(struct tally *tally)
{
    double least = least_change(tally);
    size_t before = tally->lifted.entries.count;
    VECTOR_EACH (call, &tally->calls) {
        const struct account *callee = tally_find(tally, call->callee);
        double gain = change_of(call->self);
        if (!callee || call->caller == NO_FRAME || call->caller == call->callee || gain < least)
            continue;
        double others = callee->means[SIDE_REFERENCE] - call->self[SIDE_REFERENCE];
        double others_change = fabs(change_of(callee->means) - gain);
        if (others >= fmax(callee->means[SIDE_REFERENCE] / 4, 5 * least) &&
            others_change < gain / 2 &&
            others_change * call->self[SIDE_REFERENCE] < gain * others / 4)
            tally_lift(tally, call);
    }
    return tally->lifted.entries.count > before;
}

/* The frame at some distance from the blamed one that holds most of a change. Stacks vote, and
   then those that lost drop out. */
struct poll {
    const struct tally *tally;
    const struct account *account;
    double sign;
    size_t *positions; /* for each of the account's stacks; SIZE_MAX once it is out */
};

static const char *elect(const struct poll *poll, double least)
{
    const struct profile *profile = poll->tally->profile;
    const struct account *account = poll->account;
    OWNED double *votes = allocate(profile->frames.count, sizeof *votes);
    OWNED uint32_t *choices = allocate(account->stacks.count, sizeof *choices);
    uint32_t winner = NO_FRAME;
    for (size_t i = 0; i < account->stacks.count; i++) {
        const struct stack *stack = account->stacks.items[i];
        size_t at = poll->positions[i];
        bool takes_part =
            at < stack->depth && profile->frames.items[stack->frames[at]].kind <= FRAME_LIBRARY;
        choices[i] = takes_part ? poll->tally->twins[stack->frames[at]] : NO_FRAME;
        if (takes_part)
            votes[choices[i]] += poll->sign * (stack_mean(profile, stack, SIDE_CANDIDATE) -
                                               stack_mean(profile, stack, SIDE_REFERENCE));
    }
    for (size_t i = 0; i < account->stacks.count; i++)
        if (choices[i] != NO_FRAME && votes[choices[i]] > least)
            least = votes[winner = choices[i]];
    for (size_t i = 0; i < account->stacks.count; i++)
        if (choices[i] != winner)
            poll->positions[i] = SIZE_MAX;
    return winner == NO_FRAME ? NULL : profile->frames.items[winner].name;
}

static void add_context(const struct tally *tally, const struct account *account, struct lead *lead)
{
    size_t count = account->stacks.count;
    OWNED size_t *positions = allocate(count, sizeof *positions);
    struct poll poll = {tally, account, lead->change < 0 ? -1 : 1, positions};
    for (size_t i = 0; i < count; i++)
        positions[i] = tally_position(tally, account->stacks.items[i]) + 1;
    lead->within = elect(&poll, fabs(change_of(account->means)) / 2);
    for (size_t i = 0; i < count; i++)
        positions[i] = tally_position(tally, account->stacks.items[i]);
    for (size_t level = 0; level < COUNT_OF(lead->callers); level++) {
        for (size_t i = 0; i < count; i++)
            if (positions[i] != SIZE_MAX)
                positions[i] = tally_caller(tally, account->stacks.items[i], positions[i]);
        if (!(lead->callers[level] = elect(&poll, 0)))
            break;
    }
    for (uint32_t frame = 0; frame < tally->profile->frames.count; frame++)
        if (frame != account->frame && tally->twins[frame] == account->frame)
            lead->was = tally->profile->frames.items[frame].name;
}

static int by_gain(const void *left, const void *right)
{
    const struct lead *a = left;
    const struct lead *b = right;
    if (a->change != b->change)
        return a->change > b->change ? -1 : 1;
    return text_equals(a->name, b->name) ? a->waiting - b->waiting : strcmp(a->name, b->name);
}

/* Gives whether any gain is clear. */
static bool rank(const struct profile *profile, bool counts_idle, struct leads *leads)
{
    SCOPED(tally) tally = {.profile = profile, .counts_idle = counts_idle};
    bool paired = profile->runs[SIDE_REFERENCE] > 0;
    tally_count(&tally);
    for (size_t i = 0; paired && i < MOST_MATCHES; i++) {
        if (!match_once(&tally) && !lift_shared_helpers(&tally))
            break;
        tally_count(&tally);
    }
    double least = least_change(&tally);
    double scale = profile->measure == PROFILE_TIME ? 1e-6 : 1;
    bool any_clear = false;
    VECTOR_EACH (account, &tally.accounts) {
        struct gain gain = tally_gain(&tally, account);
        const struct frame *frame = &profile->frames.items[account->frame];
        struct lead *lead = vector_push(leads);
        *lead = (struct lead){
            .cell = profile->cell,
            .name = copy_text(frame->name),
            .kind = profile->measure <= PROFILE_INSTRUCTIONS ? LEAD_FUNCTION : LEAD_ALLOCATION,
            .measure = profile->measure,
            .amounts = {paired ? gain.amounts[0] * scale : NAN, gain.amounts[1] * scale},
            .change = gain.change * scale,
            .frame = frame,
            .waiting = account->waiting,
            .clarity = gain.clarity,
            .is_clear = fabs(gain.change) >= least && (!paired || gain.clarity >= 1),
        };
        if (lead->is_clear)
            add_context(&tally, account, lead);
        any_clear |= lead->is_clear && lead->change > 0;
    }
    vector_sort(leads, by_gain);
    return any_clear;
}

/* A thread that waits for another gains whatever that one does, so such waits are ranked only
   where nothing else explains the change. */
void blame_profile(const struct profile *profile, struct leads *leads)
{
    struct leads busy = {0};
    struct leads with_idle = {0};
    bool needs_idle = !rank(profile, false, &busy) && profile->measure == PROFILE_TIME &&
                      rank(profile, true, &with_idle);
    struct leads *chosen = needs_idle ? &with_idle : &busy;
    VECTOR_EACH (lead, chosen)
        *vector_push(leads) = *lead;
    vector_free(chosen);
    leads_free(&busy);
    leads_free(&with_idle);
}
