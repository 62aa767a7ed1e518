/* Regular expressions over bytes, through PCRE2. Any thread may use one. */
#pragma once

#include "util/error.h"
#include "util/memory.h"

/* A part of a NUL-ended text. */
struct span {
    const char *start;
    size_t length;
};
#define SPAN_OF(text) ((struct span){text, strlen(text)})

struct pattern {
    const char *source;
    _Atomic(void *) code;
};

/* A constant pattern, compiled at its first use. ^ and $ match at each line. Inputs are
   large, so repeat possessively, as in \d++, to keep the time linear. */
#define PATTERN(source)                                                                            \
    __extension__({                                                                                \
        static struct pattern once = {source, NULL};                                               \
        &once;                                                                                     \
    })

/* The whole match, then its groups. One that took no part is empty. */
struct match {
    struct span groups[8];
};

/* Finds the first match. `match` may be NULL. */
bool pattern_find(struct pattern *pattern, struct span text, struct match *match);

/* Finds the first match from `*offset` on, where \G matches, and moves that past it. */
bool pattern_next(struct pattern *pattern, struct span text, size_t *offset, struct match *match);

/* For a pattern that a user wrote, which may be faulty or take too long. It must have a group.
   Leaves the `start` of the match's first group NULL if nothing matches. */
bool pattern_find_last(const char *source, struct span text, struct match *match,
                       struct error *error);

/* Replaces every match, in PCRE2's extended syntax, and gives whether there was one. The text
   may grow by no more than the replacement's length. */
bool pattern_replace(struct pattern *pattern, struct buffer *text, const char *replacement);
