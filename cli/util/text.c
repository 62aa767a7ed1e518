/* Small operations on strings, and the two lists that own them. */
#include "util/text.h"

#include <ctype.h>
#include <stdio.h>

bool text_equals(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]);)
        text[--end] = '\0';
    return text;
}

/* fnmatch would give meaning to the brackets and backslashes in series names. Taking each
   piece between two stars at its first place never needs undoing, so the time is linear. */
bool wildcard_matches(const char *pattern, const char *text)
{
    for (; *pattern != '*'; pattern++, text++)
        if (*pattern != *text || !*pattern)
            return *pattern == *text;
    const char *end = text + strlen(text);
    pattern++;
    for (const char *star; (star = strchr(pattern, '*')); pattern = star + 1) {
        text = memmem(text, (size_t)(end - text), pattern, (size_t)(star - pattern));
        if (!text)
            return false;
        text += star - pattern;
    }
    return text_ends_with(text, pattern);
}

size_t text_find(const char *const *list, const char *text)
{
    for (size_t i = 0; list[i]; i++)
        if (text_equals(list[i], text))
            return i;
    return NAME_NOT_FOUND;
}

bool text_choose(const char *text, const char *const *choices, unsigned *index, struct error *error)
{
    size_t found = text_find(choices, text);
    if (found != NAME_NOT_FOUND) {
        *index = (unsigned)found;
        return true;
    }
    SCOPED(buffer) list = {0};
    for (size_t i = 0; choices[i]; i++)
        buffer_printf(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    return fail(error, "expected %s, not \"%s\"", buffer_text(&list), text);
}

struct phrase phrase(const char *format, ...)
{
    struct phrase result;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

enum { LONGEST_SUGGESTION = 200 };

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    size_t row[LONGEST_SUGGESTION + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            size_t gap = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < gap ? replace : gap;
        }
    }
    return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *known)
{
    size_t typed_length = strlen(suggestion->typed);
    if (typed_length > LONGEST_SUGGESTION || strlen(known) > LONGEST_SUGGESTION)
        return;
    size_t distance = edit_distance(suggestion->typed, known);
    bool close =
        distance <= 1 + typed_length / 4 || (typed_length >= 3 && strstr(known, suggestion->typed));
    if (close && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}

struct hint suggestion_hint(const struct suggestion *suggestion)
{
    struct hint hint = {""};
    if (suggestion->nearest)
        (void)snprintf(hint.text, sizeof hint.text, "; did you mean \"%s\"?", suggestion->nearest);
    return hint;
}

void text_list_add(struct text_list *list, const char *text)
{
    *vector_push(list) = copy_text(text);
}

bool text_list_has(const struct text_list *list, const char *text)
{
    VECTOR_EACH (item, list)
        if (text_equals(*item, text))
            return true;
    return false;
}

void text_list_free(struct text_list *list)
{
    VECTOR_EACH (item, list)
        free(*item);
    vector_free(list);
}

static struct text_pair *find_pair(const struct text_pairs *pairs, const char *key)
{
    size_t at = pairs->index ? name_table_find(pairs->index, key, strlen(key)) : NAME_NOT_FOUND;
    if (at != NAME_NOT_FOUND)
        return &pairs->items[at];
    for (at = pairs->index ? pairs->index->entries.count : 0; at < pairs->count; at++)
        if (text_equals(pairs->items[at].key, key))
            return &pairs->items[at];
    return NULL;
}

static void index_pairs(struct text_pairs *pairs)
{
    enum { FEW_PAIRS = 32 };
    if (pairs->count <= FEW_PAIRS)
        return;
    if (!pairs->index)
        pairs->index = allocate(1, sizeof *pairs->index);
    for (size_t at = pairs->index->entries.count; at < pairs->count; at++)
        name_table_intern(pairs->index, pairs->items[at].key);
}

void text_pairs_set(struct text_pairs *pairs, const char *key, const char *value)
{
    index_pairs(pairs);
    struct text_pair *pair = find_pair(pairs, key);
    if (!pair) {
        pair = vector_push(pairs);
        pair->key = copy_text(key);
    }
    replace_text(&pair->value, value);
}

const char *text_pairs_get(const struct text_pairs *pairs, const char *key)
{
    const struct text_pair *pair = find_pair(pairs, key);
    return pair ? pair->value : NULL;
}

void text_pairs_set_all(struct text_pairs *pairs, const struct text_pairs *from)
{
    VECTOR_EACH (pair, from)
        text_pairs_set(pairs, pair->key, pair->value);
}

void text_pairs_free(struct text_pairs *pairs)
{
    VECTOR_EACH (pair, pairs) {
        free(pair->key);
        free(pair->value);
    }
    vector_free(pairs);
    if (pairs->index)
        name_table_free(pairs->index);
    free(pairs->index);
    pairs->index = NULL;
}
