/* The stage calls and the stand-alone meters, from within the process. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tare/tare.h>
#include <unistd.h>

#include "base/sha256.h"
#include "instruments/own_snapshot.h"
#include "probes/stage/stage_wire.h"
#include "support/unit.h"

/* A figure as a reader of the segment finds it. */
static double published(const char *name, enum stage_figure wanted)
{
    struct snapshot_process process = {0};
    double value = NAN;
    const struct stage_section *section =
        own_process_read(&process) ? process_section(&process, &stage_probe) : NULL;
    for (size_t i = 0; section && i < section->count; i++)
        if (strcmp(section->stages[i].name, name) == 0)
            value = stage_figure(&section->stages[i], wanted);
    process_free(&process);
    return value;
}

TEST(a_corrected_count_changes_only_the_rates)
{
    tare_stage first = tare_stage_begin("corrected");
    assert_true(tare_stage_end(first, 0));
    assert_true(isnan(published("corrected", STAGE_ITEM_RATE)));
    tare_stage second = tare_stage_begin("corrected");
    assert_true(tare_stage_set_items(second, 5) && tare_stage_end(second, 0));
    double wall = published("corrected", STAGE_WALL);
    assert_true(tare_stage_set_items(first, 100) && tare_stage_set_items(first, 15));
    assert_true(published("corrected", STAGE_ITEMS) == 20);
    assert_true(published("corrected", STAGE_WALL) == wall);
    assert_true(published("corrected", STAGE_ITEM_RATE) == 20 / wall);
}

TEST(a_chosen_parent_holds_whatever_the_thread_has_open)
{
    const tare_stage none = {0};
    tare_stage first = tare_stage_begin_under(none, "first_task");
    tare_stage second = tare_stage_begin_under(none, "second_task");
    assert_true(tare_stage_end(tare_stage_begin("by_thread"), 0));
    assert_true(tare_stage_end(tare_stage_begin_under(first, "step"), 0));
    assert_true(tare_stage_end(first, 0) && tare_stage_end(second, 0));
    assert_true(tare_stage_end(tare_stage_begin_under(first, "step"), 0));
    assert_true(published("second_task", STAGE_RUNS) == 1);
    assert_true(published("by_thread", STAGE_RUNS) == 1);
    assert_true(published("first_task/step", STAGE_RUNS) == 2);
    assert_int_equal(tare_stage_begin_under((tare_stage){4095}, "orphan").id, 0);
}

TEST(a_runtimes_heap_figures_are_never_mixed_with_the_c_allocators)
{
    tare_heap_sampler *sampler = tare_heap_sampler_start(0);
    for (uint64_t run = 1; run <= 2; run++) {
        tare_stage stage = tare_stage_begin("managed");
        assert_true(tare_stage_set_heap(stage, TARE_HEAP_ALLOC_BYTES, 100 * run));
        assert_true(tare_stage_set_heap(stage, TARE_HEAP_PEAK_BYTES, 30 / run));
        assert_false(tare_stage_set_heap(stage, (tare_heap_figure)7, 1));
        assert_true(tare_stage_end(stage, 0));
        assert_false(tare_stage_set_heap(stage, TARE_HEAP_ALLOCS, 1));
    }
    tare_heap_sampler_stop(sampler);
    assert_true(published("managed", STAGE_ALLOC_BYTES) == 300);
    assert_true(published("managed", STAGE_PEAK_HEAP) == 30);
    assert_true(isnan(published("managed", STAGE_HELD_HEAP)));
}

TEST(the_user_rate_does_not_vanish_when_no_tick_falls_in_user_code)
{
    struct stage stage = {0};
    amounts_set(&stage.amounts, STAGE_ITEMS, 10);
    amounts_set(&stage.amounts, STAGE_CPU, 2000000000);
    amounts_set(&stage.amounts, STAGE_USER, 0);
    assert_true(stage_figure(&stage, STAGE_ITEM_USER_RATE) == 5);
    amounts_set(&stage.amounts, STAGE_USER, 1000000000);
    assert_true(stage_figure(&stage, STAGE_ITEM_USER_RATE) == 10);
}

