/* Counters and gauges, and the rules for creating any instrument. */
#include <errno.h>
#include <float.h>

#include "lib/library_test.h"

TEST(creating_twice_gives_the_same_series)
{
    tare_counter first = tare_counter_new("twice_total", "First.");
    tare_counter second = tare_counter_new("twice_total", "Second.");
    tare_counter_add(first, 1);
    tare_counter_add(second, 2);
    assert_int_equal(first.id, second.id);
    assert_int_equal(own("twice_total")->value.as_unsigned, 3);
    assert_string_equal(own("twice_total")->metric->help, "First.");
}

static void *add_many(void *counter)
{
    for (int i = 0; i < REPEATS(5000000); i++)
        tare_counter_add(*(tare_counter *)counter, 3);
    return NULL;
}

TEST(two_threads_add_up_exactly)
{
    tare_counter counter = tare_counter_new("threads_total", NULL);
    run_threads(2, add_many, &counter);
    assert_int_equal(own("threads_total")->value.as_unsigned, 2 * 3 * REPEATS(5000000));
}

TEST(a_total_saturates_within_a_thread_and_across_threads)
{
    tare_counter counter = tare_counter_new("full_total", NULL);
    tare_counter_add(counter, UINT64_MAX - 1);
    tare_counter_add(counter, 5);
    assert_int_equal(own("full_total")->value.as_unsigned, UINT64_MAX);
    run_threads(1, add_many, &counter);
    assert_int_equal(own("full_total")->value.as_unsigned, UINT64_MAX);
}

TEST(the_exported_twin_adds_to_the_same_stripe)
{
    void (*volatile twin)(tare_counter, uint64_t) = tare_counter_add;
    tare_counter counter = tare_counter_new("twin_total", NULL);
    tare_counter_add(counter, 1);
    twin(counter, 2);
    assert_int_equal(own("twin_total")->value.as_unsigned, 3);
}

TEST(a_double_counter_only_rises)
{
    tare_double_counter counter = tare_double_counter_new("joules_total", NULL);
    const double amounts[] = {0.5, -1, NAN, INFINITY, 0.25};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        tare_double_counter_add(counter, amounts[i]);
    assert_near(own("joules_total")->value.as_double, 0.75, 0);
    tare_double_counter_add(counter, DBL_MAX);
    tare_double_counter_add(counter, DBL_MAX);
    assert_near(own("joules_total")->value.as_double, DBL_MAX, 0);
}

TEST(a_signed_gauge_goes_negative_and_saturates)
{
    tare_gauge gauge = tare_gauge_new("balance", NULL);
    tare_gauge_set(gauge, 5);
    tare_gauge_add(gauge, 2);
    tare_gauge_sub(gauge, 10);
    assert_int_equal(own("balance")->value.as_signed, -3);
    tare_gauge_sub(gauge, INT64_MAX);
    assert_int_equal(tare_gauge_get(gauge), INT64_MIN);
    tare_gauge_set(gauge, 1);
    tare_gauge_sub(gauge, INT64_MIN);
    tare_gauge_add(gauge, 1);
    assert_int_equal(tare_gauge_get(gauge), INT64_MAX);
}

TEST(sub_saturates_at_zero)
{
    tare_unsigned_gauge gauge = tare_unsigned_gauge_new("held_bytes", NULL);
    tare_unsigned_gauge_set(gauge, 5);
    tare_unsigned_gauge_sub(gauge, 9);
    assert_int_equal(tare_unsigned_gauge_get(gauge), 0);
    tare_unsigned_gauge_add(gauge, UINT64_MAX);
    tare_unsigned_gauge_add(gauge, 1);
    assert_int_equal(own("held_bytes")->value.as_unsigned, UINT64_MAX);
}

TEST(a_double_gauge_holds_fractions)
{
    tare_double_gauge gauge = tare_double_gauge_new("load", NULL);
    tare_double_gauge_set(gauge, 1.5);
    tare_double_gauge_add(gauge, 0.25);
    tare_double_gauge_sub(gauge, 2);
    assert_near(tare_double_gauge_get(gauge), -0.25, 0);
    assert_near(own("load")->value.as_double, -0.25, 0);
}

static void *raise_and_lower(void *gauge)
{
    for (int i = 0; i < REPEATS(200000); i++) {
        tare_gauge_add(*(tare_gauge *)gauge, 3);
        tare_gauge_sub(*(tare_gauge *)gauge, 2);
    }
    return NULL;
}

TEST(threads_lose_no_change_to_a_gauge)
{
    tare_gauge gauge = tare_gauge_new("contended", NULL);
    run_threads(4, raise_and_lower, &gauge);
    assert_int_equal(tare_gauge_get(gauge), 4 * REPEATS(200000));
}

TEST(a_bad_name_fails_at_creation_and_its_handle_does_nothing)
{
    char long_name[300] = "";
    memset(long_name, 'a', 256);
    const char *names[] = {"log-level", "", "9lives", "caf\xc3\xa9", long_name, NULL};
    const char *reasons[] = {"only letters", "empty", "digit", "only letters", "255", "missing"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        tare_counter counter = tare_counter_new(names[i], NULL);
        assert_int_equal(counter.id, 0);
        assert_contains(tare_last_error(), reasons[i]);
        tare_counter_add(counter, 1);
    }
    assert_null(strstr(own_text(TARE_FORMAT_PROMETHEUS), "log-level"));
}

