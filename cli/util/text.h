/* Small operations on strings, and the two lists that own them. */
#pragma once

#include "util/error.h"
#include "util/memory.h"

/* NULL equals only NULL. */
bool text_equals(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Cuts white space from both ends, in place, and gives the new start. */
char *text_trim(char *text);

/* `*` stands for any run of bytes; every other character for itself. */
bool wildcard_matches(const char *pattern, const char *text);

/* The index of `text` in a NULL-ended list, or NAME_NOT_FOUND. */
size_t text_find(const char *const *list, const char *text);
#define IS_ONE_OF(text, ...)                                                                       \
    (text_find((const char *const[]){__VA_ARGS__, NULL}, text) != NAME_NOT_FOUND)

/* The same for what a user chose, with an error that lists the choices. */
bool text_choose(const char *text, const char *const *choices, unsigned *index,
                 struct error *error);

/* "" for one, else "s". */
static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* A few words, formatted with no allocation. */
struct phrase {
    char text[96];
};
struct phrase phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Finds the known name nearest to a mistyped one: set `typed`, offer each name,
   then read `nearest`, which stays NULL when none is close. */
struct suggestion {
    const char *typed;
    const char *nearest;
    size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *known);

/* `; did you mean "NAME"?`, or "", to end a message with. */
struct hint {
    char text[256];
};
struct hint suggestion_hint(const struct suggestion *suggestion);

struct text_list VECTOR_OF(char *);
void text_list_add(struct text_list *list, const char *text);
bool text_list_has(const struct text_list *list, const char *text);
void text_list_free(struct text_list *list);

/* Keys with their values, in the order that they were first set. */
struct text_pair {
    char *key;
    char *value;
};
/* A vector, onto which a pair whose key is known to be new may be pushed. */
struct text_pairs {
    struct text_pair *items;
    size_t count;
    size_t capacity;
    struct name_table *index; /* of the first keys, once there are many */
};
void text_pairs_set(struct text_pairs *pairs, const char *key, const char *value);
const char *text_pairs_get(const struct text_pairs *pairs, const char *key);
void text_pairs_set_all(struct text_pairs *pairs, const struct text_pairs *from);
void text_pairs_free(struct text_pairs *pairs);
