/* Sums a profile by function, and tests each function's change against its noise. */
#include "judge/tally.h"

#include <math.h>

#include "rules/statistics.h"

static enum frame_kind kind_at(const struct tally *tally, const struct stack *stack, size_t i)
{
    return tally->profile->frames.items[stack->frames[i]].kind;
}

static uint32_t frame_at(const struct tally *tally, const struct stack *stack, size_t position)
{
    return position == SIZE_MAX ? NO_FRAME : tally->twins[stack->frames[position]];
}

size_t tally_caller(const struct tally *tally, const struct stack *stack, size_t position)
{
    while (position-- > 0)
        if (kind_at(tally, stack, position) == FRAME_OWN)
            break;
    return position;
}

static uint64_t key_of(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

void tally_lift(struct tally *tally, const struct call *call)
{
    uint64_t key = key_of(call->caller, call->callee);
    (void)name_table_intern_bytes(&tally->lifted, &key, sizeof key);
}

size_t tally_position(const struct tally *tally, const struct stack *stack)
{
    size_t position = tally_caller(tally, stack, stack->depth);
    if (position == SIZE_MAX)
        return stack->depth - 1 -
               (stack->depth > 1 && kind_at(tally, stack, stack->depth - 1) >= FRAME_WAITING);
    for (size_t caller; (caller = tally_caller(tally, stack, position)) != SIZE_MAX;
         position = caller) {
        uint64_t key = key_of(frame_at(tally, stack, caller), frame_at(tally, stack, position));
        if (name_table_find(&tally->lifted, (char *)&key, sizeof key) == NAME_NOT_FOUND)
            break;
    }
    return position;
}

const struct account *tally_find(const struct tally *tally, uint32_t frame)
{
    uint64_t key = key_of(false, frame);
    size_t index = name_table_find(&tally->account_keys, (char *)&key, sizeof key);
    return index == NAME_NOT_FOUND ? NULL : &tally->accounts.items[index];
}

static struct account *open_account(struct tally *tally, uint32_t frame, bool waiting)
{
    uint64_t key = key_of(waiting, frame);
    size_t index = name_table_intern_bytes(&tally->account_keys, &key, sizeof key);
    if (index == tally->accounts.count) {
        struct account *account = vector_push(&tally->accounts);
        account->frame = frame;
        account->waiting = waiting;
        for (enum side side = 0; side < SIDE_COUNT; side++)
            account->runs[side] = allocate(tally->profile->runs[SIDE_CANDIDATE], sizeof(double));
    }
    return &tally->accounts.items[index];
}

static struct call *open_call(struct tally *tally, uint32_t caller, uint32_t callee)
{
    uint64_t key = key_of(caller, callee);
    size_t index = name_table_intern_bytes(&tally->call_keys, &key, sizeof key);
    if (index == tally->calls.count)
        *vector_push(&tally->calls) = (struct call){.caller = caller, .callee = callee};
    return &tally->calls.items[index];
}

static void count_stack(struct tally *tally, const struct stack *stack)
{
    size_t laid = tally_position(tally, stack);
    bool waiting = kind_at(tally, stack, stack->depth - 1) >= FRAME_WAITING;
    struct account *account = open_account(tally, frame_at(tally, stack, laid), waiting);
    *vector_push(&account->stacks) = stack;
    double means[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        means[side] = stack_mean(tally->profile, stack, side);
        account->means[side] += means[side];
        for (size_t run = 0; run < stack->amounts[side].count; run++) {
            account->runs[side][run] += (double)stack_amount(stack, side, run);
            tally->run_totals[side][run] += (double)stack_amount(stack, side, run);
        }
    }
    for (size_t at = tally_caller(tally, stack, laid + 1); at != SIZE_MAX;) {
        size_t caller = tally_caller(tally, stack, at);
        struct call *call =
            open_call(tally, frame_at(tally, stack, caller), frame_at(tally, stack, at));
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            call->self[side] += at == laid && !waiting ? means[side] : 0;
            call->total[side] += means[side];
        }
        at = caller;
    }
}

