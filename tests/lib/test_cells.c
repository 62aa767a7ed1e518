/* What other languages build on: cells, written as docs/segment.md says and with none of the
   library's own code, lookups by text with a length, the version and error codes. */
#include "lib/library_test.h"
#include "support/random.h"

#define WORDS(address) ((uint64_t *)(address)) // NOLINT(*-no-int-to-ptr)

static bool record_by_hand(uint64_t *cell, uint64_t value, bool is_double)
{
    if (value - 1 >= (cell[1] | cell[-1]) || (is_double && value < UINT64_C(959) << 52))
        return false;
    uint64_t shift = 63 - (uint64_t)__builtin_clzll((value - 1) >> 7 | 1);
    uint64_t number =
        is_double ? ((value - 1) >> 45) - 106364 : (shift << 7) + ((value - 1) >> shift) + 1;
    if (cell[-1]) {
        uint64_t passed = ((const uint8_t *)WORDS(cell[-3]))[number];
        while (WORDS(cell[-2])[passed] < value + ((uint64_t)is_double << 63))
            passed++;
        number += passed;
    }
    uint64_t *range = WORDS(cell[2 + number / 64]);
    if (!range)
        return false;
    uint64_t *bucket = range + 4 + number % 64 * 2;
    uint64_t count = bucket[0] + 1;
    uint64_t sum = is_double
                       ? word_from_double(double_from_word(bucket[1]) + double_from_word(value))
                       : bucket[1] + value;
    if ((bucket[0] | bucket[1] | count | sum) >> 63)
        return false;
    STORE_RELEASE(&range[2], sum);
    STORE_RELEASE(&bucket[0], count | UINT64_C(1) << 63);
    STORE_RELEASE(&bucket[1], sum);
    STORE_RELEASE(&bucket[0], count);
    return true;
}

TEST(a_cell_written_by_hand_reads_as_the_librarys_own_records_do)
{
    for (int sort = 0; sort < 4; sort++) {
        bool is_double = sort & 1;
        tare_family_options options = {TARE_LABELS("by"), .bound_count = sort & 2 ? 4 : 0};
        static const uint64_t whole_bounds[] = {3, 1000, 1001, 50000};
        static const double double_bounds[] = {3, 1000, 1001, 50000.5};
        options.bounds = is_double ? NULL : whole_bounds;
        options.double_bounds = is_double ? double_bounds : NULL;
        char name[] = {'h', (char)('0' + sort), '\0'};
        tare_family *family = tare_family_new(
            is_double ? TARE_KIND_DOUBLE_HISTOGRAM : TARE_KIND_TIMER, name, NULL, &options);
        uint64_t by_hand = tare_family_lookup(family, &(tare_text){"hand", 4}, 1);
        uint64_t by_call = tare_family_lookup(family, &(tare_text){"call", 4}, 1);
        tare_cell cell = tare_cell_take(by_hand);
        uint64_t random = 7;
        size_t inline_count = 0;
        for (int i = 0; i < 20000; i++) {
            uint64_t value = next_random(&random) % (i % 2 ? 2000 : 100000);
            uint64_t word = is_double ? word_from_double((double)value) : value;
            if (record_by_hand(cell.words, word, is_double))
                inline_count++;
            else
                tare_cell_record(cell, word);
            tare_timer_record((tare_timer){by_call}, value);
            tare_double_histogram_record((tare_double_histogram){by_call}, (double)value);
        }
#ifdef __x86_64__
        inline_count = __builtin_cpu_supports("avx") ? inline_count : 20000;
#endif
        assert_true(inline_count > 19900);
        struct snapshot_process hand = {0};
        struct snapshot_process call = {0};
        assert_true(own_series_read(by_hand, &hand) && own_series_read(by_call, &call));
        const struct distribution *a = &hand.series->distribution;
        const struct distribution *b = &call.series->distribution;
        assert_true(a->count == 20000 && a->max == b->max && a->bucket_count == b->bucket_count);
        assert_memory_equal(a->buckets, b->buckets, a->bucket_count * sizeof *a->buckets);
        process_free(&hand);
        process_free(&call);
    }
}

TEST(the_cells_of_a_counter_or_gauge_add_up_and_share_no_cache_line)
{
    tare_counter counter = tare_counter_new("celled_total", NULL);
    tare_gauge gauge = tare_gauge_new("celled", NULL);
    tare_counter_add(counter, 1);
    for (int i = 0; i < 3; i++) {
        tare_cell count = tare_cell_take(counter.id);
        tare_cell level = tare_cell_take(gauge.id);
        assert_int_equal(((uintptr_t)count.words | (uintptr_t)level.words) % 128, 0);
        __atomic_fetch_add(&count.words[2], 10, __ATOMIC_RELAXED);
        __atomic_fetch_add(&level.words[2], (uint64_t)-2, __ATOMIC_RELAXED);
    }
    assert_int_equal(own("celled_total")->value.as_unsigned, 31);
    assert_int_equal(own("celled")->value.as_signed, -6);
    tare_gauge_set(gauge, 4);
    assert_int_equal(own("celled")->value.as_signed, 4);

    tare_double_gauge load = tare_double_gauge_new("celled_load", NULL);
    STORE_RELEASE(&tare_cell_take(load.id).words[2], word_from_double(0.5));
    assert_near(tare_double_gauge_get(load), 0.5, 0);
    assert_null(tare_cell_take(tare_in_flight_new("celled_open", NULL, NULL, 0).id).words);
    assert_null(tare_cell_take(0).words);
}

