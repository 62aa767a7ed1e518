/* The checkpoint recorder, the device timer, the copy meter and receipts, from within. */
#include <errno.h>
#include <float.h>

#include "lib/library_test.h"

#define assert_same(actual, type, ...)                                                             \
    do {                                                                                           \
        const type actual_ = actual;                                                               \
        const type expected_ = {__VA_ARGS__};                                                      \
        assert_memory_equal(&actual_, &expected_, sizeof(type));                                   \
    } while (0)

static tare_receipt measured(uint64_t elapsed_ns)
{
    return (tare_receipt){true, true, TARE_ANSWER_MEASURED, elapsed_ns};
}

TEST(each_phase_and_meter_is_kept_apart)
{
    tare_checkpoint *recorder = tare_checkpoint_new("apart");
    assert_ptr_equal(tare_checkpoint_new("apart"), recorder);
    errno = EDOM;
    tare_checkpoint_record_phase(recorder, TARE_OPERATION_CAPTURE, TARE_PHASE_ENCODE_SUBMIT, 7);
    tare_checkpoint_record_phase(recorder, TARE_OPERATION_CAPTURE, TARE_PHASE_ENCODE_SUBMIT, 3);
    tare_checkpoint_record_phase(recorder, TARE_OPERATION_RESTORE, TARE_PHASE_PUBLICATION, 4);
    tare_checkpoint_record_submitted(recorder, TARE_OPERATION_CAPTURE, 10, 3);
    tare_checkpoint_record_submitted(recorder, TARE_OPERATION_CAPTURE, 20, 1);
    tare_checkpoint_record_indeterminate(recorder, TARE_OPERATION_RESTORE, 5, 2);
    tare_checkpoint_record_receipt(recorder, TARE_OPERATION_RESTORE, measured(9));
    tare_checkpoint_record_cache(recorder, TARE_CACHE_ABANDONED_RECOVERY, 6);
    assert_int_equal(errno, EDOM);
    assert_same(tare_checkpoint_read(recorder), tare_checkpoint_snapshot,
                .capture = {.phases[TARE_PHASE_ENCODE_SUBMIT] = {2, 10, 7},
                            .submitted_copies = {2, 30, 20, 4, 3}},
                .restore = {.phases[TARE_PHASE_PUBLICATION] = {1, 4, 4},
                            .indeterminate_copies = {1, 5, 5, 2, 2},
                            .device_execution.measured = {1, 9, 9}},
                .cache[TARE_CACHE_ABANDONED_RECOVERY] = {1, 6, 6});
}

TEST(a_receipt_counts_under_the_first_row_that_fits)
{
    enum { FAILED = TARE_ANSWER_BACKEND_MEASUREMENT_FAILED };
    const struct {
        tare_receipt receipt;
        tare_device_execution counts_as;
    } rows[] = {
        {{false, false, TARE_ANSWER_MEASURED, 5}, {.not_requested = 1}},
        {{false, true, TARE_ANSWER_MEASURED, 5}, {.not_requested = 1}},
        {{true, false, TARE_ANSWER_MEASURED, 5}, {.failed_or_unproven = 1}},
        {{true, false, TARE_ANSWER_BACKEND_UNSUPPORTED}, {.failed_or_unproven = 1}},
        {{true, true, TARE_ANSWER_MEASURED, 5}, {.measured = {1, 5, 5}}},
        {{true, true, TARE_ANSWER_NOT_REQUESTED}, {.not_reported = 1}},
        {{true, true, TARE_ANSWER_BACKEND_UNSUPPORTED},
         {.unavailable = 1, TARE_ANSWER_BACKEND_UNSUPPORTED}},
        {{true, true, TARE_ANSWER_DURATION_OVERFLOW},
         {.unavailable = 1, TARE_ANSWER_DURATION_OVERFLOW}},
        {{true, true, (tare_answer)FAILED}, {.unavailable = 1, FAILED}},
        {{true, true, TARE_ANSWER_NONE, 5}, {.unavailable = 1, FAILED}},
        {{true, true, (tare_answer)77}, {.unavailable = 1, FAILED}},
    };
    tare_checkpoint *recorder = tare_checkpoint_new("rows");
    tare_device_timer *timer = tare_device_timer_new("rows");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        tare_checkpoint_reset(recorder);
        tare_device_timer_reset(timer);
        tare_checkpoint_record_receipt(recorder, TARE_OPERATION_CAPTURE, rows[i].receipt);
        tare_device_timer_record(timer, rows[i].receipt);
        const tare_device_execution read[] = {
            tare_checkpoint_read(recorder).capture.device_execution, tare_device_timer_read(timer)};
        assert_memory_equal(&read[0], &rows[i].counts_as, sizeof *read);
        assert_memory_equal(&read[1], &rows[i].counts_as, sizeof *read);
    }
    tare_device_timer_record(timer, measured(1));
    assert_int_equal(tare_device_timer_read(timer).last_unavailable_reason, FAILED);
}

