/* Label families: lookup, removal, listing and the cap. */
#include "instruments/shelf.h"
#include "lib/library_test.h"

struct number_text {
    char text[24];
};

static struct number_text text_of(uint64_t number)
{
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%llu", (unsigned long long)number);
    return result;
}

static tare_family *with_two_labels(const char *name)
{
    return tare_family_new(
        TARE_KIND_COUNTER, name, NULL,
        &(tare_family_options){.labels = (const char *[]){"path", "code"}, .label_count = 2});
}

TEST(values_choose_the_series_and_labels_come_out_in_order_of_name)
{
    tare_family *family = with_two_labels("requests");
    tare_counter_add(tare_counter_with(family, TARE_LABELS("ab", "c")), 1);
    tare_counter_add(tare_counter_with(family, TARE_LABELS("a", "bc")), 2);
    tare_counter_add(tare_counter_with(family, TARE_LABELS("ab", "c")), 4);
    tare_counter_add(tare_counter_with(family, TARE_LABELS(NULL, "")), 8);
    assert_int_equal(own("requests{code=\"c\",path=\"ab\"}")->value.as_unsigned, 5);
    assert_int_equal(own("requests{code=\"bc\",path=\"a\"}")->value.as_unsigned, 2);
    assert_int_equal(own("requests{code=\"\",path=\"\"}")->value.as_unsigned, 8);
    assert_int_equal(tare_family_count(family), 3);
    assert_ptr_equal(with_two_labels("requests"), family);
}

TEST(values_of_every_length_are_kept_whole_and_distinct)
{
    tare_family *family = labelled(TARE_KIND_COUNTER, "lengths", "v");
    char value[310] = "";
    char name[340];
    for (size_t length = 1; length <= 300; length += length < 40 ? 1 : 65) {
        for (size_t i = 0; i < length; i++)
            value[i] = (char)('a' + i % 26);
        tare_counter_add(tare_counter_with(family, TARE_LABELS(value)), 1);
        value[length - 1] = '!';
        tare_counter_add(tare_counter_with(family, TARE_LABELS(value)), length);
        snprintf(name, sizeof name, "lengths{v=\"%s\"}", value);
        assert_int_equal(own(name)->value.as_unsigned, length);
    }
    assert_int_equal(tare_family_count(family), 2 * 44);
}

TEST(invalid_utf8_is_replaced_before_the_series_is_chosen)
{
    tare_family *family = labelled(TARE_KIND_COUNTER, "broken", "v");
    tare_counter_add(tare_counter_with(family, TARE_LABELS("\xc3\xa9\xff")), 1);
    tare_counter_add(tare_counter_with(family, TARE_LABELS("\xc3\xa9\xfe")), 1);
    assert_int_equal(own("broken{v=\"\xc3\xa9\xef\xbf\xbd\"}")->value.as_unsigned, 2);
    assert_true(tare_family_remove(family, TARE_LABELS("\xc3\xa9\xff")));
}

static void assert_refused(tare_kind kind, tare_family_options options, const char *reason)
{
    assert_null(tare_family_new(kind, "refused", NULL, &options));
    assert_contains(tare_last_error(), reason);
}

TEST(the_names_of_the_probes_series_are_refused)
{
    assert_null(tare_family_new(TARE_KIND_COUNTER, "tare_engine_demotions_total", NULL, NULL));
    assert_contains(tare_last_error(), "reserved for a probe's series");
    assert_non_null(tare_family_new(TARE_KIND_COUNTER, "tare_engines_total", NULL, NULL));
}