TEST(the_hot_operation_has_only_the_samples_within_the_stage)
{
    tare_timer timer = tare_timer_new("hot_seconds", "");
    tare_timer_record(timer, 1000000000);
    for (uint64_t half = 0; half < 2; half++) {
        tare_stage stage = tare_stage_begin("hot");
        assert_true(tare_stage_watch(stage, timer));
        for (uint64_t i = 1; i <= 50; i++)
            tare_timer_record(timer, half * 50 + i);
        assert_true(tare_stage_end(stage, 0));
        tare_timer_record(timer, 7);
    }
    assert_true(published("hot", STAGE_HOT_SAMPLES) == 100);
    assert_true(published("hot", STAGE_HOT_P50) == 50 / 1e9);
    assert_true(published("hot", STAGE_HOT_P90) == 90 / 1e9);
    assert_true(published("hot", STAGE_HOT_P99) == 99 / 1e9);
    assert_true(published("hot", STAGE_HOT_MAX) == 100 / 1e9);
    assert_true(published("hot", STAGE_HOT_RATE) == 100 / (5050 / 1e9));
}

TEST(misuse_is_refused_and_harmless)
{
    const char *const names[] = {NULL, "", "a.b", "a\nb", "\xff"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        tare_stage failed = tare_stage_begin(names[i]);
        assert_false(failed.id || tare_stage_end(failed, 1) || tare_stage_set_notes(failed, "a"));
        assert_non_null(strstr(tare_last_error(), "a stage's name"));
    }
    tare_stage stage = tare_stage_begin("misused");
    assert_false(tare_stage_watch(stage, (tare_timer){tare_counter_new("no_timer", "").id}));
    errno = EDOM;
    assert_true(tare_stage_end(stage, 1));
    assert_int_equal(errno, EDOM);
    assert_false(tare_stage_end(stage, 1));
    assert_non_null(strstr(tare_last_error(), "has ended already"));
    assert_false(tare_stage_set_items((tare_stage){UINT64_MAX}, 1));
    for (size_t i = 0; i < 16; i++)
        assert_true(tare_stage_end(tare_stage_begin("misused"), 1));
    assert_false(tare_stage_set_items(stage, 9));
    assert_true(published("misused", STAGE_ITEMS) == 17);
}

static void *work(void *unused)
{
    for (size_t i = 0; i < 100; i++) {
        tare_stage outer = tare_stage_begin("worker");
        tare_stage_end(tare_stage_begin("step"), 2);
        tare_stage_end(outer, 1);
    }
    return unused;
}

TEST(each_thread_nests_its_own_stages)
{
    tare_stage around = tare_stage_begin("around");
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, NULL), 0);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    assert_true(tare_stage_end(around, 0));
    assert_true(published("worker", STAGE_RUNS) == 300);
    assert_true(published("worker/step", STAGE_ITEMS) == 600);
}

TEST(a_forked_child_starts_with_no_stages)
{
    assert_true(tare_stage_end(tare_stage_begin("before"), 1));
    tare_stage open = tare_stage_begin("forking");
    pid_t child = fork();
    if (child == 0) {
        bool fresh = !tare_stage_end(open, 1) && isnan(published("before", STAGE_RUNS)) &&
                     tare_stage_end(tare_stage_begin("before"), 7) &&
                     published("before", STAGE_ITEMS) == 7;
        exit(!fresh);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(tare_stage_end(open, 1) && published("before", STAGE_ITEMS) == 1);
}

TEST(a_counting_stream_passes_bytes_and_errors_on)
{
    FILE *file = tmpfile();
    tare_stream_counts counts;
    FILE *stream = tare_counting_stream_open(file, "w", &counts);
    assert_true(fputs("twelve bytes", stream) >= 0 && fclose(stream) == 0);
    assert_int_equal(counts.written_bytes, 12);
    rewind(file);
    char text[32] = "";
    stream = tare_counting_stream_open(file, "r", &counts);
    assert_int_equal(fread(text, 1, sizeof text, stream), 12);
    assert_string_equal(text, "twelve bytes");
    assert_int_equal(counts.read_bytes, 12);
    assert_true(fclose(stream) == 0 && fclose(file) == 0);

    FILE *full = fopen("/dev/full", "we");
    stream = tare_counting_stream_open(full, "w", &counts);
    fputs("lost", stream);
    assert_true(fflush(stream) == EOF && errno == ENOSPC && counts.written_bytes == 0);
    assert_null(tare_counting_stream_open(full, "r+", &counts));
    fclose(stream);
    fclose(full);
}

TEST(streams_that_share_counts_keep_their_own_files_and_add_up)
{
    FILE *files[] = {tmpfile(), tmpfile()};
    tare_stream_counts counts;
    FILE *first = tare_counting_stream_open(files[0], "w", &counts);
    assert_true(fputs("one", first) >= 0 && fflush(first) == 0);
    FILE *second = tare_counting_stream_open(files[1], "w", &counts);
    assert_true(fputs("1", first) >= 0 && fputs("twenty", second) >= 0);
    assert_true(fclose(first) == 0 && fclose(second) == 0);
    assert_int_equal(ftell(files[0]), 4);
    assert_int_equal(ftell(files[1]), 6);
    assert_int_equal(counts.written_bytes, 10);
    assert_true(fclose(files[0]) == 0 && fclose(files[1]) == 0);
}

TEST(a_counting_stream_gives_what_a_pipe_has_without_waiting_for_more)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    FILE *inner = fdopen(ends[0], "r");
    tare_stream_counts counts;
    FILE *stream = tare_counting_stream_open(inner, "r", &counts);
    char line[16];
    assert_int_equal(write(ends[1], "ask\nmore\n", 9), 9);
    alarm(20); /* the writer stays open, so a read that waits would wait for good */
    assert_string_equal(fgets(line, sizeof line, inner), "ask\n");
    assert_string_equal(fgets(line, sizeof line, stream), "more\n");
    assert_int_equal(write(ends[1], "last\n", 5), 5);
    assert_string_equal(fgets(line, sizeof line, stream), "last\n");
    alarm(0);
    close(ends[1]);
    assert_true(!fgets(line, sizeof line, stream) && feof(stream) && counts.read_bytes == 10);
    assert_true(fclose(stream) == 0 && fclose(inner) == 0);
}

