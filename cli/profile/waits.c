/* Most waits are only echoes. When a worker gets slower, the thread that joins it, the shell above
   it and every idle thread beside it wait that much longer. So a wait counts if it is for a clock,
   a disk or a lock, or if nothing at all runs and it is the latest to have begun. The rest are
   marked idle. Threads that are busy at once share the time, so waits add up to no more than the
   run took. */
#include "profile/waits.h"

#include "util/pattern.h"
#include "util/text.h"

/* In rising order of its claim to a tick in which nothing runs. A join has none: what it waits for
   is sampled too. */
enum standing { IGNORED, JOINS, TICKS_OVER, WAITS, COUNTS };

struct folded_stack {
    struct frames frames;
    bool is_known, is_go_runtime;
    enum activity named; /* what its library calls say that it waits for */
    uint64_t running_ns, waiting_ns, idle_ns;
};

/* What a thread or goroutine did over the whole run. */
struct habit {
    uint64_t running_ns, sleeping_ns;
    size_t first_sleep, last_sleep; /* ticks, from 1 */
    size_t slept_busy;              /* ticks that it slept through while another ran */
};

struct folding {
    struct recording *recording;
    struct folded_stack *stacks;
    struct habit *habits;
    size_t busy_ticks; /* in which some thread ran */
};

/* The kernel sees a futex, whatever it stands for. The outermost library call knows best. */
static enum activity activity_named(const char *name, enum activity so_far)
{
    struct span text = SPAN_OF(name);
    if (pattern_find(PATTERN("join|Join|WaitGroup"), text, NULL))
        return ACTIVITY_JOINING;
    if (pattern_find(PATTERN("(?i)cond|chan|mpsc|mpmc|select"), text, NULL))
        return ACTIVITY_WAITING;
    if (pattern_find(PATTERN("(?i)mutex|rwlock|(?<![a-z])lock"), text, NULL))
        return ACTIVITY_HELD;
    return pattern_find(PATTERN("(?i)sleep$|sleep_"), text, NULL) ? ACTIVITY_SLEEPING : so_far;
}

static struct folded_stack *stack_of(const struct folding *folding, const struct sighting *sighting)
{
    struct folded_stack *stack = &folding->stacks[sighting->stack];
    if (stack->is_known)
        return stack;
    stack->is_known = true;
    stack->named = ACTIVITY_WAITING;
    recording_frames(folding->recording, sighting->stack, &stack->frames);
    const struct frame *frame = stack->frames.items;
    for (; frame->kind == FRAME_LIBRARY; frame++)
        stack->named = activity_named(frame->name, stack->named);
    stack->is_go_runtime =
        frame->kind == FRAME_PROGRAM && text_starts_with(stack->frames.items->name, "runtime.");
    return stack;
}

static enum activity activity_of(const struct folding *folding, const struct sighting *sighting)
{
    const struct folded_stack *stack = stack_of(folding, sighting);
    return sighting->activity == ACTIVITY_WAITING ? stack->named : sighting->activity;
}

/* One that does little but sleep, from start to end and beside the others' work, holds none up. */
static bool is_timer(const struct folding *folding, const struct habit *habit)
{
    return habit->running_ns * 10 < habit->sleeping_ns &&
           habit->slept_busy * 4 > folding->busy_ticks &&
           (habit->last_sleep - habit->first_sleep + 1) * 3 > folding->recording->running.count * 2;
}

static enum standing standing_of(const struct folding *folding, const struct sighting *sighting)
{
    enum activity activity = activity_of(folding, sighting);
    if (activity == ACTIVITY_RUNNING || stack_of(folding, sighting)->is_go_runtime)
        return IGNORED;
    if (activity == ACTIVITY_SLEEPING && is_timer(folding, &folding->habits[sighting->strand]))
        return TICKS_OVER;
    return activity == ACTIVITY_JOINING ? JOINS : activity == ACTIVITY_WAITING ? WAITS : COUNTS;
}

static size_t running_in(const struct recording *recording, uint32_t tick)
{
    return tick < recording->running.count ? recording->running.items[tick] : 0;
}

