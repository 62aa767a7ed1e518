/* Bounds, gauge histograms and in-flight trackers. */
#include "instruments/shelf.h"
#include "lib/library_test.h"

static const uint64_t three_bounds[] = {10, 30, 60};
static const uint64_t five_values[] = {5, 10, 15, 40, 100};

#define assert_words(actual, ...)                                                                  \
    assert_memory_equal(actual, ((const uint64_t[]){__VA_ARGS__}),                                 \
                        sizeof((const uint64_t[]){__VA_ARGS__}))

TEST(a_value_equal_to_a_bound_goes_in_the_lower_bucket)
{
    tare_bounds bounds;
    assert_true(tare_bounds_init(&bounds, three_bounds, 3));
    assert_int_equal(tare_bounds_bucket_count(bounds), 4);
    const uint64_t values[] = {0, 10, 11, 30, 31, 60, 61};
    const size_t buckets[] = {0, 0, 1, 1, 2, 2, 3};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_int_equal(tare_bounds_bucket_of(bounds, values[i]), buckets[i]);
    const uint64_t edges[] = {0, 10, 30, 60, UINT64_MAX};
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(tare_bounds_lower(bounds, i), edges[i]);
        assert_int_equal(tare_bounds_upper(bounds, i), edges[i + 1]);
    }
}

TEST(bounds_count_values_into_the_callers_buffer)
{
    tare_bounds bounds = {three_bounds, 3};
    uint64_t counts[4] = {9, 9, 9, 9};
    assert_false(tare_bounds_count_values(bounds, five_values, 5, counts, 3));
    assert_string_equal(tare_last_error(), "3 bounds make 4 buckets, not 3");
    assert_words(counts, 9, 9, 9, 9);
    assert_true(tare_bounds_count_values(bounds, five_values, 5, counts, 4));
    assert_words(counts, 2, 1, 1, 1);
}

TEST(bounds_that_are_out_of_order_or_missing_are_refused)
{
    tare_bounds bounds;
    assert_false(tare_bounds_init(&bounds, (uint64_t[]){10, 10}, 2));
    assert_false(tare_bounds_init(&bounds, three_bounds, 0));
    assert_false(tare_gauge_histogram_new("disordered", NULL, (uint64_t[]){30, 10}, 2).id);
    assert_string_equal(tare_last_error(), "disordered: each bound must be above the one before");
    assert_false(tare_gauge_histogram_new("boundless", NULL, NULL, 0).id);
    assert_true(tare_gauge_histogram_new("rebound", NULL, three_bounds, 3).id);
    assert_false(tare_gauge_histogram_new("rebound", NULL, three_bounds, 2).id);
}

TEST(the_presets_are_as_documented)
{
    assert_int_equal(tare_bounds_request_counts().count, 10);
    assert_words(tare_bounds_request_counts().values, 1, 2, 3, 5, 7, 10, 20, 50, 100, 200);
    assert_int_equal(tare_bounds_ages().count, 11);
    assert_words(tare_bounds_ages().values, 30, 60, 180, 300, 600, 1200, 3600, 7200, 14400, 28800,
                 86400);
}

TEST(observe_set_and_zero_each_replace_the_distribution)
{
    tare_gauge_histogram histogram = tare_gauge_histogram_new("queue_age", NULL, three_bounds, 3);
    tare_gauge_histogram_observe(histogram, five_values, 5);
    tare_gauge_histogram_observe(histogram, five_values, 5);
    assert_words(own("queue_age")->counts, 2, 1, 1, 1);
    assert_true(tare_gauge_histogram_set(histogram, (uint64_t[]){4, 3, 2, 1}, 4));
    assert_false(tare_gauge_histogram_set(histogram, five_values, 5));
    assert_words(own("queue_age")->counts, 4, 3, 2, 1);
    tare_gauge_histogram_zero(histogram);
    assert_words(own("queue_age")->counts, 0, 0, 0, 0);
}

static void *set_alike(void *histogram)
{
    for (uint64_t i = 0; i < REPEATS(200000); i++)
        tare_gauge_histogram_set(*(tare_gauge_histogram *)histogram, (uint64_t[]){i, i, i, i}, 4);
    return NULL;
}

