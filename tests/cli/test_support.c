/* Numbers as people type and read them, text from hostile sources, and strict JSON. */
#include <locale.h>

#include "base/number.h"
#include "base/table.h"
#include "base/utf8.h"
#include "support/unit.h"
#include "util/file.h"
#include "util/json_reader.h"
#include "util/timestamp.h"
#include "util/units.h"

static struct error error;

TEST(amounts_are_read_as_typed)
{
    static const struct {
        const char *text;
        double value;
        enum unit unit;
    } cases[] = {
        {"512 MB", 512e6, UNIT_BYTES}, {"512MiB", 536870912, UNIT_BYTES},
        {"1m30s", 90, UNIT_SECONDS},   {"1h 30m", 5400, UNIT_SECONDS},
        {"20ms", 0.02, UNIT_SECONDS},  {"990 µs", 990e-6, UNIT_SECONDS},
        {"1e3", 1000, UNIT_COUNT},     {"100/s", 100, UNIT_PER_SECOND},
        {"1.5 kb", 1500, UNIT_BYTES},  {"2MB/s", 2e6, UNIT_BYTES_PER_SECOND},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct amount amount;
        assert_true(parse_amount(cases[i].text, &amount, &error));
        assert_near(amount.value, cases[i].value, 0);
        assert_int_equal(amount.unit, cases[i].unit);
    }
}

TEST(unclear_amounts_are_refused)
{
    static const char *const cases[] = {"",    "5 parsecs", "512M", "1m30", "-1s",   "1,5s",
                                        "nan", "0x10",      "inf",  "1s/s", "1e999", "1m3B"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct amount amount;
        assert_false(parse_amount(cases[i], &amount, &error));
        assert_contains(error.message, cases[i]);
    }
}

TEST(a_percentage_needs_its_sign)
{
    double fraction;
    assert_true(parse_percent("5 %", &fraction, &error));
    assert_near(fraction, 0.05, 0);
    assert_true(parse_percent("0", &fraction, &error));
    assert_false(parse_percent("5", &fraction, &error));
    assert_contains(error.message, "ambiguous");
}

TEST(quantities_round_into_the_next_unit)
{
    assert_string_equal(format_quantity(0.99996e-3, UNIT_SECONDS).text, "1.00 ms");
    assert_string_equal(format_quantity(0.01234, UNIT_SECONDS).text, "12.3 ms");
    assert_string_equal(format_quantity(1572864, UNIT_BYTES).text, "1.50 MiB");
    assert_string_equal(format_quantity(12345, UNIT_COUNT).text, "12345");
    assert_string_equal(format_quantity(999999, UNIT_PER_SECOND).text, "1.00M/s");
    assert_string_equal(format_quantity(NAN, UNIT_BYTES).text, "-");
    assert_string_equal(format_change(-0.3148).text, "-31.5%");
}

TEST(doubles_read_back_as_they_were)
{
    struct buffer text = {0};
    for (uint64_t i = 0; i < 20000; i++) {
        uint64_t bits = hash_bytes(&i, sizeof i, 0);
        double value;
        memcpy(&value, &bits, sizeof value);
        buffer_truncate(&text, 0);
        buffer_append_double(&text, value);
        assert_true(isnan(value) || strtod(text.data, NULL) == value);
    }
    buffer_free(&text);
}

TEST(a_table_shows_control_characters_as_text)
{
    struct table table = {.alignment = "llr"};
    table_add_all(&table, "", "a\x1b[2J\xff", "1", "", "é", "100");
    struct buffer out = {0};
    table_finish(&table, &out);
    assert_string_equal(out.data, "a\\x1b[2J\\xff    1\né             100\n");
    buffer_free(&out);
}

TEST(only_the_star_is_special_in_a_wildcard)
{
    assert_true(wildcard_matches("stage.*.wall*", "stage.a/b.wall_seconds"));
    assert_true(wildcard_matches("rows{t=\"[a]?\"}*", "rows{t=\"[a]?\"}"));
    assert_false(wildcard_matches("*.p99", "commit.p999"));
}