static void clear_sums(struct tally *tally)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        VECTOR_EACH (account, &tally->accounts)
            free(account->runs[side]);
        free(tally->run_totals[side]);
    }
    VECTOR_EACH (account, &tally->accounts)
        vector_free(&account->stacks);
    vector_free(&tally->accounts);
    vector_free(&tally->calls);
    name_table_free(&tally->account_keys);
    name_table_free(&tally->call_keys);
}

void tally_count(struct tally *tally)
{
    const struct profile *profile = tally->profile;
    clear_sums(tally);
    if (!tally->twins) {
        tally->twins = allocate(profile->frames.count + 1, sizeof *tally->twins);
        for (uint32_t i = 0; i < profile->frames.count; i++)
            tally->twins[i] = i;
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        tally->run_totals[side] = allocate(profile->runs[SIDE_CANDIDATE] + 1, sizeof(double));
    VECTOR_EACH (stack, &profile->stacks)
        if (tally->counts_idle || kind_at(tally, stack, stack->depth - 1) != FRAME_IDLE)
            count_stack(tally, stack);
}

void tally_free(struct tally *tally)
{
    clear_sums(tally);
    free(tally->twins);
    name_table_free(&tally->lifted);
}

/* A mean without the highest and lowest fifth, so that a run which the machine disturbed doesn't
   count. */
struct trimmed {
    double mean;
    double clarity;
};

/* Sorts the values. The test is Tukey and McLaughlin's t, against a bar that a function with no
   change passes about once in 200 times at ten pairs or more. */
static struct trimmed trim(double *values, size_t count)
{
    sort_doubles(values, count);
    size_t cut = count < 6 ? 0 : count / 5;
    double kept = (double)(count - 2 * cut);
    double sum = 0;
    for (size_t i = cut; i < count - cut; i++)
        sum += values[i];
    double centre = (sum + (double)cut * (values[cut] + values[count - cut - 1])) / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(fmin(fmax(values[i], values[cut]), values[count - cut - 1]) - centre, 2);
    struct trimmed result = {.mean = sum / kept};
    if (kept > 1 && sum != 0)
        result.clarity =
            fabs(result.mean) / sqrt(squares / (kept * (kept - 1))) / (2.8 + 10 / (kept - 1));
    return result;
}

struct gain tally_gain(const struct tally *tally, const struct account *account)
{
    size_t count = tally->profile->runs[SIDE_CANDIDATE];
    double *const *runs = account->runs;
    double *const *totals = tally->run_totals;
    double values[MOST_PROFILE_RUNS];
    struct gain gain;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        gain.amounts[side] = trim(memcpy(values, runs[side], count * sizeof *values), count).mean;
    for (size_t i = 0; i < count; i++)
        values[i] = runs[SIDE_CANDIDATE][i] - runs[SIDE_REFERENCE][i];
    struct trimmed change = trim(values, count);
    gain.change = change.mean;
    gain.clarity = change.clarity;
    if (count == 1 && tally->profile->measure != PROFILE_TIME)
        gain.clarity = change.mean != 0 ? INFINITY : 0;

    /* The machine's drift moves all functions at once, and leaves their shares of a run alone. So
       a rise in the share can vouch for a gain that the drift has blurred. */
    for (size_t i = 0; i < count; i++)
        values[i] = runs[SIDE_CANDIDATE][i] / fmax(totals[SIDE_CANDIDATE][i], 1) -
                    runs[SIDE_REFERENCE][i] / fmax(totals[SIDE_REFERENCE][i], 1);
    struct trimmed share = trim(values, count);
    if (change.mean > 0 && share.mean > 0)
        gain.clarity = fmax(gain.clarity, fmin(share.clarity, 2 * change.clarity));
    return gain;
}
