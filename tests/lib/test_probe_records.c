/* The records that probes are built on, through a probe of this test's own. */
#include "instruments/probe_record.h"
#include "lib/library_test.h"
#include "snapshot/probe.h"

struct section {
    size_t count;
    const struct probe_reading *readings;
};

static bool decode(struct snapshot_process *process, const struct probe_reading *readings,
                   size_t count, void **section)
{
    *section = process_copy(process, &(struct section){count, readings}, sizeof(struct section));
    return *section != NULL;
}

static const struct probe_type test_probe = {.name = "tests", .decode = decode};

/* The linker takes this table, and so never fetches the library's. */
const struct probe_type *const probe_types[PROBE_LIMIT + 1] = {&test_probe, NULL};

static struct probe_record_type striped = {"tests", .part = 1, .word_count = 4, .striped = true};
static struct probe_record_type kept = {"tests", .part = 2, .word_count = 2, .kept_on_fork = true};

/* It lasts until the next call. */
static const struct probe_reading *reading_of(const char *name)
{
    static struct snapshot_process process;
    process_free(&process);
    require(own_process_read(&process));
    const struct section *section = process_section(&process, &test_probe);
    for (size_t i = 0; section && i < section->count; i++)
        if (strcmp(section->readings[i].name, name) == 0)
            return &section->readings[i];
    return NULL;
}

static void *add_batches(void *key)
{
    for (int i = 0; i < REPEATS(2000000); i++)
        probe_record_add(*(uint64_t *)key, (uint64_t[]){1, 2, 3, 4}, 4);
    return NULL;
}

TEST(striped_words_change_together_and_add_up)
{
    uint64_t key = probe_record_new(&striped, "batches");
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, add_batches, &key);
    for (int i = 0; i < REPEATS(10000); i++) {
        const uint64_t *words = reading_of("batches")->words;
        require(words[1] == 2 * words[0] && words[2] == 3 * words[0] && words[3] == 4 * words[0]);
    }
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    uint64_t words[4] = {0};
    assert_true(probe_record_read(key, words));
    assert_int_equal(words[3], 2 * 4 * REPEATS(2000000));
    assert_int_equal(reading_of("batches")->part, 1);
    probe_record_remove(key);
    assert_null(reading_of("batches"));
    assert_false(probe_record_read(key, words));
}

/* Each value is one byte repeated, as many times as that byte says. */
static void *publish_values(void *key)
{
    unsigned char value[256 * 16];
    for (size_t i = 0; i < REPEATS(100000); i++) {
        unsigned char byte = (unsigned char)(i * 37);
        require(
            probe_record_publish(*(uint64_t *)key, memset(value, byte, byte * 15UL), byte * 15UL));
    }
    return NULL;
}

TEST(a_reader_never_sees_part_of_two_published_values)
{
    uint64_t key = probe_record_new(&kept, "plan");
    assert_null(reading_of("plan")->value);
    assert_true(probe_record_publish(key, "", 0));
    pthread_t thread;
    pthread_create(&thread, NULL, publish_values, &key);
    for (int i = 0; i < REPEATS(10000); i++) {
        const struct probe_reading *reading = reading_of("plan");
        const unsigned char *value = reading->value;
        require(reading->value_size == value[0] * 15UL);
        require(!value[0] || memcmp(value, value + 1, reading->value_size - 1) == 0);
    }
    pthread_join(thread, NULL);
    assert_true(segment_bytes() < 1 << 20);
    assert_false(probe_record_publish(key, "", PUBLISHED_SIZE_LIMIT + 1));
}

static void check_what_was_inherited(void)
{
    require(reading_of("inherited")->words[1] == 7);
    require(strcmp(reading_of("inherited")->value, "plan") == 0);
    require(reading_of("restarted")->words[0] == 0 && !reading_of("restarted")->value);
}

TEST(a_child_keeps_only_what_the_records_type_says)
{
    uint64_t inherited = probe_record_new(&kept, "inherited");
    uint64_t restarted = probe_record_new(&striped, "restarted");
    STORE_RELEASE(&probe_record_shared_words(inherited)[1], 7);
    STORE_RELEASE(&probe_record_own_words(restarted)[0], 9);
    probe_record_publish(inherited, "plan", 4);
    probe_record_publish(restarted, "old", 3);
    assert_int_equal(wait_for(start_child(check_what_was_inherited)), 0);
    assert_int_equal(reading_of("restarted")->words[0], 9);
}

TEST(an_unknown_probe_is_reported_and_the_rest_is_read)
{
    static struct probe_record_type future = {"future"};
    probe_record_new(&future, "a");
    tare_counter_add(tare_counter_new("still_total", NULL), 1);
    assert_contains(own_text(TARE_FORMAT_JSON), "a probe that this version of tare does not know");
    assert_int_equal(own("still_total")->value.as_unsigned, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(striped_words_change_together_and_add_up),
        cmocka_unit_test(a_reader_never_sees_part_of_two_published_values),
        cmocka_unit_test(a_child_keeps_only_what_the_records_type_says),
        cmocka_unit_test(an_unknown_probe_is_reported_and_the_rest_is_read),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
