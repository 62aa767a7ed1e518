/* Probes that end, backends of a program's own, and figures that are published in pieces. */
#include "lib/library_test.h"
#include "probes/engine/engine_section.h"
#include "probes/meter/checkpoint_section.h"

static size_t series_now(void)
{
    struct snapshot_process process = {0};
    require(own_process_read(&process) && !process.incomplete);
    size_t count = process.series_count;
    process_free(&process);
    return count;
}

static void live_briefly(int number)
{
    char name[32];
    snprintf(name, sizeof name, "query-%d", number);
    tare_engine *engine = tare_engine_new(name);
    tare_operator *op = tare_operator_register(engine, "scan", TARE_BACKEND_CPU_SIMD);
    tare_operator_record_batch(op, 2, 1, 5);
    require(tare_engine_set_plan(engine, &(tare_plan_node){0, "scan", .runs_as = op}, 1));
    tare_operator_release(op);
    tare_engine_release(engine);

    tare_checkpoint *recorder = tare_checkpoint_new(name);
    tare_checkpoint_record_cache(recorder, TARE_CACHE_MAINTENANCE, 1);
    tare_checkpoint_release(recorder);
    tare_device_timer_release(tare_device_timer_new(name));
    tare_copy_meter_release(tare_copy_meter_new(name));
}

TEST(short_lived_probes_leave_nothing)
{
    for (int i = 0; i < 200; i++)
        live_briefly(i);
    size_t series = series_now();
    uint64_t bytes = segment_bytes();
    for (int i = 0; i < REPEATS(10000); i++)
        live_briefly(i);
    assert_int_equal(series, 0);
    assert_int_equal(series_now(), 0);
    assert_int_equal(segment_bytes(), bytes);
}

TEST(a_probe_lasts_until_its_last_holder_lets_go)
{
    const char *rows =
        "tare_operator_rows_in_total{backend=\"cpu\",engine=\"held\",operator=\"a\"}";
    tare_engine *engine = tare_engine_new("held");
    tare_operator *op = tare_operator_register(tare_engine_new("held"), "a", TARE_BACKEND_CPU);
    tare_engine_snapshot *snapshot = tare_engine_snapshot_take(engine);
    tare_engine_release(engine);
    tare_engine_release(engine);
    tare_operator_record_batch(op, 7, 0, 0);
    assert_int_equal(own(rows)->value.as_unsigned, 7);
    tare_operator_release(op);
    assert_null(maybe_own(rows));
    assert_string_equal(snapshot->name, "held");
    tare_engine_snapshot_free(snapshot);

    tare_copy_meter *meter = tare_copy_meter_new("held");
    tare_copy_meter_record(meter, 9, 1);
    tare_copy_meter_release(tare_copy_meter_new("held"));
    assert_int_equal(tare_copy_meter_read(meter).total_bytes, 9);
    tare_copy_meter_release(meter);
    assert_int_equal(series_now(), 0);
    tare_engine_release(NULL);
    tare_checkpoint_release(NULL);
}

static void churn(void)
{
    for (int i = 0; i < REPEATS(20000); i++)
        live_briefly(i);
    raise(SIGSTOP);
}

TEST(a_reader_never_takes_an_ending_hub_for_damage)
{
    pid_t child = start_child(churn);
    struct snapshot_process process = {0};
    const char *fault = NULL;
    size_t readings = 0;
    for (bool stopped = false; !stopped && !fault;) {
        stopped = waitpid(child, NULL, WNOHANG | WUNTRACED) == child;
        if (segment_path(child) && read_process(child, &process) == READ_DONE) {
            readings++;
            fault = process.incomplete;
        }
    }
    kill(child, SIGKILL);
    wait_for(child);
    process_free(&process);
    assert_string_equal(fault ? fault : "", "");
    assert_true(readings > 0);
}

static void run_on_rocm(void)
{
    tare_backend_new("unused");
    tare_backend rocm = tare_backend_new("rocm");
    tare_engine *engine = tare_engine_new("named");
    tare_operator_register(engine, "join", rocm);
    tare_engine_set_plan(engine, &(tare_plan_node){0, "join", rocm}, 1);
}

TEST(a_backend_keeps_its_name_in_a_reader_that_numbers_it_otherwise)
{
    pid_t child = start_child(run_on_rocm);
    wait_for(child);
    tare_backend vulkan = tare_backend_new("vulkan");
    tare_backend_new("npu");
    assert_int_equal(tare_backend_new("vulkan"), vulkan);
    assert_int_equal(tare_backend_new("cuda"), TARE_BACKEND_CUDA);

    struct snapshot_process process = {0};
    assert_int_equal(read_process(child, &process), READ_DONE);
    const struct engine_section *section = process_section(&process, &engine_probe);
    assert_string_equal(tare_backend_name(section->engines[0].operators[0].backend), "rocm");
    assert_string_equal(tare_backend_name(section->engines[0].plan[0].backend), "rocm");
    assert_non_null(find_series(
        &process,
        "tare_operator_batches_total{backend=\"rocm\",engine=\"named\",operator=\"join\"}"));
    process_free(&process);
}

TEST(published_figures_equal_the_recorders_after_every_change)
{
    tare_checkpoint *recorder = tare_checkpoint_new("pieces");
    unsigned seed = 1;
    for (uint64_t i = 0; i < 500; i++) {
        tare_operation operation = rand_r(&seed) % 2;
        int choice = rand_r(&seed) % 40;
        if (choice < 16)
            tare_checkpoint_record_phase(recorder, operation, choice % 4, i);
        else if (choice < 26)
            tare_checkpoint_record_cache(recorder, choice % 5, i);
        else if (choice < 32)
            tare_checkpoint_record_indeterminate(recorder, operation, i, i);
        else if (choice < 39)
            tare_checkpoint_record_receipt(recorder, operation,
                                           (tare_receipt){true, true, choice % 4, i});
        else
            tare_checkpoint_reset(recorder);
        struct snapshot_process process = {0};
        require(own_process_read(&process));
        const struct meter_section *section = process_section(&process, &checkpoint_probe);
        tare_checkpoint_snapshot expected = tare_checkpoint_read(recorder);
        assert_memory_equal(&section->meters[0].figures.checkpoint, &expected, sizeof expected);
        process_free(&process);
    }
    tare_checkpoint_release(recorder);
}

TEST(a_bad_backend_and_one_too_many_are_refused)
{
    const char *bad[] = {NULL, "", "ROCm", "a b", "0123456789012345678901234567890123"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(tare_backend_new(bad[i]), TARE_BACKEND_INVALID);
    assert_null(tare_operator_register(tare_engine_new("bad"), "x", TARE_BACKEND_INVALID));
    char name[16];
    tare_backend last = TARE_BACKEND_CPU;
    for (int i = 0; i < 240; i++) {
        snprintf(name, sizeof name, "b%d", i);
        last = tare_backend_new(name);
    }
    assert_int_equal(last, TARE_BACKEND_INVALID);
    assert_int_equal(tare_last_error_code(), TARE_ERROR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_lived_probes_leave_nothing),
        cmocka_unit_test(a_probe_lasts_until_its_last_holder_lets_go),
        cmocka_unit_test(a_reader_never_takes_an_ending_hub_for_damage),
        cmocka_unit_test(a_backend_keeps_its_name_in_a_reader_that_numbers_it_otherwise),
        cmocka_unit_test(published_figures_equal_the_recorders_after_every_change),
        cmocka_unit_test(a_bad_backend_and_one_too_many_are_refused),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
