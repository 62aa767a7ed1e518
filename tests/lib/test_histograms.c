/* Histograms: their buckets, totals and quantiles. */
#include "lib/library_test.h"
#include "segment/buckets.h"
#include "support/random.h"

static uint64_t quantile(const struct distribution *distribution, double fraction)
{
    uint64_t value = 0;
    assert_true(distribution_quantile(distribution, fraction, &value));
    return value;
}

static int compare_values(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

TEST(buckets_tile_all_of_u64_and_none_is_wider_than_one_percent)
{
    assert_int_equal(log_linear_bucket(0), 0);
    for (size_t bucket = 1; bucket < LOG_LINEAR_BUCKETS; bucket++) {
        uint64_t lowest = log_linear_upper(bucket - 1) + 1;
        uint64_t upper = log_linear_upper(bucket);
        assert_int_equal(log_linear_bucket(lowest), bucket);
        assert_int_equal(log_linear_bucket(upper), bucket);
        assert_true(upper - lowest <= lowest / 100);
    }
    assert_int_equal(log_linear_upper(LOG_LINEAR_BUCKETS - 1), UINT64_MAX);
    for (unsigned power = 0; power < 64; power++)
        assert_int_equal(log_linear_upper(log_linear_bucket(1ULL << power)), 1ULL << power);
}

TEST(an_empty_histogram_has_no_quantile)
{
    uint64_t value;
    tare_histogram_new("empty", NULL);
    assert_false(distribution_quantile(&own("empty")->distribution, 0.5, &value));
    assert_contains(own_text(TARE_FORMAT_JSON),
                    "\"count\": 0, \"sum\": 0, \"max\": null, \"p50\": null");
}

TEST(quantiles_lie_within_what_was_recorded)
{
    const char *names[] = {"narrow", "narrow_and_large"};
    const uint64_t lowest[] = {90, 1000000090};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (uint64_t step = 0; step <= 10; step++)
            tare_histogram_record(tare_histogram_new(names[i], NULL), lowest[i] + step);
        for (int percent = 0; percent <= 100; percent++)
            assert_in_range(quantile(&own(names[i])->distribution, percent / 100.0), lowest[i],
                            lowest[i] + 10);
    }
}

TEST(quantiles_are_nearest_rank)
{
    for (uint64_t value = 1; value <= 100; value++)
        tare_histogram_record(tare_histogram_new("ranks", NULL), value);
    const struct distribution *distribution = &own("ranks")->distribution;
    for (int percent = 1; percent <= 100; percent++)
        assert_int_equal(quantile(distribution, percent / 100.0), percent);
    assert_int_equal(quantile(distribution, 0), 1);
    assert_int_equal(quantile(distribution, 0.501), 51);
}

TEST(extreme_values_are_counted_and_the_sum_saturates)
{
    tare_histogram histogram = tare_histogram_new("extreme", NULL);
    tare_histogram_record(histogram, 0);
    for (int i = 0; i < 5; i++)
        tare_histogram_record(histogram, 1ULL << 62);
    tare_histogram_record(histogram, UINT64_MAX);
    const struct distribution *distribution = &own("extreme")->distribution;
    assert_int_equal(distribution->count, 7);
    assert_int_equal(distribution->sum, UINT64_MAX);
    assert_int_equal(distribution->max, UINT64_MAX);
    assert_int_equal(quantile(distribution, 0), 0);
    assert_int_equal(quantile(distribution, 0.5), 1ULL << 62);
}

/* The inline code leaves a total to the library from 2^63 on. */
TEST(totals_stay_exact_where_the_inline_code_hands_over)
{
    tare_histogram sums = tare_histogram_new("large_sums", NULL);
    give_own_stripe(sums.id);
    uint64_t expected = 0;
    for (int i = 0; i < 20; i++) {
        tare_histogram_record(sums, 1ULL << 60);
        expected = saturating_add(expected, 1ULL << 60);
        assert_int_equal(own("large_sums")->distribution.sum, expected);
    }

    tare_histogram counts = tare_histogram_new("large_counts", NULL);
    give_own_stripe(counts.id);
    tare_histogram_record_weighted(counts, 1, BUCKET_COUNT_LIMIT - 2);
    tare_histogram_record(counts, 1);
    assert_int_equal(own("large_counts")->distribution.count, BUCKET_COUNT_LIMIT - 1);
    for (int i = 0; i < 3; i++) {
        tare_histogram_record(counts, 1);
        assert_int_equal(own("large_counts")->distribution.count, UINT64_MAX);
    }
}

/* A counter's stripe is 24 bytes, and the inline code faults on a range that is out of line. It
   takes many stripes before the thread's chunks are large enough to hold ranges too. */
TEST(ranges_are_aligned_after_stripes_of_any_size)
{
    tare_family *counters = labelled(TARE_KIND_COUNTER, "between_total", "id");
    tare_histogram histogram = tare_histogram_new("aligned", NULL);
    give_own_stripe(histogram.id);
    for (unsigned power = 50; power > 0; power--) {
        for (unsigned i = 0; i < 41; i++) {
            char id[16];
            snprintf(id, sizeof id, "%u-%u", power, i);
            tare_counter_add(tare_counter_with(counters, TARE_LABELS(id)), 1);
        }
        tare_histogram_record(histogram, 1ULL << power);
        tare_histogram_record(histogram, 1ULL << power);
    }
    assert_int_equal(own("aligned")->distribution.sum, (1ULL << 52) - 4);
}

