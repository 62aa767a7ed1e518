/* Snapshots: walking one, merging and subtracting them, and reading damaged segments. */
#include "lib/library_test.h"

static size_t position_of(const tare_snapshot *snapshot, const char *name, tare_series *series)
{
    for (size_t i = 0; tare_snapshot_series(snapshot, i, series); i++)
        if (strcmp(series->name, name) == 0)
            return i;
    fail_msg("no series %s", name);
    return 0;
}

TEST(a_program_can_walk_its_own_snapshot)
{
    tare_gauge_set(tare_gauge_with(labelled(TARE_KIND_GAUGE, "walked", "disk"), TARE_LABELS("a")),
                   -4);
    tare_timer_record_weighted(tare_timer_new("walked_seconds", NULL), 3, 9);
    tare_timer_record(tare_timer_new("walked_seconds", NULL), 70);
    tare_gauge_histogram_set(tare_gauge_histogram_new("walked_ages", NULL, (uint64_t[]){10}, 1),
                             (uint64_t[]){1, 2}, 2);
    tare_snapshot *snapshot = tare_snapshot_take();
    tare_series series;
    uint64_t value = 0;
    uint64_t count = 0;

    size_t position = position_of(snapshot, "walked", &series);
    assert_int_equal(series.kind, TARE_KIND_GAUGE);
    assert_int_equal(series.as_signed, -4);
    assert_near(series.as_double, -4, 0);
    assert_string_equal(series.help, "Help.");
    assert_string_equal(series.label_names[0], "disk");
    assert_string_equal(series.label_values[0], "a");
    assert_false(tare_snapshot_quantile(snapshot, position, 0.5, &value));

    position = position_of(snapshot, "walked_seconds", &series);
    assert_true(series.count == 10 && series.sum == 97 && series.max == 70);
    assert_true(tare_snapshot_quantile(snapshot, position, 0.9, &value) && value == 3);
    assert_false(tare_snapshot_quantile(snapshot, position, 1.5, &value));
    assert_true(tare_snapshot_bucket(snapshot, position, 1, &value, &count));
    assert_true(value == 70 && count == 1);
    assert_false(tare_snapshot_bucket(snapshot, position, 2, &value, &count));

    position = position_of(snapshot, "walked_ages", &series);
    assert_true(series.kind == TARE_KIND_GAUGE_HISTOGRAM && series.count == 3);
    assert_true(tare_snapshot_bucket(snapshot, position, 1, &value, &count));
    assert_true(value == UINT64_MAX && count == 2);
    tare_snapshot_free(snapshot);
}

TEST(a_stream_gets_the_same_text_and_a_full_one_is_an_error)
{
    tare_snapshot *snapshot = tare_snapshot_take();
    char *written = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&written, &length);
    assert_true(tare_snapshot_write(snapshot, TARE_FORMAT_OPENMETRICS, stream));
    assert_string_equal(written, tare_snapshot_text(snapshot, TARE_FORMAT_OPENMETRICS, NULL));
    fclose(stream);
    free(written);
    stream = fopen("/dev/full", "we");
    assert_false(tare_snapshot_write(snapshot, TARE_FORMAT_JSON, stream));
    assert_contains(tare_last_error(), "No space left");
    fclose(stream);
    assert_null(tare_snapshot_text(snapshot, (tare_format)9, &length));
    tare_snapshot_free(snapshot);
    assert_null(tare_snapshot_text(NULL, TARE_FORMAT_JSON, NULL));
}

static int64_t worker_number;

static void work(void)
{
    static const char *const names[] = {"summed", "greatest", "least"};
    for (tare_merge merge = TARE_MERGE_SUM; merge <= TARE_MERGE_MIN; merge++) {
        tare_family *family = tare_family_new(TARE_KIND_GAUGE, names[merge], NULL,
                                              &(tare_family_options){.merge = merge});
        tare_gauge_set(tare_gauge_with(family, NULL, 0), worker_number - 5);
    }
    tare_counter_add(tare_counter_new("jobs_total", NULL), 10);
    tare_histogram_record(tare_histogram_new("sizes", NULL), 1000 * (uint64_t)worker_number);
    tare_histogram_record(tare_histogram_new("sizes", NULL), 7);
    if (worker_number == 1)
        tare_counter_new("disputed", NULL);
    else
        tare_gauge_new("disputed", NULL);
}

TEST(processes_merge_as_each_series_says)
{
    struct snapshot snapshot = {0};
    for (worker_number = 1; worker_number <= 3; worker_number++) {
        struct snapshot_process process = {0};
        pid_t child = start_child(work);
        assert_int_equal(wait_for(child), 0);
        assert_int_equal(read_process(child, &process), READ_DONE);
        assert_true(snapshot_append(&snapshot, &process));
    }
    struct snapshot_process merged = {0};
    struct snapshot_process totals = {0};
    size_t conflicts = 0;
    assert_true(snapshot_merge(&snapshot, MERGE_EVERYTHING, &merged, &conflicts));
    assert_true(snapshot_merge(&snapshot, MERGE_WITHOUT_LEVELS, &totals, NULL));
    snapshot_free(&snapshot);

    assert_int_equal(find_series(&merged, "summed")->value.as_signed, -9);
    assert_int_equal(find_series(&merged, "greatest")->value.as_signed, -2);
    assert_int_equal(find_series(&merged, "least")->value.as_signed, -4);
    assert_int_equal(find_series(&merged, "jobs_total")->value.as_unsigned, 30);
    const struct distribution *sizes = &find_series(&merged, "sizes")->distribution;
    assert_true(sizes->count == 6 && sizes->sum == 6021 && sizes->max == 3000);
    assert_int_equal(sizes->bucket_count, 4);
    assert_int_equal(conflicts, 2);
    assert_null(find_series(&totals, "summed"));
    assert_int_equal(find_series(&totals, "jobs_total")->value.as_unsigned, 30);
    process_free(&merged);
    process_free(&totals);
}

