/* What histograms cost in memory, and what a full folder costs. */
#include <sys/resource.h>

#include "lib/library_test.h"
#include "support/random.h"

enum { TIMERS = 1000, THREADS = 16, BURST = REPEATS(1000) };

static tare_timer timers[TIMERS];
static pthread_barrier_t all_done;

/* Bursts are the worst case, since each makes its timer look busy. */
static void *touch_every_timer(__attribute__((unused)) void *argument)
{
    uint64_t random = (uintptr_t)&random | 1;
    for (size_t i = 0; i < TIMERS; i++)
        for (size_t j = 0; j < BURST; j++) /* from 8 microseconds to 8 milliseconds */
            tare_timer_record(timers[i], (8192 + next_random(&random) % 8192) << j % 10);
    pthread_barrier_wait(&all_done);
    return NULL;
}

static void use_a_thousand_timers(void)
{
    tare_family *family = labelled(TARE_KIND_TIMER, "thousand", "id");
    for (int i = 0; i < TIMERS; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        timers[i] = tare_timer_with(family, TARE_LABELS(id));
    }
    pthread_barrier_init(&all_done, NULL, THREADS);
    run_threads(THREADS, touch_every_timer, NULL);
    require(segment_bytes() < 20 << 20);
    require(own("thousand{id=\"999\"}")->distribution.count == (size_t)THREADS * BURST);

    /* A series that stays busy still gets the fast path. */
    for (int i = 0; i < 1000000000 && !has_own_stripe(timers[0].id); i++)
        tare_timer_record(timers[0], 10000);
    require(has_own_stripe(timers[0].id));
}

TEST(a_thousand_timers_on_sixteen_threads_take_the_room_of_a_thousand)
{
    assert_int_equal(wait_for(start_child(use_a_thousand_timers)), 0);
}

TEST(a_thread_that_records_slowly_gets_no_stripe_however_long_it_goes_on)
{
    tare_timer timer = tare_timer_new("seldom", NULL);
    for (int i = 0; i < 1024; i++) {
        tare_timer_record(timer, 1000);
        if (i % 128 == 0)
            usleep(25000);
    }
    assert_false(has_own_stripe(timer.id));
}

static void *record_in_common(void *id)
{
    struct histogram_writer *writer = writer_of(shelf_stripe(*(uint64_t *)id, KIND_HISTOGRAM));
    for (uint64_t i = 1; i <= REPEATS(500000); i++)
        writer_record(writer, 1000 + i % 2, 1);
    return NULL;
}

TEST(threads_that_share_buckets_lose_nothing)
{
    tare_histogram histogram = tare_histogram_new("shared", NULL);
    run_threads(4, record_in_common, &histogram.id);
    const struct distribution *seen = &own("shared")->distribution;
    assert_int_equal(seen->count, 4 * REPEATS(500000));
    assert_int_equal(seen->sum, seen->count / 2 * 2001);
    assert_int_equal(seen->max, 1001);
}

static void pack_and_overflow(void)
{
    const uint64_t bounds[] = {1000, 1001, 1003, 70000};
    tare_family *family = tare_family_new(
        TARE_KIND_HISTOGRAM, "packed", NULL,
        &(tare_family_options){TARE_LABELS("sort"), .bounds = bounds, .bound_count = 4});
    uint64_t ids[2];
    uint64_t bytes[2];
    for (size_t packs = 0; packs < 2; packs++) {
        ids[packs] = tare_histogram_with(family, TARE_LABELS(packs ? "packed" : "wide")).id;
        struct histogram_writer *writer = writer_of(shelf_stripe(ids[packs], KIND_HISTOGRAM));
        registry.wide_range_count = packs * 1000000;
        uint64_t random = 7;
        bytes[packs] = segment_bytes();
        for (int i = 0; i < 20000; i++)
            writer_record(writer, next_random(&random) >> (22 + i % 42), 1 + i % 3);
        bytes[packs] = segment_bytes() - bytes[packs];
        /* Past what a packed bucket can count, and past what it can sum. */
        for (int i = 0; i < 1000; i++) {
            writer_record(writer, 1002, 100000);
            writer_record(writer, (UINT64_C(1) << 39) + 1, 1);
        }
        writer_record(writer, 5, UINT64_C(1) << 40);
    }
    require(bytes[1] < bytes[0]);
    struct snapshot_process wide = {0};
    struct snapshot_process packed = {0};
    require(own_series_read(ids[0], &wide) && own_series_read(ids[1], &packed));
    const struct distribution *a = &wide.series->distribution;
    const struct distribution *b = &packed.series->distribution;
    require(a->max == b->max && a->bucket_count == b->bucket_count && a->bucket_count > 1000);
    require(memcmp(a->buckets, b->buckets, a->bucket_count * sizeof *a->buckets) == 0);
}

TEST(packed_buckets_read_exactly_as_wide_ones_do)
{
    assert_int_equal(wait_for(start_child(pack_and_overflow)), 0);
}

