/* Histograms of doubles. */
#include "lib/library_test.h"
#include "segment/buckets.h"
#include "support/random.h"

static double quantile(const struct distribution *distribution, double fraction)
{
    uint64_t value = 0;
    assert_true(distribution_quantile(distribution, fraction, &value));
    return distribution_value(distribution, value);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST(buckets_tile_the_finite_doubles_and_none_in_range_is_wider_than_one_percent)
{
    size_t last = real_bucket(ordered_from_double(DBL_MAX));
    assert_int_equal(real_bucket(ordered_from_double(-DBL_MAX)), 0);
    assert_int_equal(real_bucket(ordered_from_double(-0.0)), REAL_ZERO);
    for (size_t bucket = 0; bucket < last; bucket++) {
        assert_int_equal(real_bucket(real_upper(bucket)), bucket);
        assert_int_equal(real_bucket(real_upper(bucket) + 1), bucket + 1);
        double lower = double_from_ordered(real_upper(bucket));
        double upper = double_from_ordered(real_upper(bucket + 1));
        if (fmin(fabs(lower), fabs(upper)) >= 0x1p-64 && upper <= 0x1p64)
            assert_true(upper - lower <= fmin(fabs(lower), fabs(upper)) / 128);
    }
}

static void check_random_case(int number, uint64_t *random)
{
    enum { COUNT = 1000, BOUNDS = 20 };
    double values[COUNT];
    double sorted[COUNT];
    double bounds[BOUNDS];
    double sum = 0;
    double size = 0;
    int least = (int)(next_random(random) % 110) - 60;
    for (size_t i = 0; i < COUNT; i++) {
        double fraction = 1 + (double)(next_random(random) >> 12) * 0x1p-52;
        values[i] = ldexp(fraction, least + (int)(next_random(random) % 4));
        values[i] *= number % 3 == 0 && i % 2 ? -1 : i % 100 != 0;
        sum += values[i];
        size += fabs(values[i]);
    }
    qsort(memcpy(sorted, values, sizeof values), COUNT, sizeof *sorted, compare_doubles);
    size_t bound_count = 0;
    for (size_t i = 0; number % 2 && i < BOUNDS; i++)
        if (bound_count == 0 || sorted[i * i] > bounds[bound_count - 1])
            bounds[bound_count++] = sorted[i * i];

    char name[32];
    snprintf(name, sizeof name, "random_%d", number);
    tare_double_histogram histogram = tare_double_histogram_new(name, NULL, bounds, bound_count);
    if (number % 4 >= 2)
        give_own_stripe(histogram.id);
    for (size_t i = 0; i < COUNT; i++)
        tare_double_histogram_record(histogram, values[i]);

    const struct distribution *seen = &own(name)->distribution;
    assert_int_equal(seen->count, COUNT);
    assert_near(distribution_sum(seen, seen->sum), sum, size * 1e-12);
    assert_near(quantile(seen, 1), sorted[COUNT - 1], 0);
    for (size_t rank = 1; rank <= COUNT; rank += 7)
        assert_near(quantile(seen, (double)rank / COUNT), sorted[rank - 1],
                    fabs(sorted[rank - 1]) / 100);
    for (size_t i = 0; i < bound_count + 5; i++) {
        double edge = i < bound_count ? bounds[i] : ldexp(1, least + (int)(i - bound_count));
        size_t expected = 0;
        while (expected < COUNT && sorted[expected] <= edge)
            expected++;
        assert_int_equal(distribution_count_up_to(seen, ordered_from_double(edge)), expected);
    }
}

TEST(random_values_give_exact_edges_and_quantiles_within_one_percent)
{
    uint64_t random = 88172645463325252U;
    for (int number = 0; number < 60; number++)
        check_random_case(number, &random);
}

TEST(prometheus_sees_the_bounds_as_they_were_given)
{
    const double bounds[] = {-1.5, 0.1, 0.25, 1e30, INFINITY};
    tare_double_histogram histogram = tare_double_histogram_new("ratio", NULL, bounds, 5);
    const double values[] = {-2, 0.1, nextafter(0.1, 1), 0.25, 0.5};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        tare_double_histogram_record(histogram, values[i]);
    assert_contains(own_text(TARE_FORMAT_PROMETHEUS), "ratio_bucket{le=\"-1.5\"} 1\n"
                                                      "ratio_bucket{le=\"0.1\"} 2\n"
                                                      "ratio_bucket{le=\"0.25\"} 4\n"
                                                      "ratio_bucket{le=\"1e+30\"} 5\n"
                                                      "ratio_bucket{le=\"+Inf\"} 5\n"
                                                      "ratio_sum -1.0");
}

TEST(values_that_are_not_finite_are_left_out_and_counted)
{
    tare_double_histogram histogram = tare_double_histogram_new("odd", NULL, NULL, 0);
    give_own_stripe(histogram.id);
    const double values[] = {DBL_MAX, NAN, INFINITY, -INFINITY, -NAN, DBL_TRUE_MIN, 1e300};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        tare_double_histogram_record(histogram, values[i]);
    assert_int_equal(own("odd")->distribution.count, 3);
    assert_near(quantile(&own("odd")->distribution, 1), DBL_MAX, 0);
    assert_true(series_is_saturated(own("odd")));
    assert_int_equal(own("tare_rejected_total{family=\"odd\"}")->value.as_unsigned, 4);
}

TEST(bad_bounds_fail_at_creation)
{
    static const double many[300];
    const struct {
        const double *bounds;
        size_t count;
        const char *reason;
    } cases[] = {{(double[]){1, NAN}, 2, "bound 1 is not a finite"},
                 {(double[]){-INFINITY, 1}, 2, "bound 0 is not a finite"},
                 {(double[]){-0.0, 0.0}, 2, "above the one before"},
                 {NULL, 1, "takes double_bounds"},
                 {many, 300, "1 to 255"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(tare_double_histogram_new("bad", NULL, cases[i].bounds, cases[i].count).id);
        assert_contains(tare_last_error(), cases[i].reason);
    }
}

TEST(readings_merge_and_subtract)
{
    tare_double_histogram histogram = tare_double_histogram_new("twice", NULL, NULL, 0);
    struct snapshot_process earlier = {0};
    struct snapshot_process later = {0};
    struct snapshot_process merged = {0};
    tare_double_histogram_record(histogram, 8);
    assert_true(own_series_read(histogram.id, &earlier));
    tare_double_histogram_record(histogram, -0.5);
    assert_true(own_series_read(histogram.id, &later));
    assert_true(process_merge(&merged, &earlier, 0, NULL) &&
                process_merge(&merged, &later, 0, NULL));
    assert_true(process_subtract(&later, &earlier));
    const struct distribution *sum = &merged.series->distribution;
    assert_near(distribution_sum(sum, sum->sum), 15.5, 0);
    assert_near(quantile(sum, 0.5), 8, 0);
    assert_near(double_from_word(later.series->distribution.sum), -0.5, 0);
    assert_near(quantile(&later.series->distribution, 1), -0.5, 0);
    process_free(&earlier);
    process_free(&later);
    process_free(&merged);
}

TEST(a_public_snapshot_gives_doubles_only_through_the_calls_for_them)
{
    tare_double_histogram_record(tare_double_histogram_new("walked", NULL, NULL, 0), 0.25);
    tare_snapshot *snapshot = tare_snapshot_take();
    tare_series series = {0};
    size_t at = 0;
    while (tare_snapshot_series(snapshot, at, &series) && strcmp(series.name, "walked") != 0)
        at++;
    double value = 0;
    uint64_t count = 0;
    assert_int_equal(series.kind, TARE_KIND_DOUBLE_HISTOGRAM);
    assert_near(series.as_double, 0.25, 0);
    assert_true(tare_snapshot_double_quantile(snapshot, at, 0.5, &value) && value == 0.25);
    assert_true(tare_snapshot_double_bucket(snapshot, at, 0, &value, &count) && value == 0.25 &&
                count == 1);
    assert_false(tare_snapshot_quantile(snapshot, at, 0.5, &count));
    assert_false(tare_snapshot_bucket(snapshot, at, 0, &count, &count));
    tare_snapshot_free(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            buckets_tile_the_finite_doubles_and_none_in_range_is_wider_than_one_percent),
        cmocka_unit_test(random_values_give_exact_edges_and_quantiles_within_one_percent),
        cmocka_unit_test(prometheus_sees_the_bounds_as_they_were_given),
        cmocka_unit_test(values_that_are_not_finite_are_left_out_and_counted),
        cmocka_unit_test(bad_bounds_fail_at_creation),
        cmocka_unit_test(readings_merge_and_subtract),
        cmocka_unit_test(a_public_snapshot_gives_doubles_only_through_the_calls_for_them),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
