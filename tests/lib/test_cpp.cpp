// The C++ header: its guards, and the C macros within C++.
#include <stdexcept>
#include <string_view>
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

TEST(labels_in_braces_outlive_their_statement)
{
    tare_family_options first = {TARE_LABELS("method", "tenant")};
    tare_family_options second = {TARE_LABELS("x", "y")};
    assert_string_equal(first.labels[1], "tenant");
    assert_string_equal(second.labels[0], "x");
    assert_non_null(tare_family_new(TARE_KIND_COUNTER, "braced_total", nullptr, &first));
}

TEST(the_classes_take_views_that_end_in_no_nul)
{
    std::string_view words = "rows_totalGETada";
    tare::counter rows(words.substr(0, 10), "Rows.");
    rows.add();
    tare_counter_add(rows, 2);
    assert_int_equal(rows.get(), 3);

    tare::family<tare::gauge> open("open", "", {"method", std::string("tenant")});
    open.with(words.substr(10, 3), "ada").add(5);
    open.with(std::string("GET"), words.substr(13)).sub();
    assert_true(has_line("open{method=\"GET\",tenant=\"ada\"} 4"));
    assert_false(static_cast<bool>(open.with("one too few")));

    const double bound = 0.25;
    tare_family_options options = {};
    options.double_bounds = &bound;
    options.bound_count = 1;
    tare::double_histogram("share", "", options).record(0.25);
    tare::histogram("sizes", "").record(7);
    tare::time_scope(tare::timer("step_seconds", "")).end();
    assert_true(has_line("share_bucket{le=\"0.25\"} 1"));
    assert_true(has_line("sizes_sum 7") && has_line("step_seconds_count 1"));

    tare::gauge failed(std::string_view("a\0b", 3), "");
    failed.set(1);
    assert_false(static_cast<bool>(failed) || static_cast<bool>(tare::gauge()));
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(guards_end_when_an_exception_leaves_their_block),
        cmocka_unit_test(a_guard_records_once_wherever_it_is_moved_and_not_if_cancelled),
        cmocka_unit_test(labels_are_evaluated_once),
        cmocka_unit_test(labels_in_braces_outlive_their_statement),
        cmocka_unit_test(the_classes_take_views_that_end_in_no_nul),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
