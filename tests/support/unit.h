/* cmocka, with what it needs included first, and the checks that it lacks. */
#ifndef TARE_TESTS_UNIT_H
#define TARE_TESTS_UNIT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The tool's error convention has a `fail` of its own. */
#pragma push_macro("fail")
#undef fail
#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>
#ifdef __cplusplus
}
#endif
#undef fail
#pragma pop_macro("fail")
#undef fail_msg
#define fail_msg(format, ...) (print_error(format "\n", ##__VA_ARGS__), _fail(__FILE__, __LINE__))

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* CTest prints the file $TARE_TEST_SKIPS when it ends. */
static inline void note_skip(const char *test, const char *reason)
{
    const char *path = getenv("TARE_TEST_SKIPS");
    FILE *skips = path ? fopen(path, "a") : NULL;
    (void)fprintf(skips ? skips : stdout, "Skipped %s: %s\n", test, reason);
    if (skips)
        (void)fclose(skips);
}
#define skip_because(reason) (note_skip(__func__, reason), skip())

/* assert_float_equal rounds to float. */
#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double actual_ = (actual);                                                                 \
        double expected_ = (expected);                                                             \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                                           \
            fail_msg("%s is %.17g, not %.17g", #actual, actual_, expected_);                       \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" lacks \"%s\"", text, part);                                           \
    } while (0)

#endif
