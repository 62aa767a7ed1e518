/* Passes valgrind's files on to a profile. */
#include "runner/profile/counted.h"

#include "profile/callgrind.h"
#include "runner/counting/valgrind.h"

struct counted {
    const char *valgrind;
    double timeout_seconds;
    struct profile *profile;
    enum side side;
    struct symbolizer *symbolizer;
};

static void take(void *context, char *text)
{
    struct counted *counted = context;
    callgrind_add(counted->symbolizer, text, counted->profile, counted->side);
}

static enum step run_counted(void *context, struct lane *lane, struct job job, const char *stage,
                             struct job_run *run, struct error *error)
{
    struct counted *counted = context;
    if (run->timeout_seconds <= 0)
        run->timeout_seconds = counted->timeout_seconds / VALGRIND_SLOWDOWN;
    return valgrind_run(&(struct valgrind){counted->valgrind, take, counted}, lane, job, stage, run,
                        error);
}

enum step counted_trial(const struct prepared_run *run, struct lane *lane, struct slot slot,
                        const char *valgrind, double timeout_seconds, struct profile *profile,
                        struct error *error)
{
    SCOPED(symbolizer) symbolizer = {0};
    SCOPED(trial_outcome) outcome = {0};
    struct counted counted = {valgrind, timeout_seconds, profile, slot.side, &symbolizer};
    struct trial_order order = {slot, .wrapper = &(struct wrapper){&counted, run_counted}};
    return trial_run(run, lane, &order, &outcome, error);
}