/* Random values of every size, half the time under random bounds of the user's. */
static void check_random_case(int number, uint64_t *random)
{
    enum { COUNT = 1000, BOUNDS = 20 };
    uint64_t values[COUNT];
    uint64_t bounds[BOUNDS];
    size_t bound_count = 0;
    unsigned least_shift = (unsigned)(next_random(random) % 60);
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = next_random(random) >> (least_shift + next_random(random) % 4);
        sum = saturating_add(sum, values[i]);
    }
    uint64_t sorted[COUNT];
    qsort(memcpy(sorted, values, sizeof values), COUNT, sizeof *sorted, compare_values);
    for (size_t i = 0; number % 2 && i < BOUNDS; i++)
        if (bound_count == 0 || sorted[i * i] > bounds[bound_count - 1])
            bounds[bound_count++] = sorted[i * i];

    char name[32];
    snprintf(name, sizeof name, "random_%d", number);
    tare_family *family =
        tare_family_new(TARE_KIND_HISTOGRAM, name, NULL,
                        &(tare_family_options){.bounds = bounds, .bound_count = bound_count});
    if (number % 4 >= 2)
        give_own_stripe(tare_histogram_with(family, NULL, 0).id);
    for (size_t i = 0; i < COUNT; i++)
        tare_histogram_record(tare_histogram_with(family, NULL, 0), values[i]);

    const struct distribution *distribution = &own(name)->distribution;
    assert_int_equal(distribution->count, COUNT);
    assert_int_equal(distribution->sum, sum);
    assert_int_equal(distribution->max, sorted[COUNT - 1]);
    for (size_t rank = 1; rank <= COUNT; rank += 7) {
        double exact = (double)sorted[rank - 1];
        assert_near((double)quantile(distribution, (double)rank / COUNT), exact, exact / 100);
    }
    for (size_t i = 0; i < bound_count + 64; i++) {
        uint64_t edge = i < bound_count ? bounds[i] : 1ULL << (i - bound_count);
        size_t expected = 0;
        while (expected < COUNT && sorted[expected] <= edge)
            expected++;
        assert_int_equal(distribution_count_up_to(distribution, edge), expected);
    }
}

TEST(random_values_give_exact_totals_exact_edges_and_quantiles_within_one_percent)
{
    uint64_t random = 88172645463325252U;
    for (int number = 0; number < 60; number++)
        check_random_case(number, &random);
}

TEST(bounds_at_the_ends_of_the_range_are_exact)
{
    const uint64_t bounds[] = {0, 1, UINT64_MAX - 1, UINT64_MAX};
    tare_family *family =
        tare_family_new(TARE_KIND_HISTOGRAM, "ends", NULL,
                        &(tare_family_options){.bounds = bounds, .bound_count = 4});
    for (size_t i = 0; i < 4; i++)
        tare_histogram_record(tare_histogram_with(family, NULL, 0), bounds[i]);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(distribution_count_up_to(&own("ends")->distribution, bounds[i]), i + 1);
}

TEST(a_weight_counts_as_that_many_records)
{
    tare_histogram histogram = tare_histogram_new("weighted", NULL);
    tare_histogram_record_weighted(histogram, 10, 98);
    tare_histogram_record_weighted(histogram, 1000, 2);
    tare_histogram_record_weighted(histogram, 5000, 0);
    const struct distribution *distribution = &own("weighted")->distribution;
    assert_int_equal(distribution->count, 100);
    assert_int_equal(distribution->sum, 2980);
    assert_int_equal(distribution->max, 1000);
    assert_int_equal(quantile(distribution, 0.98), 10);
    assert_int_equal(quantile(distribution, 0.99), 1000);

    tare_histogram_record_weighted(histogram, 10, UINT64_MAX);
    tare_histogram_record(histogram, 10);
    distribution = &own("weighted")->distribution;
    assert_int_equal(distribution->count, UINT64_MAX);
    assert_int_equal(distribution->sum, UINT64_MAX);
    assert_int_equal(quantile(distribution, 0.5), 10);
}

TEST(a_hundred_million_observations_take_no_more_memory)
{
    tare_histogram histogram = tare_histogram_new("unread", NULL);
    give_own_stripe(histogram.id);
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < REPEATS(100000000); i++) {
        tare_histogram_record(histogram, i % 65536);
        if (i == 65536)
            bytes = segment_bytes();
    }
    assert_int_equal(segment_bytes(), bytes);
    assert_int_equal(own("unread")->distribution.count, REPEATS(100000000));
}

TEST(a_thread_pays_only_for_the_ranges_that_it_touches)
{
    tare_family *family = labelled(TARE_KIND_HISTOGRAM, "sparse", "id");
    uint64_t before = segment_bytes();
    for (int i = 0; i < 1000; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        tare_histogram_record(tare_histogram_with(family, TARE_LABELS(id)), 1000000);
    }
    /* One range each is under 3 KiB with its stripe and coarse range; all ranges would be 135 KiB.
     */
    assert_true(segment_bytes() - before < 1000 * 4096);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buckets_tile_all_of_u64_and_none_is_wider_than_one_percent),
        cmocka_unit_test(an_empty_histogram_has_no_quantile),
        cmocka_unit_test(quantiles_lie_within_what_was_recorded),
        cmocka_unit_test(quantiles_are_nearest_rank),
        cmocka_unit_test(extreme_values_are_counted_and_the_sum_saturates),
        cmocka_unit_test(totals_stay_exact_where_the_inline_code_hands_over),
        cmocka_unit_test(ranges_are_aligned_after_stripes_of_any_size),
        cmocka_unit_test(
            random_values_give_exact_totals_exact_edges_and_quantiles_within_one_percent),
        cmocka_unit_test(bounds_at_the_ends_of_the_range_are_exact),
        cmocka_unit_test(a_weight_counts_as_that_many_records),
        cmocka_unit_test(a_hundred_million_observations_take_no_more_memory),
        cmocka_unit_test(a_thread_pays_only_for_the_ranges_that_it_touches),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