TEST(removing_histograms_with_and_without_stripes_gives_their_memory_back)
{
    tare_family *family = labelled(TARE_KIND_HISTOGRAM, "churned", "id");
    uint64_t bytes = 0;
    for (int i = 0; i < 2000; i++) {
        tare_histogram histogram = tare_histogram_with(family, TARE_LABELS("x"));
        tare_histogram_record(histogram, 1000);
        give_own_stripe(histogram.id);
        tare_histogram_record(histogram, 1000000);
        assert_true(tare_family_remove(family, TARE_LABELS("x")));
        tare_histogram_record(histogram, 1);
        bytes = i == 10 ? segment_bytes() + mapped_bytes() : bytes;
    }
    assert_true(SANITIZED || segment_bytes() + mapped_bytes() == bytes);
}

static struct {
    tare_counter counter;
    tare_double_counter joules;
    tare_gauge gauge;
    tare_timer used, unused;
    tare_double_histogram ratios;
    tare_in_flight open;
} early;

enum { LATE_RECORDS = 2000 };

static void *record_late(__attribute__((unused)) void *argument)
{
    for (uint64_t i = 1; i <= LATE_RECORDS; i++) {
        tare_counter_add(early.counter, 1);
        tare_double_counter_add(early.joules, 0.5);
        tare_gauge_add(early.gauge, 1);
        tare_timer_record(early.used, i * 1000);
        tare_timer_record(early.unused, i * 1000);
        tare_double_histogram_record(early.ratios, (double)i / 4);
        TARE_IN_FLIGHT_SCOPE(early.open);
    }
    pthread_barrier_wait(&all_done);
    return NULL;
}

static void fill_the_folder_and_go_on(void)
{
    early.counter = tare_counter_new("early_total", NULL);
    early.joules = tare_double_counter_new("early_joules_total", NULL);
    early.gauge = tare_gauge_new("early_level", NULL);
    early.used = tare_timer_new("early_used", NULL);
    early.unused = tare_timer_new("early_unused", NULL);
    early.ratios = tare_double_histogram_new("early_ratio", NULL, NULL, 0);
    early.open = tare_in_flight_new("early_open", NULL, NULL, 0);
    give_own_stripe(early.used.id);
    tare_timer_record(early.used, 1000);

    setrlimit(RLIMIT_FSIZE, &(struct rlimit){segment_bytes(), segment_bytes()});
    tare_family *filler = labelled(TARE_KIND_TIMER, "filler", "id");
    for (int i = 0; i < 1000; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        tare_timer_record(tare_timer_with(filler, TARE_LABELS(id)), 1);
    }
    require(!tare_segment_check() && tare_last_error_code() == TARE_ERROR_SEGMENT);
    require(!tare_cell_take(early.used.id).words || !tare_cell_take(early.counter.id).words);
    pthread_barrier_init(&all_done, NULL, 4);
    run_threads(4, record_late, NULL);
    tare_timer_record(early.used, 3000000);
}

TEST(a_full_folder_costs_precision_and_new_series_but_not_those_already_there)
{
    pid_t child = start_child(fill_the_folder_and_go_on);
    assert_int_equal(wait_for(child), 0);
    struct snapshot_process process = {0};
    assert_int_equal(read_process(child, &process), READ_DONE);
    assert_contains(process.incomplete, "could not grow");
    assert_null(find_series(&process, "filler{id=\"999\"}"));
    assert_non_null(find_series(&process, "early_open"));
    assert_int_equal(find_series(&process, "early_total")->value.as_unsigned, 4 * LATE_RECORDS);
    assert_near(find_series(&process, "early_joules_total")->value.as_double, 2 * LATE_RECORDS, 0);
    assert_int_equal(find_series(&process, "early_level")->value.as_signed, 4 * LATE_RECORDS);
    assert_int_equal(find_series(&process, "early_used")->distribution.count, 4 * LATE_RECORDS + 2);
    assert_int_equal(find_series(&process, "early_used")->distribution.max, 3000000);

    const struct distribution *seen = &find_series(&process, "early_unused")->distribution;
    uint64_t median = 0;
    assert_int_equal(seen->count, 4 * LATE_RECORDS);
    assert_int_equal(seen->sum, UINT64_C(2000) * LATE_RECORDS * (LATE_RECORDS + 1));
    assert_int_equal(seen->max, LATE_RECORDS * 1000);
    assert_int_equal(distribution_count_up_to(seen, 1 << 20), 4 * 1048);
    assert_true(distribution_quantile(seen, 0.5, &median));
    assert_in_range(median, 1000000, 2000000);

    seen = &find_series(&process, "early_ratio")->distribution;
    assert_near(distribution_sum(seen, seen->sum), LATE_RECORDS * (LATE_RECORDS + 1) / 2.0, 0);
    assert_int_equal(distribution_count_up_to(seen, ordered_from_double(16)), 4 * 64);
    process_free(&process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_timers_on_sixteen_threads_take_the_room_of_a_thousand),
        cmocka_unit_test(a_thread_that_records_slowly_gets_no_stripe_however_long_it_goes_on),
        cmocka_unit_test(threads_that_share_buckets_lose_nothing),
        cmocka_unit_test(packed_buckets_read_exactly_as_wide_ones_do),
        cmocka_unit_test(removing_histograms_with_and_without_stripes_gives_their_memory_back),
        cmocka_unit_test(a_full_folder_costs_precision_and_new_series_but_not_those_already_there),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
