/* Timers, timed scopes and their clock. These run with and without the cycle counter. */
#include "instruments/clock.h"
#include "lib/library_test.h"

TEST(totals_are_exact_and_then_saturate)
{
    tare_timer timer = tare_timer_new("commit_seconds", NULL);
    tare_timer_record(timer, 7);
    tare_timer_record(timer, 3);
    assert_contains(own_text(TARE_FORMAT_JSON), "\"samples\": 2, \"total_ns\": 10, \"max_ns\": 7, "
                                                "\"p50_ns\": 3, \"p90_ns\": 7, \"p99_ns\": 7");
    tare_timer_record(timer, UINT64_MAX);
    tare_timer_record(timer, 1);
    const struct distribution *distribution = &own("commit_seconds")->distribution;
    assert_int_equal(distribution->count, 4);
    assert_int_equal(distribution->sum, UINT64_MAX);
    assert_int_equal(distribution->max, UINT64_MAX);
}

static int leave_by_return(tare_timer timer)
{
    TARE_TIME_SCOPE(timer);
    return 1;
}

TEST(a_scope_records_on_every_way_out)
{
    tare_timer timer = tare_timer_new("ways_seconds", NULL);
    leave_by_return(timer);
    for (int i = 0;; i++) {
        TARE_TIME_SCOPE(timer);
        if (i == 0)
            continue;
        break;
    }
    {
        TARE_TIME_SCOPE(timer);
        TARE_TIME_SCOPE(timer);
        goto out;
    }
out:
    assert_int_equal(own("ways_seconds")->distribution.count, 5);
}

TEST(a_timing_is_recorded_once)
{
    tare_timing timing = tare_timer_begin(tare_timer_new("once_seconds", NULL));
    uint64_t elapsed_ns = tare_timer_end(&timing);
    assert_int_equal(tare_timer_end(&timing), 0);
    assert_int_equal(own("once_seconds")->distribution.count, 1);
    assert_int_equal(own("once_seconds")->distribution.sum, elapsed_ns);
}

/* However slow the machine, the timing lies between the clock's inner and outer readings. */
static void check_against_the_clock(tare_timer timer, void (*work)(tare_timer))
{
    uint64_t outer_ns = monotonic_ns();
    tare_timing timing = tare_timer_begin(timer);
    uint64_t inner_ns = monotonic_ns();
    work(timer);
    inner_ns = monotonic_ns() - inner_ns;
    uint64_t elapsed_ns = tare_timer_end(&timing);
    outer_ns = monotonic_ns() - outer_ns;
    assert_in_range(elapsed_ns, inner_ns - inner_ns / 200, outer_ns + outer_ns / 200);
}

static void time_scopes_for_a_while(tare_timer timer)
{
    for (int i = 0; i < 8; i++) {
        TARE_TIME_SCOPE(timer);
        usleep(21000);
    }
}

TEST(timings_agree_with_the_clock_across_calibration_and_after_it)
{
    tare_timer timer = tare_timer_new("clock_seconds", NULL);
    check_against_the_clock(timer, time_scopes_for_a_while);
    check_against_the_clock(timer, time_scopes_for_a_while);
}

TEST(the_cycle_counter_is_used_only_where_it_is_allowed)
{
    char source[32] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    if (file) {
        fgets(source, sizeof source, file);
        fclose(file);
    }
    bool allowed = !getenv("TARE_CLOCK") && !EMULATED &&
                   (strcmp(source, "tsc\n") == 0 || strcmp(source, "arch_sys_counter\n") == 0);
    for (int i = 0; allowed && !cycle_scale && i < 100; i++)
        time_scopes_for_a_while(tare_timer_new("clock_seconds", NULL));
    assert_int_equal(stopwatch_start() & 1, allowed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_are_exact_and_then_saturate),
        cmocka_unit_test(a_scope_records_on_every_way_out),
        cmocka_unit_test(a_timing_is_recorded_once),
        cmocka_unit_test(timings_agree_with_the_clock_across_calibration_and_after_it),
        cmocka_unit_test(the_cycle_counter_is_used_only_where_it_is_allowed),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