TEST(json_that_would_be_misread_is_refused_with_its_place)
{
    static const char *const cases[][2] = {
        {"{\"a\": {\"a\": 1},\n \"a\": 2}", "f:2:2: the key \"a\" is repeated"},
        {"[18446744073709551616]", "f:1:2: the integer 18446744073709551616 does not fit"},
        {"{} {}", "f:1:4: not JSON"},
        {"{\"a\": [1,", "ends early"},
        {"[1,\n -9223372036854775809]", "f:2:2: the integer"},
        {"{\"a\": 1, \"\\u0061\": 2}", "two spellings"},
        {"[1,]", "f:1:4: not JSON"},
        {"[1 /* 2 */]", "f:1:4: not JSON"},
        {"[\"a\\u0000b\"]", "NUL"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(json_parse(cases[i][0], strlen(cases[i][0]), "f", &error));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(json_keeps_accents_and_the_ends_of_its_numbers)
{
    const char *text = "{\"café\": \"\\\\u0000 日本\", \"most\": 18446744073709551615,"
                       " \"odd\": [NaN, -Infinity, 100000000000000000000.5]}";
    struct json_object *document = json_parse(text, strlen(text), "f", &error);
    assert_string_equal(json_object_get_string(json_member(document, "café")), "\\u0000 日本");
    assert_true(json_object_get_uint64(json_member(document, "most")) == UINT64_MAX);
    assert_string_equal(
        json_object_to_json_string_ext(json_member(document, "odd"), JSON_C_TO_STRING_PLAIN),
        "[NaN,-Infinity,100000000000000000000.5]");
    json_object_put(document);
}

TEST(utf16_and_crlf_become_plain_text)
{
    struct buffer text = {0};
    buffer_append(&text, "\xff\xfe\xb5\0\r\0\n\0s\0", 10);
    assert_true(text_decode(&text, &error));
    assert_string_equal(text.data, "µ\ns");
    buffer_free(&text);
}

TEST(utf16_that_is_cut_short_is_refused)
{
    struct buffer text = {0};
    buffer_append(&text, "\xfe\xff\0n\0", 5);
    assert_false(text_decode(&text, &error));
    assert_contains(error.message, "broken UTF-16BE");
    buffer_free(&text);
}

TEST(dates_are_read_in_their_usual_spellings)
{
    static const char *const same[] = {"2024-01-13T15:04:05Z",
                                       "2024/1/13 17:04:05.25 +02:00",
                                       "13.01.24 15:04:05",
                                       "13-Jan-2024 3:04:05 PM",
                                       "Saturday, January 13, 2024, 15:04:05 GMT",
                                       "20240113T150405z",
                                       "Sat Jan 13 10:04:05 2024 -0500",
                                       "13/1/2024 15:04:05",
                                       "1705158245000"};
    struct date date;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_true(date_parse(same[i], &date));
        assert_int_equal(date.when[DAY_FIRST], 1705158245);
        assert_false(date_is_ambiguous(&date));
    }
    assert_true(date_parse("01/02/2024", &date) && date_is_ambiguous(&date));
    assert_false(date_parse("2023-02-29", &date));
    assert_false(date_parse("24-01-02", &date));
    assert_false(date_parse("2024-01-13 15:04 CET", &date));
    assert_false(timestamp_parse("2024-01-13T15:04:05", date.when, &error));
}

TEST(width_is_counted_in_columns_and_leaves_the_locale_alone)
{
    assert_int_equal(utf8_width("µs 日本"), 7);
    assert_int_equal(utf8_width("e\u0301\u200b\u2705"), 3);
    assert_true(uselocale(NULL) == LC_GLOBAL_LOCALE);
    assert_int_equal(MB_CUR_MAX, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts_are_read_as_typed),
        cmocka_unit_test(unclear_amounts_are_refused),
        cmocka_unit_test(a_percentage_needs_its_sign),
        cmocka_unit_test(quantities_round_into_the_next_unit),
        cmocka_unit_test(doubles_read_back_as_they_were),
        cmocka_unit_test(a_table_shows_control_characters_as_text),
        cmocka_unit_test(only_the_star_is_special_in_a_wildcard),
        cmocka_unit_test(json_that_would_be_misread_is_refused_with_its_place),
        cmocka_unit_test(json_keeps_accents_and_the_ends_of_its_numbers),
        cmocka_unit_test(utf16_and_crlf_become_plain_text),
        cmocka_unit_test(utf16_that_is_cut_short_is_refused),
        cmocka_unit_test(dates_are_read_in_their_usual_spellings),
        cmocka_unit_test(width_is_counted_in_columns_and_leaves_the_locale_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
