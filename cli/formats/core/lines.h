/* Walks a text by lines and words, without copying it. */
#pragma once

#include "util/pattern.h"

/* The arguments for "%.*s", cut to a length that suits a message. */
#define SPAN_SHOWN(span) (int)((span).length < 200 ? (span).length : 200), (span).start

/* Set `next` to the text, and leave `number` zero. */
struct lines {
    const char *next;
    size_t number; /* of the last line given, from 1 */
};

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline struct span span_between(const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (end > start && is_blank(end[-1]))
        end--;
    return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span span)
{
    return span.start + span.length;
}

/* Gives the next line without the space around it. */
static inline bool lines_next(struct lines *lines, struct span *line)
{
    if (!*lines->next)
        return false;
    const char *end = strchrnul(lines->next, '\n');
    *line = span_between(lines->next, end);
    lines->next = *end ? end + 1 : end;
    lines->number++;
    return true;
}

/* Takes the first word off `rest`; it is empty at the end. */
static inline struct span span_take_word(struct span *rest)
{
    struct span word = {rest->start, 0};
    while (word.length < rest->length && !is_blank(word.start[word.length]))
        word.length++;
    *rest = span_between(span_end(word), span_end(*rest));
    return word;
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    return span.length >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

static inline bool span_equals(struct span span, const char *text)
{
    return span.length == strlen(text) && span_starts_with(span, text);
}

static inline bool span_has(struct span span, const char *text)
{
    return memmem(span.start, span.length, text, strlen(text)) != NULL;
}

/* Splits at the first `mark`, into what lies before and after it. */
static inline bool span_split(struct span span, const char *mark, struct span *before,
                              struct span *after)
{
    const char *at = memmem(span.start, span.length, mark, strlen(mark));
    if (!at)
        return false;
    *before = span_between(span.start, at);
    *after = span_between(at + strlen(mark), span_end(span));
    return true;
}

static inline bool is_word(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (strcasecmp(text, *words) == 0)
            return true;
    return false;
}
/* Whether the text is one of the words, in any letter case. */
#define IS_WORD(text, ...) is_word(text, (const char *const[]){__VA_ARGS__, NULL})
