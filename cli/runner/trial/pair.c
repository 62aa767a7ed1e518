/* The two trials of a pair. */
#include "runner/trial/pair.h"

#include "runner/trial/meeting.h"

struct half {
    const struct prepared_run *run;
    struct lane *lane;
    struct trial_order order;
    struct trial_outcome *outcome;
    enum step step;
    struct error error;
};

static void *run_half(void *context)
{
    struct half *half = context;
    half->step = trial_run(half->run, half->lane, &half->order, half->outcome, &half->error);
    return NULL;
}

static void *run_half_in_lockstep(void *context)
{
    struct half *half = context;
    meeting_enter(half->order.meeting);
    run_half(half);
    meeting_leave(half->order.meeting);
    return NULL;
}

static enum step graver(const struct half halves[SIDE_COUNT], struct error *error)
{
    const struct half *half = &halves[halves[1].step > halves[0].step];
    if (half->step != STEP_DONE)
        *error = half->error;
    return half->step;
}

static enum step pair_run_plain(const struct prepared_run *run, struct lane *lane,
                                const struct trial_order orders[SIDE_COUNT],
                                struct trial_outcome outcomes[SIDE_COUNT], struct error *error)
{
    struct half halves[] = {{run, lane, orders[0], .outcome = &outcomes[0]},
                            {run, lane, orders[1], .outcome = &outcomes[1]}};
    outcomes[1] = (struct trial_outcome){.slot = orders[1].slot};
    run_half(&halves[0]);
    if (halves[0].step <= STEP_FAILED)
        run_half(&halves[1]);
    return graver(halves, error);
}

enum step pair_run(const struct prepared_run *run, struct lane *lane,
                   const struct trial_order orders[SIDE_COUNT],
                   struct trial_outcome outcomes[SIDE_COUNT], struct error *error)
{
    if (!run->contract->lockstep)
        return pair_run_plain(run, lane, orders, outcomes, error);
    struct meeting meeting = MEETING_OF_TWO;
    meeting.cpu = lane_next_cpu(lane);
    struct half halves[] = {{run, lane, orders[0], .outcome = &outcomes[0]},
                            {run, lane->twin, orders[1], .outcome = &outcomes[1]}};
    halves[0].order.meeting = halves[1].order.meeting = &meeting;
    pthread_t second;
    if (pthread_create(&second, NULL, run_half_in_lockstep, &halves[1]) != 0) {
        outcomes[0] = outcomes[1] = (struct trial_outcome){0};
        error_set(error, "can't start a thread for the second side");
        return STEP_ERROR;
    }
    run_half_in_lockstep(&halves[0]);
    pthread_join(second, NULL);
    return graver(halves, error);
}

enum step pair_run_checked(const struct prepared_run *run, struct lane *lane,
                           const struct trial_order orders[SIDE_COUNT], bool controls,
                           struct trial_outcome outcomes[SIDE_COUNT], struct error *error)
{
    enum step step = pair_run(run, lane, orders, outcomes, error);
    bool may_collide = step == STEP_FAILED && orders->slot.round == 1;
    if (!may_collide && !(controls && step == STEP_DONE))
        return step;
    struct trial_order unlogged[] = {{.slot = orders[0].slot}, {.slot = orders[1].slot}};
    struct trial_outcome plain[SIDE_COUNT];
    enum step plain_step = pair_run_plain(run, lane, unlogged, plain, error);
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        outcomes[i].control = allocate(1, sizeof *plain);
        *outcomes[i].control = plain[i];
    }
    if (!may_collide || plain_step != STEP_DONE)
        return plain_step > step ? plain_step : step;
    const struct trial_outcome *failed = &outcomes[!outcomes[0].failure];
    error_set(error,
              "can't run in lockstep: the sides work one after the other but not at once, so they "
              "may share a file or port; give each its own with $TARE_TMP and $TARE_PORT. The %s "
              "failed with %s",
              side_names[failed->slot.side], failed->failure);
    return STEP_ERROR;
}
