/* A few words, formatted with no allocation. */
#ifndef TARE_UTIL_PHRASE_H
#define TARE_UTIL_PHRASE_H

/* Returned by value, like struct short_text. */
struct phrase {
    char text[96];
};

struct phrase phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
