/* The dashboard's arithmetic, on readings of this process's own segment. */
#include <unistd.h>

#include <tare/tare.h>

#include "support/unit.h"
#include "top/readings/watch.h"

static struct watch *watch_self(void)
{
    struct phrase pid = phrase("%d", (int)getpid());
    struct catalog catalog = {.target = pid.text};
    assert_true(catalog_refresh(&catalog));
    struct watch *watch = watch_open(&catalog, catalog.process_count - 1);
    catalog_free(&catalog);
    return watch;
}

static void finish(struct watch *watch)
{
    struct snapshot_process process;
    watch_close(watch, &process);
    process_free(&process);
}

static size_t find(const struct watch *watch, const char *name, const char *label)
{
    size_t position = watch_find(watch, name, (const char *[]){label, NULL});
    assert_true(position != NAME_NOT_FOUND);
    return position;
}

static long rise(const struct watch *watch, const char *name, const char *label)
{
    return lround(watch->tracks[find(watch, name, label)]->rate * watch->interval);
}

TEST(a_rate_is_absent_at_first_and_then_the_exact_rise)
{
    tare_counter counter = tare_counter_new("large_total", "");
    tare_counter_add(counter, UINT64_C(1) << 60);
    struct watch *watch = watch_self();
    assert_true(isnan(watch->tracks[find(watch, "large_total", NULL)]->rate));
    tare_counter_add(counter, 3);
    watch_refresh(watch);
    assert_int_equal(rise(watch, "large_total", NULL), 3);
    tare_counter_add(counter, UINT64_MAX);
    watch_refresh(watch);
    assert_true(isnan(watch->tracks[find(watch, "large_total", NULL)]->rate));
    finish(watch);
}

TEST(a_series_made_anew_rises_from_zero)
{
    tare_family_options options = {.labels = (const char *[]){"kind"}, .label_count = 1};
    tare_family *family = tare_family_new(TARE_KIND_COUNTER, "anew_total", "", &options);
    tare_counter_add(tare_counter_with(family, TARE_LABELS("a")), 5);
    struct watch *watch = watch_self();
    tare_family_remove(family, TARE_LABELS("a"));
    tare_counter_add(tare_counter_with(family, TARE_LABELS("b")), 2);
    tare_counter_add(tare_counter_with(family, TARE_LABELS("a")), 7);
    watch_refresh(watch);
    assert_int_equal(rise(watch, "anew_total", "a"), 7);
    assert_int_equal(rise(watch, "anew_total", "b"), 2);
    finish(watch);
}

TEST(an_interval_holds_only_its_own_samples)
{
    tare_histogram histogram = tare_histogram_new("sizes", "");
    tare_histogram_record(histogram, 1000000);
    struct watch *watch = watch_self();
    tare_histogram_record_weighted(histogram, 1000, 4);
    watch_refresh(watch);
    size_t position = find(watch, "sizes", NULL);
    struct distribution recent = watch_distribution(watch, position, false);
    assert_int_equal(recent.count, 4);
    assert_int_equal(recent.max, 1000);
    const struct heat_column *heat = watch_heat(watch, position, 0);
    assert_int_equal(heat->count, 1);
    assert_true(heat_bin_upper(heat->first) == 1000);
    assert_int_equal(lround(heat->amounts[0] * watch->interval), 4);
    assert_null(watch_heat(watch, position, 1));
    distribution_free(&recent);
    finish(watch);
}

TEST(history_keeps_the_newest_readings)
{
    tare_gauge gauge = tare_gauge_new("level", "");
    struct watch *watch = watch_self();
    for (int i = 1; i <= 300; i++) {
        tare_gauge_set(gauge, i);
        watch_refresh(watch);
    }
    double values[HISTORY_LENGTH];
    assert_int_equal(watch_trend(watch, find(watch, "level", NULL), values), HISTORY_LENGTH);
    for (int back = 0; back < HISTORY_LENGTH; back++)
        assert_true(values[back] == 300 - back);
    finish(watch);
}

TEST(usage_is_absent_for_a_pid_of_another_namespace)
{
    tare_gauge_new("level", "");
    struct watch *watch = watch_self();
    struct process_usage own = process_usage_read(&watch->now);
    assert_null(own.why_absent);
    assert_true(own.rss_bytes > 100000 && own.open_descriptors >= 3);
    watch->now.pid_namespace++;
    struct process_usage foreign = process_usage_read(&watch->now);
    assert_string_equal(foreign.why_absent, "in another PID namespace");
    assert_true(isnan(foreign.cpu_seconds) && isnan(foreign.rss_bytes));
    finish(watch);
}

static void record_in_each(tare_family *family, int count, uint64_t elapsed_ns)
{
    for (int i = 0; i < count; i++)
        tare_timer_record_weighted(tare_timer_with(family, TARE_LABELS(phrase("%d", i).text)),
                                   elapsed_ns, (uint64_t)i + 1);
}

/* So many that the later ranges are packed. */
TEST(thousands_of_timers_are_all_counted_and_read_whole_once_in_use)
{
    enum { TIMERS = 3000 };
    tare_family_options options = {.labels = (const char *[]){"shard"}, .label_count = 1};
    tare_family *family = tare_family_new(TARE_KIND_TIMER, "many_seconds", "", &options);
    for (uint64_t elapsed_ns = 1000; elapsed_ns <= 1000000; elapsed_ns *= 10)
        record_in_each(family, TIMERS, elapsed_ns);
    struct watch *watch = watch_self();
    record_in_each(family, TIMERS, 1000000);
    watch_refresh(watch);
    for (int i = 0; i < TIMERS; i += 37)
        assert_int_equal(rise(watch, "many_seconds", phrase("%d", i).text), i + 1);
    size_t last = find(watch, "many_seconds", "2999");
    assert_false(watch_use_buckets(watch, last, true));
    watch_refresh(watch);
    assert_true(watch_use_buckets(watch, last, true));
    assert_false(watch_use_buckets(watch, last, false));
    record_in_each(family, TIMERS, 5000);
    watch_refresh(watch);
    SCOPED(distribution) recent = watch_distribution(watch, last, false);
    assert_int_equal(recent.count, TIMERS);
    assert_int_equal(recent.max, 5000);
    finish(watch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_is_absent_at_first_and_then_the_exact_rise),
        cmocka_unit_test(a_series_made_anew_rises_from_zero),
        cmocka_unit_test(an_interval_holds_only_its_own_samples),
        cmocka_unit_test(history_keeps_the_newest_readings),
        cmocka_unit_test(usage_is_absent_for_a_pid_of_another_namespace),
        cmocka_unit_test(thousands_of_timers_are_all_counted_and_read_whole_once_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