TEST(two_writers_never_mix_their_counts)
{
    tare_gauge_histogram histogram = tare_gauge_histogram_new("shared", NULL, three_bounds, 3);
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, set_alike, &histogram);
    for (int i = 0; i < REPEATS(20000); i++) {
        const uint64_t *counts = own("shared")->counts;
        require(counts[0] == counts[1] && counts[1] == counts[2] && counts[2] == counts[3]);
    }
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(own("shared")->counts[3], REPEATS(200000) - 1);
}

static uint64_t open_requests(const char *name)
{
    const struct snapshot_series *series = own(name);
    uint64_t count = 0;
    for (size_t i = 0; i <= series->metric->bound_count; i++)
        count += series->counts[i];
    return count;
}

TEST(the_reader_ages_a_request_with_no_help_from_the_writer)
{
    tare_in_flight tracker = tare_in_flight_new("aging", NULL, (uint64_t[]){1, 3600}, 2);
    uint64_t began_ns = monotonic_ns();
    tare_request request = tare_in_flight_begin(tracker);
    while (own("aging")->counts[0] == 1)
        usleep(10000);
    assert_true(monotonic_ns() - began_ns > 1000000000);
    assert_words(own("aging")->counts, 0, 1, 0);
    tare_in_flight_end(&request);
    assert_words(own("aging")->counts, 0, 0, 0);
}

TEST(a_scope_ends_its_request_and_ending_twice_ends_no_other)
{
    tare_in_flight tracker = tare_in_flight_new("scoped", NULL, NULL, 0);
    assert_int_equal(own("scoped")->metric->bound_count, tare_bounds_ages().count);
    {
        TARE_IN_FLIGHT_SCOPE(tracker);
        assert_int_equal(open_requests("scoped"), 1);
    }
    assert_int_equal(open_requests("scoped"), 0);
    tare_request first = tare_in_flight_begin(tracker);
    tare_request copy = first;
    tare_in_flight_end(&first);
    while (monotonic_ns() <= copy.began_)
        ;
    tare_in_flight_begin(tracker);
    tare_in_flight_end(&first);
    tare_in_flight_end(&copy);
    assert_int_equal(open_requests("scoped"), 1);
}

enum { MANY_REQUESTS = 50000 };
static tare_request requests[MANY_REQUESTS];

static void *end_all(__attribute__((unused)) void *argument)
{
    for (size_t i = 0; i < MANY_REQUESTS; i++)
        tare_in_flight_end(&requests[i]);
    return NULL;
}

TEST(a_tracker_grows_and_another_thread_may_end_its_requests)
{
    tare_in_flight tracker = tare_in_flight_new("crowded", NULL, NULL, 0);
    for (size_t i = 0; i < MANY_REQUESTS; i++)
        requests[i] = tare_in_flight_begin(tracker);
    assert_int_equal(open_requests("crowded"), MANY_REQUESTS);
    run_threads(1, end_all, NULL);
    assert_int_equal(open_requests("crowded"), 0);
}

static void *serve_requests(void *tracker)
{
    for (int i = 0; i < REPEATS(500000); i++) {
        TARE_IN_FLIGHT_SCOPE(*(tare_in_flight *)tracker);
    }
    return NULL;
}

TEST(passing_requests_leave_nothing_open_and_take_no_more_room)
{
    tare_in_flight tracker = tare_in_flight_new("passing", NULL, NULL, 0);
    run_threads(4, serve_requests, &tracker);
    assert_int_equal(open_requests("passing"), 0);
    assert_int_equal(((struct shared_stripe *)shelf_stripe(tracker.id, KIND_IN_FLIGHT))->page_count,
                     1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_equal_to_a_bound_goes_in_the_lower_bucket),
        cmocka_unit_test(bounds_count_values_into_the_callers_buffer),
        cmocka_unit_test(bounds_that_are_out_of_order_or_missing_are_refused),
        cmocka_unit_test(the_presets_are_as_documented),
        cmocka_unit_test(observe_set_and_zero_each_replace_the_distribution),
        cmocka_unit_test(two_writers_never_mix_their_counts),
        cmocka_unit_test(the_reader_ages_a_request_with_no_help_from_the_writer),
        cmocka_unit_test(a_scope_ends_its_request_and_ending_twice_ends_no_other),
        cmocka_unit_test(a_tracker_grows_and_another_thread_may_end_its_requests),
        cmocka_unit_test(passing_requests_leave_nothing_open_and_take_no_more_room),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
