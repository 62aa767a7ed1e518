/* The program's one error convention: a function that can fail returns false
   (or NULL) and leaves a message, which travels up and is printed once. */
#pragma once

#include <stdbool.h>

enum exit_code {
    EXIT_PASS = 0,
    EXIT_FAIL = 1,
    EXIT_ERROR = 2,
    EXIT_INCONCLUSIVE = 3,
};

/* What failed, where, and what to do; lower case, with no final stop. */
struct error {
    char message[4096];
};

/* These give false, so that `return fail(error, ...)` reads well. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), failure())
/* Adds ": " and the text of errno. */
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), failure())
/* Puts a place, and ": ", before the message that is there. */
#define fail_within(error, ...) (error_prefix(error, __VA_ARGS__), failure())

static inline bool failure(void)
{
    return false;
}

void error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void error_set_errno(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void error_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Print to standard error after "tare: ", with control characters spelled out. */
void error_print(const struct error *error);
void print_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
