/* A few words, formatted with no allocation. */
#pragma once

/* Returned by value, like struct short_text. */
struct phrase {
    char text[96];
};

struct phrase phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));
