/* Several lanes at once. */
#include "runner/lane/crew.h"

#include <pthread.h>

struct hand {
    const struct lane *model;
    const cpu_set_t *cpus;
    lane_work *work;
    void *context;
    pthread_t thread;
    struct lane lane;
    enum step step;
    struct error error;
};

/* The launchers inherit the thread's CPUs, so hooks and tare's own work stay on the lane too. */
static void *run_hand(void *context)
{
    struct hand *hand = context;
    if ((cpus_keep_to(hand->cpus) || fail_errno(&hand->error, "can't pin a lane to its CPUs")) &&
        lane_open(&hand->lane, NULL, hand->model->service_launchers.count, &hand->error) &&
        (!hand->model->twin || lane_open_twin(&hand->lane, &hand->error)))
        hand->step = hand->work(hand->context, &hand->lane, &hand->error);
    lane_close(&hand->lane);
    return NULL;
}

enum step crew_run(const struct lane *model, const struct cpu_shares *shares, lane_work *work,
                   void *context, struct error *error)
{
    OWNED struct hand *hands = allocate(shares->count, sizeof *hands);
    for (size_t i = 0; i < shares->count; i++) {
        hands[i] = (struct hand){model, &shares->items[i], work, context, .step = STEP_ERROR};
        if (pthread_create(&hands[i].thread, NULL, run_hand, &hands[i]) != 0) {
            hands[i].work = NULL;
            error_set(&hands[i].error, "can't start a thread for lane %zu", i + 1);
        }
    }
    enum step gravest = STEP_DONE;
    for (size_t i = 0; i < shares->count; i++) {
        if (hands[i].work)
            pthread_join(hands[i].thread, NULL);
        if (hands[i].step > gravest) {
            gravest = hands[i].step;
            *error = hands[i].error;
        }
    }
    return gravest;
}
