/* The text that Prometheus reads. */
#include "lib/library_test.h"

TEST(counters_get_their_suffix_and_every_digit)
{
    tare_counter_add(tare_counter_new("rows", "Rows \"read\",\nwith \\."), (1ULL << 53) + 1);
    assert_contains(own_text(TARE_FORMAT_PROMETHEUS),
                    "# HELP rows_total Rows \"read\",\\nwith \\\\.\n"
                    "# TYPE rows_total counter\n"
                    "rows_total 9007199254740993\n");
    assert_contains(own_text(TARE_FORMAT_OPENMETRICS),
                    "# HELP rows Rows \\\"read\\\",\\nwith \\\\.\n"
                    "# TYPE rows counter\n"
                    "rows_total 9007199254740993\n# EOF\n");
    assert_contains(own_text(TARE_FORMAT_JSON), "\"value\": 9007199254740993");
}

TEST(label_values_are_escaped)
{
    tare_family *family = labelled(TARE_KIND_DOUBLE_GAUGE, "odd", "v");
    tare_double_gauge_set(tare_double_gauge_with(family, TARE_LABELS("\"a\\\n\xc3\xa9\xff,")), 0.1);
    tare_double_gauge_set(tare_double_gauge_with(family, TARE_LABELS("low")), -INFINITY);
    assert_contains(own_text(TARE_FORMAT_PROMETHEUS),
                    "odd{v=\"\\\"a\\\\\\n\xc3\xa9\xef\xbf\xbd,\"} 0.1\n"
                    "odd{v=\"low\"} -Inf\n");
}

TEST(timers_export_in_seconds_with_a_max)
{
    const uint64_t bounds[] = {5000000, 1000000000};
    tare_family *family = tare_family_new(TARE_KIND_TIMER, "flush", "Flushes.",
                                          &(tare_family_options){TARE_LABELS("disk"), bounds, 2});
    tare_timer timer = tare_timer_with(family, TARE_LABELS("a"));
    tare_timer_with(family, TARE_LABELS("idle"));
    tare_timer_record(timer, 5000000);
    tare_timer_record(timer, 5000001);
    tare_timer_record(timer, 2500000000);
    const char *text = own_text(TARE_FORMAT_PROMETHEUS);
    assert_contains(text, "# TYPE flush_seconds histogram\n"
                          "flush_seconds_bucket{disk=\"a\",le=\"0.005\"} 1\n"
                          "flush_seconds_bucket{disk=\"a\",le=\"1\"} 2\n"
                          "flush_seconds_bucket{disk=\"a\",le=\"+Inf\"} 3\n"
                          "flush_seconds_sum{disk=\"a\"} 2.510000001\n"
                          "flush_seconds_count{disk=\"a\"} 3\n");
    assert_contains(text, "# TYPE flush_seconds_max gauge\nflush_seconds_max{disk=\"a\"} 2.5\n");
    assert_null(strstr(text, "flush_seconds_max{disk=\"idle\"}"));
}

TEST(log_linear_buckets_export_as_exact_powers_of_two)
{
    for (uint64_t value = 1023; value <= 1025; value++) {
        tare_histogram_record(tare_histogram_new("sizes", NULL), value);
        tare_timer_record(tare_timer_new("waits_seconds", NULL), value);
    }
    const char *text = own_text(TARE_FORMAT_PROMETHEUS);
    assert_contains(text, "sizes_bucket{le=\"512\"} 0\n"
                          "sizes_bucket{le=\"1024\"} 2\n"
                          "sizes_bucket{le=\"4096\"} 3\n");
    assert_contains(text, "histogram\nwaits_seconds_bucket{le=\"0.000001024\"} 2\n");
    assert_contains(text, "waits_seconds_bucket{le=\"68.719476736\"} 3\n"
                          "waits_seconds_bucket{le=\"+Inf\"} 3\n");
}