TEST(syncs_are_absent_until_one_is_timed)
{
    tare_syncs syncs;
    assert_false(tare_syncs_read(&syncs));
    assert_true(isnan(published("worker", STAGE_FSYNCS)));
    uint64_t elapsed_ns = tare_sync_end(tare_sync_begin());
    assert_true(tare_syncs_read(&syncs));
    assert_true(syncs.count == 1 && syncs.p99_ns == elapsed_ns);
}

TEST(the_parts_of_the_resident_set_add_up)
{
    tare_rss rss;
    assert_true(tare_rss_read(&rss));
    assert_true(rss.anon_bytes > 0 && rss.peak_bytes >= rss.total_bytes);
    assert_int_equal(rss.total_bytes, rss.anon_bytes + rss.file_bytes + rss.shmem_bytes);
}

TEST(a_damaged_record_is_passed_over)
{
    struct bucket buckets[] = {{5, 1, 5}, {9, 2, 18}};
    struct buffer whole = {0};
    stage_encode(&(struct stage){.notes = "n", .hot = {3, 23, 9, 2, buckets, NULL}}, &whole);
    for (size_t size = 0; size < whole.length - 2; size++) {
        char *cut = memcpy(calloc(size + 1, 1), whole.data, size);
        struct probe_reading reading = {.name = "cut", .value = cut, .value_size = size};
        struct snapshot_process process = {0};
        void *section = NULL;
        assert_true(stage_probe.decode(&process, &reading, 1, &section));
        assert_true(process.incomplete && ((struct stage_section *)section)->count == 0);
        stage_probe.release(section);
        process_free(&process);
        free(cut);
    }
    buffer_free(&whole);
}

/* The second fills a block so far that its length needs another. */
TEST(sha256_gives_the_standards_examples)
{
    static const char *const cases[][2] = {
        {"abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
        {"abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq",
         "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1"}};
    for (size_t i = 0; i < 2; i++) {
        struct sha256 hash;
        char hex[SHA256_HEX_SIZE];
        sha256_begin(&hash);
        sha256_add(&hash, cases[i][0], strlen(cases[i][0]));
        sha256_finish(&hash, hex);
        assert_string_equal(hex, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_corrected_count_changes_only_the_rates),
        cmocka_unit_test(a_chosen_parent_holds_whatever_the_thread_has_open),
        cmocka_unit_test(a_runtimes_heap_figures_are_never_mixed_with_the_c_allocators),
        cmocka_unit_test(the_user_rate_does_not_vanish_when_no_tick_falls_in_user_code),
        cmocka_unit_test(the_hot_operation_has_only_the_samples_within_the_stage),
        cmocka_unit_test(misuse_is_refused_and_harmless),
        cmocka_unit_test(each_thread_nests_its_own_stages),
        cmocka_unit_test(a_forked_child_starts_with_no_stages),
        cmocka_unit_test(a_counting_stream_passes_bytes_and_errors_on),
        cmocka_unit_test(streams_that_share_counts_keep_their_own_files_and_add_up),
        cmocka_unit_test(a_counting_stream_gives_what_a_pipe_has_without_waiting_for_more),
        cmocka_unit_test(syncs_are_absent_until_one_is_timed),
        cmocka_unit_test(the_parts_of_the_resident_set_add_up),
        cmocka_unit_test(a_damaged_record_is_passed_over),
        cmocka_unit_test(sha256_gives_the_standards_examples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
