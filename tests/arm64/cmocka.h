/* The part of cmocka's interface that libtare's tests use, for cross builds: Debian has the
   real one for arm64 only through multiarch. A failure ends the test, as it does there. */
#ifndef TARE_TESTS_ARM64_CMOCKA_H
#define TARE_TESTS_ARM64_CMOCKA_H

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

enum { TEST_PASSED, TEST_FAILED, TEST_SKIPPED };
static jmp_buf test_exit;

#define print_message(...) printf(__VA_ARGS__)
#define print_error(...) printf(__VA_ARGS__)
#define skip() longjmp(test_exit, TEST_SKIPPED)
#define _fail(file, line) (printf("%s:%d: failed\n", file, line), longjmp(test_exit, TEST_FAILED))

#define assert_true(condition) ((condition) ? (void)0 : _fail(__FILE__, __LINE__))
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_true((pointer) == NULL)
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_string_not_equal(a, b) assert_true(strcmp(a, b) != 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)
#define assert_in_range(value, least, most)                                                        \
    assert_true((uintmax_t)(value) - (uintmax_t)(least) <= (uintmax_t)(most) - (uintmax_t)(least))

#define cmocka_unit_test(function)                                                                 \
    {                                                                                              \
#function, function                                                                        \
    }
#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    run_group(tests, sizeof(tests) / sizeof((tests)[0]), set_up, tear_down)

static inline int run_one(const struct CMUnitTest *test, void **state)
{
    switch (setjmp(test_exit)) {
    case 0:
        test->run(state);
        return TEST_PASSED;
    case TEST_SKIPPED:
        return TEST_SKIPPED;
    default:
        return TEST_FAILED;
    }
}

static inline int run_group(const struct CMUnitTest *tests, size_t count, int (*set_up)(void **),
                            int (*tear_down)(void **))
{
    static const char *const outcomes[] = {"ok", "FAILED", "skipped"};
    void *state = NULL;
    if (set_up && set_up(&state) != 0)
        return 1;
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        int outcome = run_one(&tests[i], &state);
        printf("  %-7s %s\n", outcomes[outcome], tests[i].name);
        fflush(stdout);
        failures += outcome == TEST_FAILED;
    }
    return failures + (tear_down && tear_down(&state) != 0);
}

#endif