TEST(every_failed_handle_is_harmless)
{
    char *before = strdup(own_text(TARE_FORMAT_JSON));
    tare_gauge_set((tare_gauge){0}, 1);
    tare_unsigned_gauge_add((tare_unsigned_gauge){0}, 1);
    tare_double_gauge_sub((tare_double_gauge){0}, 1);
    tare_double_counter_add((tare_double_counter){0}, 1);
    tare_histogram_record((tare_histogram){0}, 1);
    tare_timer_record_weighted((tare_timer){0}, 1, 2);
    tare_gauge_histogram_zero((tare_gauge_histogram){0});
    tare_counter_add(tare_counter_with(NULL, TARE_LABELS("a")), 1);
    {
        TARE_TIME_SCOPE((tare_timer){0});
        TARE_IN_FLIGHT_SCOPE((tare_in_flight){0});
    }
    /* As another language might pass them: one of the wrong kind, and one made up. */
    tare_histogram_record((tare_histogram){tare_gauge_new("balance", NULL).id}, 1);
    void (*volatile exported_record)(tare_histogram, uint64_t) = tare_histogram_record;
    exported_record((tare_histogram){tare_gauge_new("balance", NULL).id}, 1);
    tare_gauge_set((tare_gauge){UINT64_C(0x13ffffffff)}, 1);
    assert_string_equal(own_text(TARE_FORMAT_JSON), before);
    free(before);
}

TEST(an_add_to_a_handle_of_another_kind_changes_nothing)
{
    /* Each is touched first, so that the inline code finds it in the thread's table. */
    tare_double_counter joules = tare_double_counter_new("other_kind_total", NULL);
    tare_gauge gauge = tare_gauge_new("other_kind", NULL);
    tare_histogram sizes = tare_histogram_new("other_kind_bytes", NULL);
    tare_double_counter_add(joules, 1);
    tare_gauge_set(gauge, 1);
    tare_histogram_record(sizes, 1);
    char *before = strdup(own_text(TARE_FORMAT_JSON));
    const uint64_t ids[] = {joules.id, gauge.id, sizes.id};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        tare_counter_add((tare_counter){ids[i]}, 16);
        assert_string_equal(own_text(TARE_FORMAT_JSON), before);
    }
    free(before);
}

TEST(one_name_can_not_have_two_types)
{
    assert_true(tare_counter_new("taken", NULL).id);
    assert_false(tare_gauge_new("taken", NULL).id);
    assert_string_equal(tare_last_error(), "taken is a counter already, so it can't be a gauge");
}

TEST(names_that_would_be_exported_alike_are_refused)
{
    assert_true(tare_timer_new("flush", NULL).id);
    const char *clashing[] = {"flush_seconds", "flush_seconds_max", "flush_seconds_count"};
    for (size_t i = 0; i < COUNT_OF(clashing); i++) {
        assert_false(tare_gauge_new(clashing[i], NULL).id);
        assert_contains(tare_last_error(), "would both be exported as");
    }
    assert_true(tare_counter_new("sent_total", NULL).id);
    assert_false(tare_counter_new("sent", NULL).id);
}

static void *report_last_error(void *is_empty)
{
    *(bool *)is_empty = !*tare_last_error();
    return NULL;
}

TEST(the_last_error_is_the_threads_own)
{
    bool is_empty = false;
    tare_counter_new("-", NULL);
    run_threads(1, report_last_error, &is_empty);
    assert_true(is_empty);
}

static void record_with_no_folder(void)
{
    setenv("TARE_DIR", "/proc/no/such/folder", 1);
    errno = EDOM;
    tare_counter_add(tare_counter_new("errno_total", NULL), 1);
    TARE_TIME_SCOPE(tare_timer_new("errno_seconds", NULL));
    require(errno == EDOM);
    require(own("errno_total")->value.as_unsigned == 1);
}

TEST(recording_leaves_errno_alone_and_goes_on_without_a_segment)
{
    assert_int_equal(wait_for(start_child(record_with_no_folder)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(creating_twice_gives_the_same_series),
        cmocka_unit_test(two_threads_add_up_exactly),
        cmocka_unit_test(a_total_saturates_within_a_thread_and_across_threads),
        cmocka_unit_test(the_exported_twin_adds_to_the_same_stripe),
        cmocka_unit_test(a_double_counter_only_rises),
        cmocka_unit_test(a_signed_gauge_goes_negative_and_saturates),
        cmocka_unit_test(sub_saturates_at_zero),
        cmocka_unit_test(a_double_gauge_holds_fractions),
        cmocka_unit_test(threads_lose_no_change_to_a_gauge),
        cmocka_unit_test(a_bad_name_fails_at_creation_and_its_handle_does_nothing),
        cmocka_unit_test(every_failed_handle_is_harmless),
        cmocka_unit_test(an_add_to_a_handle_of_another_kind_changes_nothing),
        cmocka_unit_test(one_name_can_not_have_two_types),
        cmocka_unit_test(names_that_would_be_exported_alike_are_refused),
        cmocka_unit_test(the_last_error_is_the_threads_own),
        cmocka_unit_test(recording_leaves_errno_alone_and_goes_on_without_a_segment),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
