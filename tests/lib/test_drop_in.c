/* What a program that moves from another client needs, and bad values. */
#include "lib/library_test.h"
#include "os/interpreters.h"
#include "snapshot/write.h"

TEST(an_exact_name_gets_no_suffix)
{
    const tare_family_options exact = {.flags = TARE_FAMILY_EXACT_NAME};
    tare_counter_add(
        tare_counter_with(tare_family_new(TARE_KIND_COUNTER, "hits", NULL, &exact), NULL, 0), 3);
    tare_timer_with(tare_family_new(TARE_KIND_TIMER, "latency", NULL, &exact), NULL, 0);
    assert_contains(own_text(TARE_FORMAT_PROMETHEUS), "# TYPE hits counter\nhits 3\n");
    assert_contains(own_text(TARE_FORMAT_PROMETHEUS), "\nlatency_count 0\n");
    assert_contains(own_text(TARE_FORMAT_OPENMETRICS), "# TYPE hits unknown\nhits 3\n");
    assert_false(tare_counter_new("hits", NULL).id);
    assert_true(tare_counter_new("hits_total", NULL).id);
}

TEST(a_label_of_the_users_keeps_its_name_and_the_tools_gives_way)
{
    tare_gauge_set(tare_gauge_with(labelled(TARE_KIND_GAUGE, "child", "pid"), TARE_LABELS("7")), 1);
    tare_gauge_set(tare_gauge_new("other", NULL), 2);
    struct snapshot_process process = {0};
    assert_true(own_process_read(&process));
    process.pid = 5;
    process.program = "p";
    struct buffer text = {0};
    snapshot_write_prometheus(
        &(struct snapshot){&process, 1},
        &(struct exposition_options){.program_label = true, .pid_label = true}, &text);
    assert_contains(buffer_text(&text), "\nchild{program=\"p\",tare_pid=\"5\",pid=\"7\"} 1\n");
    assert_contains(buffer_text(&text), "\nother{program=\"p\",pid=\"5\"} 2\n");
    buffer_free(&text);
    process_free(&process);
}

static void *add_two(void *counter)
{
    tare_counter_add(*(tare_counter *)counter, 2);
    return NULL;
}

TEST(a_counter_reads_back_as_the_sum_of_its_threads)
{
    tare_counter counter = tare_counter_new("read_total", NULL);
    tare_counter_add(counter, 1);
    run_threads(3, add_two, &counter);
    assert_int_equal(tare_counter_get(counter), 7);
    assert_int_equal(tare_counter_get((tare_counter){0}), 0);
    assert_near(tare_double_counter_get((tare_double_counter){counter.id}), 0, 0);
}

static void mirror_in_child(void)
{
    tare_counter counter = tare_counter_new("mirrored_total", NULL);
    tare_counter_mirror(counter, 10);
    require(tare_counter_get(counter) == 6);
}

TEST(a_mirror_follows_its_total_through_a_restart_and_counts_nothing_twice_after_a_fork)
{
    tare_counter counter = tare_counter_new("mirrored_total", NULL);
    const uint64_t totals[] = {100, 100, 130, 4};
    const uint64_t expected[] = {100, 100, 130, 134};
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        tare_counter_mirror(counter, totals[i]);
        assert_int_equal(own("mirrored_total")->value.as_unsigned, expected[i]);
    }
    assert_int_equal(wait_for(start_child(mirror_in_child)), 0);

    tare_double_counter seconds = tare_double_counter_new("cpu_seconds_total", NULL);
    for (int i = 1; i <= 1000; i++)
        tare_double_counter_mirror(seconds, i * 0.1);
    tare_double_counter_mirror(seconds, NAN);
    tare_double_counter_add(seconds, -1);
    assert_near(tare_double_counter_get(seconds), 1000 * 0.1, 0);
    assert_int_equal(own("tare_rejected_total{family=\"cpu_seconds_total\"}")->value.as_unsigned,
                     2);
}

TEST(a_negative_amount_shows_as_saturated_until_the_series_is_made_anew)
{
    tare_family *family = labelled(TARE_KIND_COUNTER, "bytes_total", "way");
    tare_counter_add(tare_counter_with(family, TARE_LABELS("in")), (uint64_t)-5);
    tare_histogram_record_weighted(tare_histogram_new("sizes", NULL), UINT64_MAX, 2);
    assert_contains(own_text(TARE_FORMAT_JSON), "18446744073709551611, \"saturated\": true");
    assert_contains(own_text(TARE_FORMAT_PROMETHEUS),
                    "\ntare_saturated_series{family=\"bytes_total\"} 1\n"
                    "tare_saturated_series{family=\"sizes\"} 1\n");
    assert_true(tare_family_remove(family, TARE_LABELS("in")));
    tare_counter_add(tare_counter_with(family, TARE_LABELS("in")), 5);
    assert_null(maybe_own("tare_saturated_series{family=\"bytes_total\"}"));
}

