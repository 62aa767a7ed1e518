/* What must hold of any readings, on seeded random ones: merging, subtracting and saving. */
#include <stdio.h>
#include <tare/tare.h>

#include "instruments/own_snapshot.h"
#include "live/source.h"
#include "snapshot/write.h"
#include "support/random.h"
#include "support/unit.h"

enum { CASES = 40, MOST_VALUES = 300 };

static struct distribution reading_of(const char *name)
{
    struct snapshot_process process = {0};
    struct distribution copy = {0};
    assert_true(own_process_read(&process));
    for (size_t i = 0; i < process.series_count; i++)
        if (text_equals(process.series[i].metric->name, name))
            assert_true(distribution_add(&copy, &process.series[i].distribution));
    process_free(&process);
    return copy;
}

/* Readings of two random batches apart, and of one histogram that was given both. */
struct batches {
    struct distribution first, second, both;
};

static struct batches record_batches(const char *test, unsigned number)
{
    uint64_t random = random_for_case(number);
    struct distribution read[3];
    char *whole = format_text("%s_%u", test, number);
    for (size_t batch = 0; batch < 2; batch++) {
        char *name = format_text("%s_%zu", whole, batch);
        /* Small enough that no sum saturates; the batches overlap in some cases. */
        unsigned shift = 12 + number % 44 + random_below(&random, 4);
        for (uint32_t left = random_below(&random, MOST_VALUES); left > 0; left--) {
            uint64_t value = next_random(&random) >> (shift + random_below(&random, 4));
            tare_histogram_record(tare_histogram_new(name, NULL), value);
            tare_histogram_record(tare_histogram_new(whole, NULL), value);
        }
        read[batch] = reading_of(name);
        free(name);
    }
    read[2] = reading_of(whole);
    free(whole);
    return (struct batches){read[0], read[1], read[2]};
}

static void batches_free(struct batches *batches)
{
    distribution_free(&batches->first);
    distribution_free(&batches->second);
    distribution_free(&batches->both);
}

static void assert_same_buckets(const struct distribution *a, const struct distribution *b)
{
    assert_int_equal(a->count, b->count);
    assert_int_equal(a->sum, b->sum);
    assert_int_equal(a->bucket_count, b->bucket_count);
    assert_memory_equal(a->buckets, b->buckets, a->bucket_count * sizeof *a->buckets);
}

TEST(merging_in_either_order_equals_recording_into_one)
{
    for (unsigned number = 0; number < CASES; number++) {
        struct batches batches = record_batches("merged", number);
        struct distribution *into = number % 2 ? &batches.first : &batches.second;
        assert_true(distribution_add(into, number % 2 ? &batches.second : &batches.first));
        assert_same_buckets(into, &batches.both);
        assert_int_equal(into->max, batches.both.max);
        batches_free(&batches);
    }
}

TEST(subtracting_a_reading_leaves_what_came_after_it)
{
    for (unsigned number = 0; number < CASES; number++) {
        struct batches batches = record_batches("subtracted", number);
        distribution_subtract(&batches.both, &batches.first);
        assert_same_buckets(&batches.both, &batches.second);
        double max = (double)batches.second.max;
        if (batches.second.count)
            assert_near((double)batches.both.max, max,
                        batches.second.max > batches.first.max ? 0 : max / 100);
        batches_free(&batches);
    }
}

static void record_at_random(uint64_t *random)
{
    static const char *const values[] = {"", "a", "\"", "\\", "\n", "é", "日本", "a,b=c", "\x01"};
    static const uint64_t bounds[] = {1, 1000, UINT64_MAX - 1};
    const tare_family_options options = {TARE_LABELS("key")};
    const char *const *label = &RANDOM_CHOICE(random, values);
    uint64_t number = next_random(random) >> random_below(random, 64);
    tare_counter_add(
        tare_counter_with(tare_family_new(TARE_KIND_COUNTER, "a_total", "\"A\"", &options), label,
                          1),
        number);
    tare_gauge_set(tare_gauge_with(tare_family_new(TARE_KIND_GAUGE, "b", NULL, &options), label, 1),
                   (int64_t)number);
    tare_timer_record(
        tare_timer_with(tare_family_new(TARE_KIND_TIMER, "c_seconds", NULL, &options), label, 1),
        number);
    tare_gauge_histogram_observe(tare_gauge_histogram_new("d", NULL, bounds, 3), &number, 1);
}

static char *written_every_way(const struct snapshot *snapshot)
{
    struct buffer out = {0};
    snapshot_write_json(snapshot, &out);
    snapshot_write_prometheus(snapshot, &(struct exposition_options){0}, &out);
    return buffer_take(&out);
}

TEST(a_saved_snapshot_reads_back_as_the_same_one)
{
    uint64_t random = random_for_case(0);
    for (unsigned number = 0; number < CASES; number++) {
        record_at_random(&random);
        struct snapshot_process process = {0};
        struct snapshot live = {0};
        assert_true(own_process_read(&process));
        process_sort(&process);
        assert_true(snapshot_append(&live, &process));
        struct buffer json = {0};
        snapshot_write_json(&live, &json);
        struct snapshot saved = {0};
        struct error error;
        if (!snapshot_parse_json(json.data, json.length, "saved", &saved, &error))
            fail_msg("%s", error.message);
        char *texts[] = {written_every_way(&live), written_every_way(&saved)};
        assert_contains(texts[0], "c_seconds_bucket{key=");
        assert_string_equal(texts[0], texts[1]);
        free(texts[0]);
        free(texts[1]);
        buffer_free(&json);
        snapshot_free(&live);
        snapshot_free(&saved);
    }
}

int main(void)
{
    setenv("TARE_OFF", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saved_snapshot_reads_back_as_the_same_one),
        cmocka_unit_test(merging_in_either_order_equals_recording_into_one),
        cmocka_unit_test(subtracting_a_reading_leaves_what_came_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
