// The C++ guards of stages, the engine hub and the checkpoint recorder.
#include <stdexcept>
#include <tare/tare.hpp>
#include <thread>

#include "support/unit.h"

TEST(a_phase_ends_once_whether_thrown_past_or_moved_and_not_if_cancelled)
{
    tare_checkpoint *recorder = tare_checkpoint_new("guards");
    try {
        tare::phase_scope claiming(recorder, TARE_OPERATION_CAPTURE, TARE_PHASE_PREPARE_CLAIM);
        TARE_PHASE_SCOPE(recorder, TARE_OPERATION_CAPTURE, TARE_PHASE_PREPARE_CLAIM);
        tare::phase_scope dropping(recorder, TARE_CACHE_EVICTION_DROP);
        std::thread([](tare::phase_scope moved) { moved.end(); }, std::move(dropping)).join();
        tare::phase_scope(recorder, TARE_CACHE_EVICTION_DROP).cancel();
        throw std::runtime_error("out");
    } catch (const std::runtime_error &) {
        tare_checkpoint_snapshot read = tare_checkpoint_read(recorder);
        assert_int_equal(read.capture.phases[TARE_PHASE_PREPARE_CLAIM].samples, 2);
        assert_int_equal(read.cache[TARE_CACHE_EVICTION_DROP].samples, 1);
    }
}

TEST(an_owned_operator_is_released_with_its_owner)
{
    const char *held = "memory_bytes{backend=\"cpu\",engine=\"owners\",operator=\"scan\"} 0\n";
    tare_engine *engine = tare_engine_new("owners");
    {
        tare::unique_operator scan(tare_operator_register(engine, "scan", TARE_BACKEND_CPU));
        tare_operator_set_memory(scan.get(), 64);
        assert_true(tare::snapshot().text(TARE_FORMAT_PROMETHEUS).find(held) == std::string::npos);
    }
    assert_true(tare::snapshot().text(TARE_FORMAT_PROMETHEUS).find(held) != std::string::npos);
    tare::unique_engine_snapshot snapshot(tare_engine_snapshot_take(engine));
    assert_int_equal(snapshot->operators[0].memory_bytes, 64);
}

TEST(an_exception_adds_to_a_stages_notes_once)
{
    for (int run = 0; run < 3; run++) {
        try {
            tare::stage_scope stage("noted");
            if (run == 0)
                tare_stage_set_notes(stage, "cold cache");
            throw std::runtime_error("out");
        } catch (const std::runtime_error &) {
            const char *notes = "\"notes\": \"cold cache; left by an exception\"";
            assert_true(tare::snapshot().text(TARE_FORMAT_JSON).find(notes) != std::string::npos);
        }
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_phase_ends_once_whether_thrown_past_or_moved_and_not_if_cancelled),
        cmocka_unit_test(an_owned_operator_is_released_with_its_owner),
        cmocka_unit_test(an_exception_adds_to_a_stages_notes_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