TEST(bad_labels_and_options_fail_at_creation)
{
    const char *labels[] = {"le", "gt", "__name__"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        assert_refused(TARE_KIND_GAUGE, (tare_family_options){&labels[i], 1}, "is reserved");
    assert_refused(TARE_KIND_GAUGE, (tare_family_options){TARE_LABELS("pid", "tare_pid")},
                   "is reserved");
    assert_refused(TARE_KIND_GAUGE, (tare_family_options){TARE_LABELS("a", "a")}, "is repeated");
    assert_refused(TARE_KIND_GAUGE, (tare_family_options){TARE_LABELS("a:b")}, "only letters");
    assert_refused(TARE_KIND_GAUGE, (tare_family_options){NULL, 1}, "is missing");
    assert_refused(TARE_KIND_GAUGE, (tare_family_options){labels, 17}, "the most is 16");
    assert_refused(TARE_KIND_COUNTER, (tare_family_options){.merge = TARE_MERGE_MAX},
                   "only a gauge");
    assert_refused(TARE_KIND_COUNTER, (tare_family_options){.bounds = (uint64_t[]){1}, 1},
                   "no bounds");
    assert_refused(TARE_KIND_TIMER, (tare_family_options){.bounds = (uint64_t[]){2, 2}, 2},
                   "above");
    assert_refused((tare_kind)14, (tare_family_options){0}, "not a tare_kind");
    assert_refused(TARE_KIND_GAUGE, (tare_family_options){.reserved_ = {0, 1}}, "unknown options");

    assert_non_null(labelled(TARE_KIND_GAUGE, "refused", "a"));
    assert_refused(TARE_KIND_GAUGE, (tare_family_options){TARE_LABELS("b")}, "other labels");
    assert_refused(TARE_KIND_GAUGE,
                   (tare_family_options){TARE_LABELS("a"), .merge = TARE_MERGE_MIN}, "another way");
}

TEST(a_lookup_of_the_wrong_kind_or_length_fails)
{
    tare_family *family = with_two_labels("strict");
    assert_false(tare_counter_with(family, TARE_LABELS("a")).id);
    assert_string_equal(tare_last_error(), "strict takes 2 label values, not 1");
    assert_false(tare_timer_with(family, TARE_LABELS("a", "b")).id);
    assert_string_equal(tare_last_error(), "strict is a counter, not a timer");
}

TEST(a_removed_series_leaves_the_output_and_comes_back_from_zero)
{
    tare_family *family = labelled(TARE_KIND_TIMER, "visits", "v");
    tare_timer stale = tare_timer_with(family, TARE_LABELS("a"));
    tare_timer_record(stale, 1000);
    assert_true(tare_family_remove(family, TARE_LABELS("a")));
    assert_false(tare_family_remove(family, TARE_LABELS("a")));
    assert_null(strstr(own_text(TARE_FORMAT_PROMETHEUS), "visits"));

    tare_timer fresh = tare_timer_with(family, TARE_LABELS("a"));
    tare_timer_record(stale, 2000);
    tare_timer_record(fresh, 5);
    tare_timer_record(stale, 3000);
    assert_int_equal(own("visits{v=\"a\"}")->distribution.count, 1);
    assert_int_equal(own("visits{v=\"a\"}")->distribution.max, 5);
}

TEST(a_removed_gauge_reads_as_zero_on_the_thread_that_set_it_too)
{
    tare_family *family = labelled(TARE_KIND_GAUGE, "depth", "v");
    tare_gauge stale = tare_gauge_with(family, TARE_LABELS("a"));
    tare_gauge_set(stale, 7);
    assert_true(tare_family_remove(family, TARE_LABELS("a")));
    tare_gauge_add(stale, 1);
    assert_int_equal(tare_gauge_get(stale), 0);
}

struct holder {
    uint64_t key;
    pthread_barrier_t step;
};

/* Stands for a thread that is preempted between finding a gauge and storing to it. */
static void *store_late(void *argument)
{
    struct holder *holder = argument;
    struct shared_stripe *shared = shelf_stripe(holder->key, KIND_GAUGE);
    uint64_t *word = shared->stripe->words;
    pthread_barrier_wait(&holder->step);
    pthread_barrier_wait(&holder->step);
    STORE_RELEASE(word, 666);
    return NULL;
}

TEST(a_thread_that_is_caught_in_mid_record_touches_no_other_series)
{
    tare_family *family = labelled(TARE_KIND_GAUGE, "caught", "v");
    struct holder holder = {.key = tare_gauge_with(family, TARE_LABELS("old")).id};
    pthread_barrier_init(&holder.step, NULL, 2);
    pthread_t thread;
    pthread_create(&thread, NULL, store_late, &holder);
    pthread_barrier_wait(&holder.step);
    tare_family_remove(family, TARE_LABELS("old"));
    tare_gauge successor = tare_gauge_with(family, TARE_LABELS("new"));
    tare_gauge_set(successor, 1);
    pthread_barrier_wait(&holder.step);
    pthread_join(thread, NULL);
    assert_int_equal(key_slot(successor.id), key_slot(holder.key));
    assert_int_equal(tare_gauge_get(successor), 1);
}

static void churn(tare_family *const *families, uint64_t first, uint64_t end)
{
    for (uint64_t i = first; i < end; i++) {
        struct number_text value = text_of(1000000 + i);
        tare_family *family = families[i % 4];
        if (i % 4 == 0)
            tare_counter_add(tare_counter_with(family, TARE_LABELS(value.text)), 1);
        else if (i % 4 == 1)
            tare_gauge_set(tare_gauge_with(family, TARE_LABELS(value.text)), 1);
        else if (i % 4 == 2)
            tare_histogram_record(tare_histogram_with(family, TARE_LABELS(value.text)), i);
        else
            tare_in_flight_begin(tare_in_flight_with(family, TARE_LABELS(value.text)));
        require(tare_family_remove(family, TARE_LABELS(value.text)));
    }
}

TEST(a_million_creations_and_removals_keep_memory_flat)
{
    tare_family *families[] = {labelled(TARE_KIND_COUNTER, "churn_a", "v"),
                               labelled(TARE_KIND_GAUGE, "churn_b", "v"),
                               labelled(TARE_KIND_HISTOGRAM, "churn_c", "v"),
                               labelled(TARE_KIND_IN_FLIGHT, "churn_d", "v")};
    churn(families, 0, 100);
    uint64_t segment_before = segment_bytes();
    uint64_t mapped_before = mapped_bytes();
    churn(families, 100, REPEATS(1000000));
    assert_int_equal(segment_bytes(), segment_before);
    assert_true(SANITIZED || mapped_bytes() == mapped_before);
    assert_null(strstr(own_text(TARE_FORMAT_JSON), "churn_"));
}

static void sum_values(const char *const *values, size_t count, void *sum)
{
    for (size_t i = 0; i < count; i++)
        *(uint64_t *)sum += strtoull(values[i], NULL, 10);
}

TEST(retain_keeps_only_the_given_series_and_each_lists_them)
{
    tare_family *family = with_two_labels("retained");
    for (uint64_t i = 0; i < 3000; i++) {
        struct number_text value = text_of(i);
        tare_counter_add(tare_counter_with(family, TARE_LABELS(value.text, "1")), i);
    }
    assert_int_equal(tare_family_retain(family, TARE_LABELS("7", "1", "8")), -1);
    assert_int_equal(tare_family_retain(family, TARE_LABELS("7", "1", "2000", "1", "no", "1")),
                     2998);
    uint64_t sum = 0;
    assert_true(tare_family_each(family, sum_values, &sum));
    assert_int_equal(sum, 7 + 1 + 2000 + 1);
    assert_int_equal(tare_family_count(family), 2);
    tare_counter_add(tare_counter_with(family, TARE_LABELS("2000", "1")), 1);
    assert_int_equal(own("retained{code=\"1\",path=\"2000\"}")->value.as_unsigned, 2001);
    assert_int_equal(tare_family_retain(family, NULL, 0), 2);
}

static void remove_visited(const char *const *values, size_t count, void *family)
{
    require(tare_family_remove(family, values, count));
}

TEST(random_removals_leave_every_other_series_findable)
{
    enum { COUNT = 500 };
    tare_family *family = labelled(TARE_KIND_COUNTER, "shuffled", "v");
    uint64_t keys[COUNT] = {0};
    unsigned random = 1;
    for (int step = 0; step < 50000; step++) {
        size_t i = (size_t)rand_r(&random) % COUNT;
        struct number_text value = text_of(i);
        if (rand_r(&random) % 2) {
            assert_int_equal(tare_family_remove(family, TARE_LABELS(value.text)), keys[i] != 0);
            keys[i] = 0;
        } else {
            uint64_t key = tare_counter_with(family, TARE_LABELS(value.text)).id;
            assert_true(keys[i] == 0 || keys[i] == key);
            keys[i] = key;
        }
    }
    assert_true(tare_family_each(family, remove_visited, family));
    assert_int_equal(tare_family_count(family), 0);
}

TEST(values_that_are_too_long_go_to_the_overflow_series)
{
    static char value[5000];
    tare_family *family = labelled(TARE_KIND_COUNTER, "long_values", "v");
    tare_counter_add(tare_counter_with(family, TARE_LABELS(memset(value, 'x', 4095))), 1);
    assert_int_equal(tare_family_count(family), 1);
    tare_counter_add(tare_counter_with(family, TARE_LABELS(memset(value, 'x', 4096))), 2);
    tare_counter_add(tare_counter_with(family, TARE_LABELS("__overflow__")), 3);
    assert_int_equal(own("long_values{v=\"__overflow__\"}")->value.as_unsigned, 5);
    assert_true(tare_family_remove(family, TARE_LABELS("__overflow__")));
    assert_null(maybe_own("long_values{v=\"__overflow__\"}"));
}

static int stop_racing;

/* Each series is only ever given its own number, so any other means a mix-up. */
static void *race(void *family)
{
    static unsigned next_seed;
    unsigned random = __atomic_add_fetch(&next_seed, 1, __ATOMIC_RELAXED);
    while (!LOAD_RELAXED(&stop_racing)) {
        uint64_t number = 1 + (uint64_t)rand_r(&random) % 50;
        struct number_text value = text_of(number);
        tare_histogram_record(tare_histogram_with(family, TARE_LABELS(value.text)), number);
        if (rand_r(&random) % 8 == 0)
            tare_family_remove(family, TARE_LABELS(value.text));
    }
    return NULL;
}

TEST(snapshots_during_lookups_and_removals_never_mix_or_repeat_series)
{
    tare_family *family = labelled(TARE_KIND_HISTOGRAM, "raced", "v");
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, race, family);
    for (int observed = 0; observed < REPEATS(50000);) {
        struct snapshot_process process = {0};
        bool seen[51] = {false};
        require(own_process_read(&process));
        for (size_t i = 0; i < process.series_count; i++) {
            const struct snapshot_series *series = &process.series[i];
            if (strcmp(series->metric->name, "raced") != 0)
                continue;
            uint64_t number = strtoull(series->labels, NULL, 10);
            require(number <= 50 && !seen[number]);
            require(series->distribution.sum == series->distribution.count * number);
            seen[number] = true;
            observed++;
        }
        process_free(&process);
    }
    STORE_RELEASE(&stop_racing, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_true(tare_family_count(family) <= 50);
}

TEST(past_the_cap_totals_stay_right_and_the_overflow_is_counted)
{
    tare_family *family = labelled(TARE_KIND_COUNTER, "capped", "v");
    for (uint64_t i = 0; i < 100010; i++) {
        struct number_text value = text_of(i);
        tare_counter_add(tare_counter_with(family, TARE_LABELS(value.text)), 2);
    }
    assert_int_equal(tare_family_count(family), 100000);
    assert_int_equal(own("capped{v=\"__overflow__\"}")->value.as_unsigned, 20);
    assert_int_equal(own("tare_overflows_total{family=\"capped\"}")->value.as_unsigned, 10);
    tare_family_remove(family, TARE_LABELS("0"));
    tare_counter_add(tare_counter_with(family, TARE_LABELS("room")), 1);
    assert_int_equal(own("capped{v=\"room\"}")->value.as_unsigned, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_choose_the_series_and_labels_come_out_in_order_of_name),
        cmocka_unit_test(values_of_every_length_are_kept_whole_and_distinct),
        cmocka_unit_test(invalid_utf8_is_replaced_before_the_series_is_chosen),
        cmocka_unit_test(the_names_of_the_probes_series_are_refused),
        cmocka_unit_test(bad_labels_and_options_fail_at_creation),
        cmocka_unit_test(a_lookup_of_the_wrong_kind_or_length_fails),
        cmocka_unit_test(a_removed_series_leaves_the_output_and_comes_back_from_zero),
        cmocka_unit_test(a_removed_gauge_reads_as_zero_on_the_thread_that_set_it_too),
        cmocka_unit_test(a_thread_that_is_caught_in_mid_record_touches_no_other_series),
        cmocka_unit_test(a_million_creations_and_removals_keep_memory_flat),
        cmocka_unit_test(retain_keeps_only_the_given_series_and_each_lists_them),
        cmocka_unit_test(random_removals_leave_every_other_series_findable),
        cmocka_unit_test(values_that_are_too_long_go_to_the_overflow_series),
        cmocka_unit_test(snapshots_during_lookups_and_removals_never_mix_or_repeat_series),
        cmocka_unit_test(past_the_cap_totals_stay_right_and_the_overflow_is_counted),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