TEST(times_that_make_no_sense_are_no_measurement)
{
    assert_int_equal(tare_receipt_from_seconds(true, true, 86400.001, 86400.004).elapsed_ns,
                     3000000);
    assert_int_equal(tare_receipt_from_seconds(true, true, 5, 5).answer, TARE_ANSWER_MEASURED);
    const double senseless[][2] = {{2, 1},        {NAN, 1},       {1, NAN},
                                   {1, INFINITY}, {-INFINITY, 1}, {0, 0}};
    for (size_t i = 0; i < COUNT_OF(senseless); i++)
        assert_int_equal(
            tare_receipt_from_seconds(true, true, senseless[i][0], senseless[i][1]).answer,
            TARE_ANSWER_BACKEND_MEASUREMENT_FAILED);
    assert_int_equal(tare_receipt_from_seconds(true, true, 1, 2e10).answer,
                     TARE_ANSWER_DURATION_OVERFLOW);
    assert_int_equal(tare_receipt_from_seconds(true, true, -DBL_MAX, DBL_MAX).answer,
                     TARE_ANSWER_DURATION_OVERFLOW);
    assert_false(tare_receipt_from_seconds(false, true, 1, 2).timing);
    assert_false(tare_receipt_from_seconds(true, false, 1, 2).succeeded);
    assert_int_equal(tare_receipt_from_ns(true, true, 3, 10).elapsed_ns, 7);
    assert_int_equal(tare_receipt_from_ns(true, true, 10, 3).answer,
                     TARE_ANSWER_BACKEND_MEASUREMENT_FAILED);
}

TEST(everything_saturates)
{
    tare_checkpoint *recorder = tare_checkpoint_new("full");
    tare_copy_meter *meter = tare_copy_meter_new("full");
    for (int i = 0; i < 2; i++) {
        tare_checkpoint_record_cache(recorder, TARE_CACHE_MAINTENANCE, UINT64_MAX);
        tare_checkpoint_record_receipt(recorder, TARE_OPERATION_CAPTURE, measured(UINT64_MAX));
        tare_copy_meter_record(meter, UINT64_MAX, UINT64_MAX);
    }
    assert_same(tare_checkpoint_read(recorder), tare_checkpoint_snapshot,
                .capture.device_execution.measured = {2, UINT64_MAX, UINT64_MAX},
                .cache[TARE_CACHE_MAINTENANCE] = {2, UINT64_MAX, UINT64_MAX});
    assert_same(tare_copy_meter_read(meter), tare_copies, 2, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                UINT64_MAX);
    tare_copy_meter_reset(meter);
    assert_same(tare_copy_meter_read(meter), tare_copies, 0);
}

static int leave_early(tare_checkpoint *recorder)
{
    TARE_PHASE_SCOPE(recorder, TARE_OPERATION_RESTORE, TARE_PHASE_PREPARE_CLAIM);
    for (int i = 0;; i++) {
        TARE_CACHE_SCOPE(recorder, TARE_CACHE_EVICTION_DROP);
        if (i == 2)
            return i;
    }
}

TEST(a_guard_records_one_sample_on_every_way_out)
{
    tare_checkpoint *recorder = tare_checkpoint_new("guards");
    leave_early(recorder);
    assert_int_equal(
        tare_checkpoint_read(recorder).restore.phases[TARE_PHASE_PREPARE_CLAIM].samples, 1);
    assert_int_equal(tare_checkpoint_read(recorder).cache[TARE_CACHE_EVICTION_DROP].samples, 3);
}

