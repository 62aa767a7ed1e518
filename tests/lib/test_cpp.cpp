// The C++ header: its guards, and the C macros within C++.
#include <stdexcept>
#include <tare/tare.hpp>
#include <thread>

#include "support/unit.h"

static bool has_line(const std::string &line)
{
    return tare::snapshot().text(TARE_FORMAT_PROMETHEUS).find("\n" + line + "\n") !=
           std::string::npos;
}

TEST(guards_end_when_an_exception_leaves_their_block)
{
    tare_timer timer = tare_timer_new("thrown_seconds", nullptr);
    const uint64_t bound = 3600;
    tare_in_flight tracker = tare_in_flight_new("thrown_open", nullptr, &bound, 1);
    bool was_open = false;
    try {
        tare::time_scope timing(timer);
        tare::in_flight_scope request(tracker);
        TARE_TIME_SCOPE(timer);
        was_open = has_line("thrown_open{gt=\"0\",le=\"3600\"} 1");
        throw std::runtime_error("out");
    } catch (const std::runtime_error &) {
        assert_true(was_open);
    }
    assert_true(has_line("thrown_seconds_count 2"));
    assert_true(has_line("thrown_open{gt=\"0\",le=\"3600\"} 0"));
}

TEST(a_guard_records_once_wherever_it_is_moved_and_not_if_cancelled)
{
    tare_timer timer = tare_timer_new("moved_seconds", nullptr);
    {
        tare::time_scope timing(timer);
        std::thread([](tare::time_scope moved) { moved.end(); }, std::move(timing)).join();
        tare::time_scope(timer).cancel();
    }
    assert_true(has_line("moved_seconds_count 1"));
}

TEST(labels_are_evaluated_once)
{
    const char *labels[] = {"a", "b"};
    tare_family_options options = {};
    options.labels = labels;
    options.label_count = 2;
    tare_family *family = tare_family_new(TARE_KIND_COUNTER, "listed_total", nullptr, &options);
    int calls = 0;
    // NOLINTNEXTLINE(bugprone-macro-repeated-side-effects): the second use is in sizeof
    tare_counter_add(tare_counter_with(family, TARE_LABELS("x", std::to_string(++calls).c_str())),
                     2);
    assert_int_equal(calls, 1);
    assert_true(has_line("listed_total{a=\"x\",b=\"1\"} 2"));
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(guards_end_when_an_exception_leaves_their_block),
        cmocka_unit_test(a_guard_records_once_wherever_it_is_moved_and_not_if_cancelled),
        cmocka_unit_test(labels_are_evaluated_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