static void work(void)
{
    tare_counter_add(tare_counter_new("jobs_total", NULL), 10);
    tare_gauge_set(tare_gauge_new("busy", NULL), 1);
    raise(SIGSTOP);
}

static void serve_all_workers(void)
{
    require(tare_program_set("pool"));
    require(tare_info_set("build_info", NULL, (const char *[]){"version"}, TARE_LABELS("2.1")));
    require(!tare_program_set("too late"));
    pid_t workers[3];
    for (size_t i = 0; i < 3; i++)
        require(WIFSTOPPED(wait_for(workers[i] = start_child(work))));
    kill(workers[0], SIGKILL);
    wait_for(workers[0]);

    tare_snapshot *all = tare_snapshot_read_program(NULL);
    tare_snapshot *one = tare_snapshot_read_process(workers[1]);
    tare_snapshot *dead = tare_snapshot_read_segment(segment_path(workers[0]));
    kill(workers[1], SIGKILL);
    kill(workers[2], SIGKILL);
    require(all && one && dead);
    const char *page = tare_snapshot_text(all, TARE_FORMAT_PROMETHEUS, NULL);
    require(strstr(page, "\njobs_total 30\n") && strstr(page, "\nbusy 2\n"));
    require(strstr(page, "\nbuild_info{version=\"2.1\"} 1\n"));
    require(strstr(tare_snapshot_text(one, TARE_FORMAT_PROMETHEUS, NULL), "\njobs_total 10\n"));
    require(strstr(tare_snapshot_text(one, TARE_FORMAT_JSON, NULL), "\"alive\": true"));
    require(strstr(tare_snapshot_text(dead, TARE_FORMAT_JSON, NULL), "\"alive\": false"));
}

TEST(a_host_reads_its_workers_one_by_one_or_merged_and_info_stays_one)
{
    tare_counter_add(tare_counter_new("jobs_total", NULL), 1000); /* another program's */
    assert_int_equal(wait_for(start_child(serve_all_workers)), 0);
}

TEST(reading_what_is_no_segment_says_why)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cut", scratch_folder);
    struct segment_view whole = map_segment(segment_path(getpid()));
    const struct {
        size_t skipped, size;
        const char *reason;
    } cases[] = {
        {0, 0, "not a segment"}, {8, 600, "not a segment"}, {0, 600, "damaged or cut short"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FILE *file = fopen(path, "w");
        fwrite(whole.bytes + cases[i].skipped, 1, cases[i].size, file);
        fclose(file);
        assert_null(tare_snapshot_read_segment(path));
        assert_contains(tare_last_error(), cases[i].reason);
        assert_int_equal(tare_last_error_code(), TARE_ERROR_SEGMENT);
    }
    unmap_segment(&whole);
    assert_null(tare_snapshot_read_segment(scratch_folder));
    assert_contains(tare_last_error(), "directory");
    assert_null(tare_snapshot_read_process(INT32_MAX));
    assert_int_equal(tare_last_error_code(), TARE_ERROR_NOT_FOUND);
    assert_null(tare_snapshot_read_program("nobody"));
    assert_string_equal(tare_last_error(), "no process of nobody has a segment");
}

TEST(an_interpreter_is_named_after_what_it_runs)
{
    const char *const cases[][2] = {
        {"python3 /srv/app.py --port 80", "app"},
        {"python3.11 -u -X dev -m http.server", "http.server"},
        {"python3 -umcelery worker", "celery"},
        {"python3 /usr/bin/gunicorn app:wsgi", "gunicorn"},
        {"python3 service/", "service"},
        {"python3 -c pass app.py", ""},
        {"python3 -Ic pass", ""},
        {"python3 -cpass app.py", ""},
        {"python3 - app.py", ""},
        {"python3 .", ""},
        {"python3", ""},
        {"node --require hook.js dist/server.mjs", "server"},
        {"java -Xmx1g -cp lib org.example.Broker", "org.example.Broker"},
        {"java -ea -jar broker.jar", "broker"},
        {"pythonic app.py", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char words[64];
        char name[32] = "";
        size_t length = (size_t)snprintf(words, sizeof words, "%s", cases[i][0]) + 1;
        for (char *space; (space = strrchr(words, ' '));)
            *space = '\0';
        assert_int_equal(interpreted_name_in(words, words, length, name, sizeof name),
                         *cases[i][1] != 0);
        assert_string_equal(name, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_name_gets_no_suffix),
        cmocka_unit_test(a_label_of_the_users_keeps_its_name_and_the_tools_gives_way),
        cmocka_unit_test(a_counter_reads_back_as_the_sum_of_its_threads),
        cmocka_unit_test(
            a_mirror_follows_its_total_through_a_restart_and_counts_nothing_twice_after_a_fork),
        cmocka_unit_test(a_negative_amount_shows_as_saturated_until_the_series_is_made_anew),
        cmocka_unit_test(a_host_reads_its_workers_one_by_one_or_merged_and_info_stays_one),
        cmocka_unit_test(reading_what_is_no_segment_says_why),
        cmocka_unit_test(an_interpreter_is_named_after_what_it_runs),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
