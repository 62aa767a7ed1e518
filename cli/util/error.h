/* The program's one error convention: a function that can fail returns false
   (or NULL) and leaves a message, which travels up and is printed once. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <string.h>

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

#define error_set(error, ...) error_compose(error, NULL, __VA_ARGS__)
#define error_set_errno(error, ...) error_compose(error, strerror(errno), __VA_ARGS__)
#define error_prefix(error, ...) error_compose(error, (error)->message, __VA_ARGS__)
struct error *error_compose(struct error *error, const char *cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Print to standard error after "tare: ", with control characters spelled out. */
void error_print(const struct error *error);
#define print_warning(...) error_print(error_set(&(struct error){""}, "warning: " __VA_ARGS__))