TEST(subtracting_leaves_what_happened_in_between)
{
    tare_family *family = labelled(TARE_KIND_COUNTER, "since", "v");
    tare_timer timer = tare_timer_new("since_seconds", NULL);
    struct snapshot_process earlier = {0};
    struct snapshot_process later = {0};
    tare_counter_add(tare_counter_with(family, TARE_LABELS("kept")), 10);
    tare_counter_add(tare_counter_with(family, TARE_LABELS("remade")), 10);
    tare_gauge_set(tare_gauge_new("since_level", NULL), 10);
    tare_timer_record(timer, 900000);
    tare_timer_record(timer, 5000);
    assert_true(own_process_read(&earlier));

    tare_family_remove(family, TARE_LABELS("remade"));
    tare_counter_add(tare_counter_with(family, TARE_LABELS("kept")), 3);
    tare_counter_add(tare_counter_with(family, TARE_LABELS("remade")), 12);
    tare_timer_record(timer, 5001);
    tare_timer_record(timer, 40);
    assert_true(own_process_read(&later));
    assert_true(process_subtract(&later, &earlier));

    assert_int_equal(find_series(&later, "since{v=\"kept\"}")->value.as_unsigned, 3);
    assert_int_equal(find_series(&later, "since{v=\"remade\"}")->value.as_unsigned, 12);
    assert_int_equal(find_series(&later, "since_level")->value.as_signed, 10);
    const struct distribution *times = &find_series(&later, "since_seconds")->distribution;
    assert_true(times->count == 2 && times->sum == 5041 && times->max == 5001);
    process_free(&earlier);
    process_free(&later);
}

/* A private copy of this process's segment, which ends where the file does. */
static struct segment_view copy_segment(size_t size)
{
    struct segment_view mapped = map_segment(segment_path(getpid()));
    size = size < mapped.size ? size : mapped.size;
    void *copy = memcpy(malloc(size + !size), mapped.bytes, size);
    unmap_segment(&mapped);
    return (struct segment_view){.bytes = copy, .end = size, .size = size, .of_file = true};
}

TEST(a_segment_cut_at_any_length_is_refused_or_read_in_full)
{
    struct snapshot_process process = {0};
    assert_int_equal(read_process(getpid(), &process), READ_DONE);
    size_t series_count = process.series_count;
    size_t refusals = 0;
    for (size_t size = 0; size < segment_bytes(); size += 20) {
        struct segment_view view = copy_segment(size);
        enum read_result result = read_view(&view, &process);
        refusals += result != READ_DONE;
        assert_true(result != READ_DONE || process.series_count == series_count);
        free((void *)view.bytes);
    }
    process_free(&process);
    assert_true(refusals > 100);
}

/* Offsets that lead back to themselves or their neighbours make circles. */
TEST(no_word_of_a_segment_can_crash_or_hang_the_reader)
{
    tare_in_flight_begin(tare_in_flight_new("damaged_open", NULL, NULL, 0));
    tare_double_counter_add(tare_double_counter_new("damaged_total", NULL), 1);
    struct segment_view view = copy_segment(SIZE_MAX);
    uint64_t *words = (uint64_t *)view.bytes;
    struct snapshot_process process = {0};
    size_t refusals = 0;
    for (uint64_t i = 0; i < view.size / 8; i++) {
        uint64_t sound = words[i];
        const uint64_t damage[] = {0,     1,         UINT64_MAX, sound + 8,  sound ^ 0x80,
                                   i - 1, i * 8 - 8, i * 8,      sound << 8, sound + (1ULL << 32)};
        for (size_t kind = 0; kind < COUNT_OF(damage) && (sound || i % 64 == 0); kind++) {
            words[i] = damage[kind];
            enum read_result result = read_view(&view, &process);
            assert_int_not_equal(result, READ_OUT_OF_MEMORY);
            refusals += result != READ_DONE;
        }
        words[i] = sound;
    }
    assert_true(refusals > 100);
    words[1] = SEGMENT_VERSION + 1;
    assert_int_equal(read_view(&view, &process), READ_OTHER_VERSION);
    assert_int_equal(process.series_count, 0);
    free(words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_can_walk_its_own_snapshot),
        cmocka_unit_test(a_stream_gets_the_same_text_and_a_full_one_is_an_error),
        cmocka_unit_test(processes_merge_as_each_series_says),
        cmocka_unit_test(subtracting_leaves_what_happened_in_between),
        cmocka_unit_test(a_segment_cut_at_any_length_is_refused_or_read_in_full),
        cmocka_unit_test(no_word_of_a_segment_can_crash_or_hang_the_reader),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
