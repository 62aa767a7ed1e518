/* Recording allocates nothing and takes no lock, shown with a counting allocator. */
#include "instruments/library.h"
#include "lib/library_test.h"

static __thread size_t allocations;

#if !SANITIZED && ON_GLIBC
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    allocations++;
    return __libc_realloc(block, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

static tare_family *families[TARE_KIND_IN_FLIGHT + 1];

static void make_families(void)
{
    for (tare_kind kind = TARE_KIND_COUNTER; kind <= TARE_KIND_IN_FLIGHT; kind++) {
        char name[] = {'k', (char)('0' + kind), '\0'};
        tare_family_options options = {TARE_LABELS("v"), .max_series = 2};
        if (kind >= TARE_KIND_TIMER) {
            options.bounds = tare_bounds_ages().values;
            options.bound_count = 3;
        }
        families[kind] = tare_family_new(kind, name, NULL, &options);
    }
}

/* The second value needs repair, and the third is past the cap. */
static void record_everything(void)
{
    const char *const values[] = {"plain", "broken\xff", "one too many"};
    for (const char *const *value = values; value < values + 3; value++) {
        tare_counter_add(tare_counter_with(families[TARE_KIND_COUNTER], value, 1), 1);
        tare_double_counter_add(
            tare_double_counter_with(families[TARE_KIND_DOUBLE_COUNTER], value, 1), 1);
        tare_gauge_add(tare_gauge_with(families[TARE_KIND_GAUGE], value, 1), 1);
        tare_unsigned_gauge_sub(
            tare_unsigned_gauge_with(families[TARE_KIND_UNSIGNED_GAUGE], value, 1), 1);
        tare_double_gauge_set(tare_double_gauge_with(families[TARE_KIND_DOUBLE_GAUGE], value, 1),
                              1);
        tare_histogram_record(tare_histogram_with(families[TARE_KIND_HISTOGRAM], value, 1), 1000);
        tare_timer_record_weighted(tare_timer_with(families[TARE_KIND_TIMER], value, 1), 1000, 2);
        tare_gauge_histogram gauges =
            tare_gauge_histogram_with(families[TARE_KIND_GAUGE_HISTOGRAM], value, 1);
        tare_gauge_histogram_observe(gauges, (uint64_t[]){1, 100}, 2);
        tare_gauge_histogram_set(gauges, (uint64_t[]){1, 2, 3, 4}, 4);
        tare_gauge_histogram_zero(gauges);
        TARE_IN_FLIGHT_SCOPE(tare_in_flight_with(families[TARE_KIND_IN_FLIGHT], value, 1));
    }
}

TEST(neither_creating_nor_recording_calls_malloc)
{
    if (SANITIZED || !ON_GLIBC)
        skip_because("the counting allocator needs glibc's own beneath it");
    size_t before = allocations;
    make_families();
    for (int i = 0; i < 1000; i++) {
        TARE_TIME_SCOPE(tare_timer_new("scope_seconds", NULL));
        record_everything();
    }
    assert_int_equal(allocations, before);

    /* The count does see the library's allocations where it makes some. */
    assert_int_equal(own("k1{v=\"plain\"}")->value.as_unsigned, 1000);
    assert_true(allocations > before);
}

/* The library's own memory is all handed out under its lock, so this covers that too. */
TEST(after_a_first_use_recording_takes_no_lock)
{
    make_families();
    record_everything();
    uint64_t before = own("k1{v=\"plain\"}")->value.as_unsigned;
    uint64_t bytes = segment_bytes();
    library_fail("untouched");

    /* A call that wanted the lock now would fail, and mark the segment as having lost data. */
    assert_true(library_lock());
    for (int i = 0; i < 1000; i++)
        record_everything();
    library_unlock();

    struct snapshot_process process = {0};
    assert_true(own_process_read(&process));
    assert_null(process.incomplete);
    process_free(&process);
    assert_string_equal(tare_last_error(), "untouched");
    assert_int_equal(segment_bytes(), bytes);
    assert_int_equal(own("k1{v=\"plain\"}")->value.as_unsigned, before + 1000);
}

TEST(a_first_use_that_interrupts_the_library_is_dropped_and_reported)
{
    tare_counter counter = tare_counter_new("interrupting_total", NULL);
    assert_true(library_lock());
    tare_counter_add(counter, 1);
    assert_false(tare_counter_new("made_in_handler_total", NULL).id);
    library_unlock();
    assert_contains(tare_last_error(), "signal handler");
    assert_contains(own_text(TARE_FORMAT_JSON), "\"incomplete\": \"some observations were dropped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neither_creating_nor_recording_calls_malloc),
        cmocka_unit_test(after_a_first_use_recording_takes_no_lock),
        cmocka_unit_test(a_first_use_that_interrupts_the_library_is_dropped_and_reported),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