TEST(a_cell_outlasts_its_series_and_then_gives_its_memory_back)
{
    const tare_kind kinds[] = {TARE_KIND_COUNTER, TARE_KIND_GAUGE, TARE_KIND_UNSIGNED_GAUGE,
                               TARE_KIND_TIMER};
    uint64_t bytes = 0;
    for (int i = 0; i < 4000; i++) {
        char name[] = {'f', (char)('0' + i % 4), '\0'};
        tare_family *family = labelled(kinds[i % 4], name, "v");
        uint64_t id = tare_family_lookup(family, &(tare_text){"a", 1}, 1);
        tare_cell cell = tare_cell_take(id);
        assert_false(tare_cell_free(cell));
        assert_true(tare_family_remove(family, TARE_LABELS("a")));
        assert_null(tare_cell_take(id).words);
        assert_int_equal(cell.words[0], id);
        tare_cell_record(cell, 1000);
        assert_true(tare_cell_free(cell));
        bytes = i == 8 ? segment_bytes() : bytes;
    }
    assert_int_equal(segment_bytes(), bytes);
}

TEST(the_threads_table_leads_to_its_cell_as_it_grows)
{
    const uintptr_t *const *place = tare_cell_table();
    tare_family *family = labelled(TARE_KIND_COUNTER, "tabled_total", "id");
    for (int i = 0; i < 2000; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        tare_counter counter = tare_counter_with(family, TARE_LABELS(id));
        tare_counter_add(counter, 1);
        assert_true((uint32_t)counter.id < (*place)[0]);
        uint64_t *cell = WORDS((*place)[1 + (uint32_t)counter.id]);
        assert_int_equal(cell[0], counter.id);
        cell[2] += 2;
        assert_int_equal(tare_counter_get(counter), 3);
    }
}

TEST(a_lookup_by_length_finds_what_one_by_string_does_and_replaces_a_nul)
{
    tare_family *family = labelled(TARE_KIND_COUNTER, "texts_total", "v");
    const char *letters = "abcdefghijklmnopqrstuvwxyz";
    for (size_t length = 0; length < 20; length++) {
        char string[32] = "";
        memcpy(string, letters, length);
        uint64_t id = tare_counter_with(family, TARE_LABELS(string)).id;
        assert_int_equal(tare_family_lookup(family, &(tare_text){letters, length}, 1), id);
        uint64_t with_nul = tare_family_lookup(family, &(tare_text){string, length + 1}, 1);
        memcpy(string + length, "\xef\xbf\xbd", 4);
        assert_int_equal(with_nul, tare_counter_with(family, TARE_LABELS(string)).id);
    }
    assert_int_equal(tare_family_count(family), 40);
    assert_int_equal(tare_family_lookup(family, &(tare_text){NULL, 0}, 1),
                     tare_counter_with(family, TARE_LABELS("")).id);
    /* Cut within a character. */
    assert_int_equal(tare_family_lookup(family, &(tare_text){"\xc3\xa9", 1}, 1),
                     tare_counter_with(family, TARE_LABELS("\xef\xbf\xbd")).id);
    static char huge[5000];
    assert_int_equal(tare_family_lookup(family, &(tare_text){huge, sizeof huge}, 1),
                     tare_counter_with(family, TARE_LABELS("__overflow__")).id);
    assert_false(tare_family_lookup(family, NULL, 1));
    assert_true(tare_family_lookup(tare_family_new(TARE_KIND_GAUGE, "bare", NULL, NULL), NULL, 0));
}

TEST(each_failure_has_its_code)
{
    assert_false(tare_counter_new("no-dashes", NULL).id);
    assert_int_equal(tare_last_error_code(), TARE_ERROR_INVALID);
    assert_true(tare_counter_new("coded", NULL).id && !tare_gauge_new("coded", NULL).id);
    assert_int_equal(tare_last_error_code(), TARE_ERROR_CONFLICT);
    assert_null(tare_family_new(TARE_KIND_GAUGE, "wide", NULL, &(tare_family_options){NULL, 17}));
    assert_int_equal(tare_last_error_code(), TARE_ERROR_LIMIT);
    assert_true(library_lock());
    assert_false(tare_counter_new("nested", NULL).id);
    library_unlock();
    assert_int_equal(tare_last_error_code(), TARE_ERROR_INTERRUPTED);
}

TEST(the_version_is_the_headers)
{
    char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", TARE_VERSION_MAJOR, TARE_VERSION_MINOR,
             TARE_VERSION_PATCH);
    assert_string_equal(tare_version(), text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_written_by_hand_reads_as_the_librarys_own_records_do),
        cmocka_unit_test(the_cells_of_a_counter_or_gauge_add_up_and_share_no_cache_line),
        cmocka_unit_test(a_cell_outlasts_its_series_and_then_gives_its_memory_back),
        cmocka_unit_test(the_threads_table_leads_to_its_cell_as_it_grows),
        cmocka_unit_test(a_lookup_by_length_finds_what_one_by_string_does_and_replaces_a_nul),
        cmocka_unit_test(each_failure_has_its_code),
        cmocka_unit_test(the_version_is_the_headers),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
