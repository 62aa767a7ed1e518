/* Real lanes, a thread each, running trials of one prepared run at the same time. */
#include "support/unit.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "os/interrupt.h"
#include "os/remove.h"
#include "runner/prepare/prepare.h"
#include "runner/trial/trial_values.h"
#include "util/file.h"

enum { ROUNDS = 5 };

/* Neither side gets past this until the other has come to it. */
#define MEET                                                                                       \
    "echo > $TARE_SIDE.$TARE_ROUND; "                                                              \
    "until [ -e reference.$TARE_ROUND -a -e candidate.$TARE_ROUND ]; do sleep 0.01; done; "

struct worker {
    const struct prepared_run *run;
    enum side side;
    struct lane lane;
    pthread_t thread;
    size_t count;
    struct trial_outcome outcomes[ROUNDS];
    enum step step;
    struct error error;
};

struct fixture {
    char *folder;
    struct contract contract;
    struct run_request request;
    struct prepared_run run;
    struct record record;
    struct worker workers[SIDE_COUNT];
};

static void *work(void *context)
{
    struct worker *worker = context;
    for (uint32_t round = 1; round <= ROUNDS && worker->step == STEP_DONE; round++) {
        struct trial_order order = {.slot = {0, round, worker->side, 2 * round - worker->side}};
        worker->step = trial_run(worker->run, &worker->lane, &order,
                                 &worker->outcomes[worker->count++], &worker->error);
    }
    return NULL;
}

static void run_side_by_side(struct fixture *fixture, const char *contract)
{
    struct error error;
    *fixture = (struct fixture){.folder = format_text("%s/tare-lanes-XXXXXX", temporary_folder())};
    assert_non_null(mkdtemp(fixture->folder));
    contract_init(&fixture->contract);
    if (!contract_parse(contract, strlen(contract), "contract", &fixture->contract, &error))
        fail_msg("%s", error.message);
    fixture->request = (struct run_request){&fixture->contract, fixture->folder};
    struct worker *workers = fixture->workers;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        workers[side] = (struct worker){&fixture->run, side};
        if (!lane_open(&workers[side].lane, NULL, fixture->contract.services.count, &error))
            fail_msg("%s", error.message);
    }
    assert_int_equal(prepare_run(&fixture->run, &fixture->request, &workers[0].lane,
                                 &(struct journal){0}, &(struct progress){0}, &fixture->record,
                                 &error),
                     STEP_DONE);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        assert_int_equal(pthread_create(&workers[side].thread, NULL, work, &workers[side]), 0);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        assert_int_equal(pthread_join(workers[side].thread, NULL), 0);
    prepared_run_free(&fixture->run, false);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        lane_close(&workers[side].lane);
}

static void tear_down(struct fixture *fixture)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < fixture->workers[side].count; i++)
            trial_outcome_free(&fixture->workers[side].outcomes[i]);
    record_free(&fixture->record);
    contract_free(&fixture->contract);
    directory_remove(fixture->folder);
    free(fixture->folder);
}

TEST(two_lanes_run_at_once_and_each_sees_only_its_own_files_instruments_and_port)
{
    struct fixture fixture;
    run_side_by_side(
        &fixture,
        "name: lanes\ngate_performance: false\n"
        "reference: {env: {STEPS: count}}\n"
        "candidate: {env: {STEPS: count count}}\n"
        "services: [{name: idle, start: exec sleep 600, ready: 'true'}]\n"
        "cells:\n"
        "- id: meet\n"
        "  timeout: 60s\n"
        "  prepare: echo > $TARE_TMP/$TARE_SIDE\n"
        "  run: |\n"
        "    $TARE_TEST_BUILD/tests/programs/instrumented $STEPS; " MEET "\n"
        "    printf '{\"files\": %d, \"port\": %d}' $(ls $TARE_TMP | wc -l) $TARE_PORT\n");
    struct record *record = &fixture.record;
    assert_int_equal(record->trials.count, 0);
    for (size_t i = 0; i < ROUNDS; i++) {
        double ports[SIDE_COUNT];
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            struct worker *worker = &fixture.workers[side];
            if (worker->step != STEP_DONE)
                fail_msg("%s", worker->error.message);
            assert_true(trial_values_record(record, &fixture.contract, &worker->outcomes[i]));
            const struct trial *trial = &record->trials.items[record->trials.count - 1];
            assert_true(trial_get_named(record, trial, "files") == 1);
            assert_true(trial_get_named(record, trial, "rows_total") == 3 * (side + 1));
            assert_true(trial_get_named(record, trial, "service.idle.peak_rss_bytes") > 0);
            ports[side] = trial_get_named(record, trial, "port");
        }
        assert_true(ports[0] > 0 && ports[1] > 0 && ports[0] != ports[1]);
    }
    tear_down(&fixture);
}

/* With this many, the system is sure to offer some twice. */
TEST(no_port_is_given_to_two_lanes)
{
    static bool seen[UINT16_MAX + 1];
    struct lane lanes[2] = {0};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(lanes); i++) {
        assert_true(lane_renew_ports(&lanes[i], 500, &error));
        VECTOR_EACH (port, &lanes[i].ports) {
            assert_false(seen[*port]);
            seen[*port] = true;
        }
    }
    lane_close(&lanes[0]);
    lane_close(&lanes[1]);
}

TEST(every_hook_has_a_time_limit_of_hours_unless_one_is_given)
{
    for (enum hook hook = HOOK_BUILD; hook <= HOOK_TEARDOWN; hook++) {
        assert_in_range(hook_time_limit(hook, &(struct setting){0}), 2 * 3600, 24 * 3600);
        assert_true(hook_time_limit(hook, &(struct setting){.hook_seconds = 7}) == 7);
    }
}

/* Last, since an interrupt is for good. */
TEST(one_interrupt_stops_both_lanes_and_each_still_concludes)
{
    char *contract = format_text("name: lanes\ngate_performance: false\n"
                                 "cells:\n"
                                 "- id: hang\n"
                                 "  timeout: 60s\n"
                                 "  conclude: echo > concluded.$TARE_SIDE\n"
                                 "  run: |\n"
                                 "    " MEET "[ $TARE_SIDE = reference ] || kill %ld; sleep 600\n",
                                 (long)getpid());
    struct fixture fixture;
    interrupt_catch();
    run_side_by_side(&fixture, contract);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        assert_int_equal(fixture.workers[side].step, STEP_INTERRUPTED);
        assert_false(fixture.workers[side].outcomes[0].workload.timed_out);
    }
    assert_true(file_exists_in(fixture.folder, "concluded.reference"));
    assert_true(file_exists_in(fixture.folder, "concluded.candidate"));
    tear_down(&fixture);
    free(contract);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            two_lanes_run_at_once_and_each_sees_only_its_own_files_instruments_and_port),
        cmocka_unit_test(no_port_is_given_to_two_lanes),
        cmocka_unit_test(every_hook_has_a_time_limit_of_hours_unless_one_is_given),
        cmocka_unit_test(one_interrupt_stops_both_lanes_and_each_still_concludes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
