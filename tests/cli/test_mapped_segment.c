/* Segments that shrink or grow at the worst moment: after the reader has mapped them. */
#include <sys/syscall.h>
#include <time.h>

#include "lib/library_test.h"
#include "live/source.h"

static void (*during_reading)(void);

/* A reading takes the time once, between the header and the series. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now)
{
    void (*interference)(void) = during_reading;
    during_reading = NULL;
    if (interference)
        interference();
    return (int)syscall(SYS_clock_gettime, clock, now);
}

static void count_once(void)
{
    tare_counter_add(tare_counter_new("rows_total", NULL), 1);
}

static const char *victim;

static void cut_to_nothing(void)
{
    require(truncate(victim, 0) == 0);
}

TEST(a_segment_that_is_cut_under_its_mapping_is_an_error_each_time)
{
    for (int round = 0; round < 3; round++) {
        pid_t child = start_child(count_once);
        assert_int_equal(wait_for(child), 0);
        struct snapshot snapshot = {0};
        struct error error;
        victim = segment_path(child);
        during_reading = cut_to_nothing;
        assert_false(snapshot_read_segment(victim, &snapshot, &error));
        assert_contains(error.message, "damaged or cut short");
        assert_int_equal(snapshot.process_count, 0);
    }
}

static uint64_t growth_bytes;
static tare_histogram early;

/* The early series then leads to a range that lies past the old end of the file. */
static void grow_and_record(void)
{
    for (uint64_t end = segment_bytes() + growth_bytes; segment_bytes() < end;) {
        static unsigned number;
        char value[16];
        snprintf(value, sizeof value, "%u", number++);
        tare_histogram_record(
            tare_histogram_with(labelled(TARE_KIND_HISTOGRAM, "late", "v"), TARE_LABELS(value)), 1);
    }
    tare_histogram_record(early, growth_bytes);
}

TEST(a_segment_that_grows_within_or_past_its_mapping_is_read)
{
    const uint64_t growths[] = {100 << 10, 8 << 20};
    early = tare_histogram_new("early", NULL);
    for (size_t i = 0; i < COUNT_OF(growths); i++) {
        struct snapshot snapshot = {0};
        struct error error;
        growth_bytes = growths[i];
        during_reading = grow_and_record;
        assert_true(snapshot_read_segment(segment_path(getpid()), &snapshot, &error));
        assert_true(snapshot.processes[0].alive);
        assert_int_equal(find_series(snapshot.processes, "early")->distribution.max, growths[i]);
        snapshot_free(&snapshot);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_segment_that_is_cut_under_its_mapping_is_an_error_each_time),
        cmocka_unit_test(a_segment_that_grows_within_or_past_its_mapping_is_read),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