static void note_habit(const struct folding *folding, const struct sighting *sighting)
{
    struct habit *habit = &folding->habits[sighting->strand];
    if (sighting->activity == ACTIVITY_RUNNING)
        habit->running_ns += sighting->weight_ns;
    if (activity_of(folding, sighting) != ACTIVITY_SLEEPING)
        return;
    habit->sleeping_ns += sighting->weight_ns;
    habit->last_sleep = sighting->tick + 1;
    habit->first_sleep = habit->first_sleep ? habit->first_sleep : habit->last_sleep;
    habit->slept_busy += running_in(folding->recording, sighting->tick) > 0;
}

/* A thread that runs meanwhile takes half a part: enough that a slower critical section ranks above
   the wait for it. */
static uint64_t share(const struct sighting *sighting, size_t running, size_t waiting)
{
    return waiting ? 2 * sighting->weight_ns / (running + 2 * waiting) : 0;
}

static void fold_tick(const struct folding *folding, const struct sighting *first,
                      const struct sighting *end)
{
    size_t running = running_in(folding->recording, first->tick);
    size_t counted = 0;
    size_t waits = 0;
    const struct sighting *best = NULL;
    enum standing best_standing = IGNORED;
    for (const struct sighting *sighting = first; sighting < end; sighting++) {
        enum standing standing = standing_of(folding, sighting);
        counted += standing == COUNTS;
        waits += standing != IGNORED;
        if (standing > best_standing ||
            (best && standing == best_standing && sighting->since >= best->since)) {
            best = sighting;
            best_standing = standing;
        }
    }
    for (const struct sighting *sighting = first; sighting < end; sighting++) {
        struct folded_stack *stack = stack_of(folding, sighting);
        enum standing standing = standing_of(folding, sighting);
        if (sighting->activity == ACTIVITY_RUNNING)
            stack->running_ns += sighting->weight_ns;
        else if (standing == COUNTS)
            stack->waiting_ns += share(sighting, running, counted);
        else if (sighting == best && !running && standing != JOINS)
            stack->waiting_ns += sighting->weight_ns;
        else if (standing != IGNORED)
            stack->idle_ns += share(sighting, running, waits);
    }
}

static void add(struct profile *profile, const struct frames *frames, const struct frame *mark,
                enum side side, size_t run, uint64_t weight_ns)
{
    if (weight_ns < 1000)
        return;
    OWNED struct frames marked = {0};
    if (mark)
        *vector_push(&marked) = *mark;
    VECTOR_EACH (frame, frames)
        *vector_push(&marked) = *frame;
    profile_add_frames(profile, &marked, side, run, weight_ns / 1000);
}

void recording_fold(struct recording *recording, struct profile *profile, enum side side,
                    size_t run)
{
    static const struct frame waiting = {.name = "[waiting]", .kind = FRAME_WAITING};
    static const struct frame idle = {.name = "[idle]", .kind = FRAME_IDLE};
    OWNED struct folded_stack *stacks = allocate(recording->stacks.count + 1, sizeof *stacks);
    OWNED struct habit *habits = allocate(recording->strands.count + 1, sizeof *habits);
    struct folding folding = {recording, stacks, habits, 0};
    VECTOR_EACH (running, &recording->running)
        folding.busy_ticks += *running > 0;
    VECTOR_EACH (sighting, &recording->sightings)
        note_habit(&folding, sighting);
    const struct sighting *all = recording->sightings.items;
    for (size_t first = 0, end = 0; first < recording->sightings.count; first = end) {
        while (end < recording->sightings.count && all[end].tick == all[first].tick)
            end++;
        fold_tick(&folding, all + first, all + end);
    }
    profile_add(profile, NULL, 0, side, run, 0);
    for (struct folded_stack *stack = stacks; stack < stacks + recording->stacks.count; stack++) {
        add(profile, &stack->frames, NULL, side, run, stack->running_ns);
        add(profile, &stack->frames, &waiting, side, run, stack->waiting_ns);
        add(profile, &stack->frames, &idle, side, run, stack->idle_ns);
        vector_free(&stack->frames);
    }
}