TEST(gauge_histograms_are_gauges_unless_the_native_type_is_asked_for)
{
    tare_gauge_histogram_set(tare_gauge_histogram_new("age", NULL, (uint64_t[]){10, 30}, 2),
                             (uint64_t[]){2, 1, 4}, 3);
    const char *as_gauges = "# TYPE age gauge\n"
                            "age{gt=\"0\",le=\"10\"} 2\n"
                            "age{gt=\"10\",le=\"30\"} 1\n"
                            "age{gt=\"30\",le=\"+Inf\"} 4\n";
    assert_contains(own_text(TARE_FORMAT_PROMETHEUS), as_gauges);
    assert_contains(own_text(TARE_FORMAT_OPENMETRICS), as_gauges);
    assert_contains(own_text(TARE_FORMAT_OPENMETRICS_NATIVE), "# TYPE age gaugehistogram\n"
                                                              "age_bucket{le=\"10.0\"} 2\n"
                                                              "age_bucket{le=\"30.0\"} 3\n"
                                                              "age_bucket{le=\"+Inf\"} 7\n");
}

TEST(a_family_is_written_in_one_piece_however_its_series_were_made)
{
    tare_family *first = labelled(TARE_KIND_GAUGE, "mixed_a", "v");
    tare_family *second = labelled(TARE_KIND_GAUGE, "mixed_b", "v");
    tare_gauge_with(first, TARE_LABELS("1"));
    tare_gauge_with(second, TARE_LABELS("1"));
    tare_gauge_with(first, TARE_LABELS("2"));
    assert_contains(own_text(TARE_FORMAT_PROMETHEUS),
                    "mixed_a{v=\"1\"} 0\nmixed_a{v=\"2\"} 0\n# HELP");
}

TEST(openmetrics_never_names_two_families_alike)
{
    tare_gauge_new("connections", NULL);
    tare_counter_new("connections_total", NULL);
    const char *text = own_text(TARE_FORMAT_OPENMETRICS);
    assert_contains(text, "# TYPE connections gauge\n");
    assert_contains(text, "# TYPE connections_total unknown\n");
}

static int stop;

static void *record_until_stopped(void *histogram)
{
    for (uint64_t i = 0; !LOAD_RELAXED(&stop); i++) {
        tare_histogram_record(*(tare_histogram *)histogram, i * 2654435761U % 5000 + i / 64);
        if (i % 4096 == 0)
            sched_yield();
    }
    return NULL;
}

TEST(during_eight_writers_buckets_never_fall_and_the_last_is_the_count)
{
    tare_histogram histogram = tare_histogram_new("busy", NULL);
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, record_until_stopped, &histogram);
    uint64_t earlier[32] = {0};
    for (int scrape = 0, changes = 0; scrape < REPEATS(500) || changes < 5; scrape++) {
        const char *text = own_text(TARE_FORMAT_PROMETHEUS);
        uint64_t count = 0;
        bool changed = false;
        size_t edge = 0;
        for (const char *line = text; (line = strstr(line + 1, "\nbusy_bucket")); edge++) {
            uint64_t next = strtoull(strchr(line, ' '), NULL, 10);
            require(next >= count && next >= earlier[edge]);
            changed |= next != earlier[edge];
            count = earlier[edge] = next;
        }
        require(edge == 25);
        require(strtoull(strchr(strstr(text, "\nbusy_count"), ' '), NULL, 10) == count);
        changes += changed;
    }
    STORE_RELEASE(&stop, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_true(earlier[24] > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_get_their_suffix_and_every_digit),
        cmocka_unit_test(label_values_are_escaped),
        cmocka_unit_test(timers_export_in_seconds_with_a_max),
        cmocka_unit_test(log_linear_buckets_export_as_exact_powers_of_two),
        cmocka_unit_test(gauge_histograms_are_gauges_unless_the_native_type_is_asked_for),
        cmocka_unit_test(a_family_is_written_in_one_piece_however_its_series_were_made),
        cmocka_unit_test(openmetrics_never_names_two_families_alike),
        cmocka_unit_test(during_eight_writers_buckets_never_fall_and_the_last_is_the_count),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