TEST(a_phase_that_spans_a_reset_is_recorded_in_full_and_exports_go_on)
{
    tare_checkpoint *recorder = tare_checkpoint_new("spans");
    tare_checkpoint_record_cache(recorder, TARE_CACHE_MAINTENANCE, 5);
    tare_phase_timing timing = tare_checkpoint_begin_cache(recorder, TARE_CACHE_MAINTENANCE);
    usleep(20000);
    tare_checkpoint_reset(recorder);
    assert_same(tare_checkpoint_read(recorder), tare_checkpoint_snapshot, 0);
    uint64_t elapsed_ns = tare_checkpoint_end(&timing);
    assert_true(elapsed_ns > 19000000);
    assert_int_equal(tare_checkpoint_end(&timing), 0);
    assert_same(tare_checkpoint_read(recorder), tare_checkpoint_snapshot,
                .cache[TARE_CACHE_MAINTENANCE] = {1, elapsed_ns, elapsed_ns});
    assert_contains(own_text(TARE_FORMAT_PROMETHEUS),
                    "_cache_calls_total{checkpoint=\"spans\",phase=\"maintenance\"} 2\n");
}

TEST(what_does_not_exist_records_nothing)
{
    assert_null(tare_checkpoint_new(""));
    assert_contains(tare_last_error(), "a checkpoint recorder needs a name");
    assert_null(tare_device_timer_new(NULL));
    tare_checkpoint *recorder = tare_checkpoint_new("none");
    tare_checkpoint_record_phase(recorder, (tare_operation)2, TARE_PHASE_PUBLICATION, 1);
    tare_checkpoint_record_phase(recorder, TARE_OPERATION_CAPTURE, (tare_host_phase)4, 1);
    tare_checkpoint_record_cache(recorder, (tare_cache_phase)-1, 1);
    tare_checkpoint_record_submitted(recorder, (tare_operation)-1, 1, 1);
    assert_same(tare_checkpoint_read(recorder), tare_checkpoint_snapshot, 0);
    leave_early(NULL);
    tare_checkpoint_reset(NULL);
    tare_device_timer_record(NULL, measured(1));
    tare_copy_meter_record(NULL, 1, 1);
    assert_same(tare_checkpoint_read(NULL), tare_checkpoint_snapshot, 0);
}

enum { ROUNDS = REPEATS(100000) };

/* At any instant, each thread has recorded as many restores as captures, or one fewer. */
static void *record_pairs(void *recorder)
{
    for (int i = 0; i < ROUNDS; i++) {
        tare_checkpoint_record_submitted(recorder, TARE_OPERATION_CAPTURE, 8, 2);
        tare_checkpoint_record_submitted(recorder, TARE_OPERATION_RESTORE, 8, 2);
    }
    return NULL;
}

static void record_in_child(void)
{
    tare_checkpoint *recorder = tare_checkpoint_new("instant");
    tare_checkpoint_record_submitted(recorder, TARE_OPERATION_CAPTURE, 1, 1);
    require(tare_checkpoint_read(recorder).capture.submitted_copies.total_bytes == 1);
}

TEST(a_snapshot_is_one_instant_and_a_child_starts_from_zero)
{
    tare_checkpoint *recorder = tare_checkpoint_new("instant");
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        require(pthread_create(&threads[i], NULL, record_pairs, recorder) == 0);
    for (uint64_t restores = 0, reads = 0; restores < 2 * ROUNDS; reads++) {
        tare_checkpoint_snapshot read = tare_checkpoint_read(recorder);
        const tare_copies *captures = &read.capture.submitted_copies;
        restores = read.restore.submitted_copies.samples;
        require(captures->samples - restores <= 2 &&
                captures->total_bytes == 8 * captures->samples);
        if (reads < 5 && !SANITIZED) /* their allocators may be locked in a child */
            require(wait_for(start_child(record_in_child)) == 0);
    }
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_phase_and_meter_is_kept_apart),
        cmocka_unit_test(a_receipt_counts_under_the_first_row_that_fits),
        cmocka_unit_test(times_that_make_no_sense_are_no_measurement),
        cmocka_unit_test(everything_saturates),
        cmocka_unit_test(a_guard_records_one_sample_on_every_way_out),
        cmocka_unit_test(a_phase_that_spans_a_reset_is_recorded_in_full_and_exports_go_on),
        cmocka_unit_test(what_does_not_exist_records_nothing),
        cmocka_unit_test(a_snapshot_is_one_instant_and_a_child_starts_from_zero),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
