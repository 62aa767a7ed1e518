/* Undoes what a terminal or a CI service adds to a program's output. */
#include "formats/core/log_text.h"

#include <ctype.h>

#include "formats/core/format.h"
#include "util/file.h"

/* What follows the ECMA-48 sequence that starts with the escape at `at`. */
static const char *skip_escape(const char *at)
{
    at++;
    if (*at == ']' || *at == '_') {
        at += strcspn(at, "\a\x1b\n");
        return *at == '\a' ? at + 1 : at;
    }
    char first_final = *at == '[' ? '@' : '0';
    if (*at == '[')
        at++;
    while (*at >= ' ' && *at < first_final)
        at++;
    return *at >= first_final && *at <= '~' ? at + 1 : at;
}

static void remove_escapes(struct buffer *text)
{
    char *to = memchr(text->data, '\x1b', text->length);
    if (!to)
        return;
    for (const char *from = to; from < text->data + text->length;) {
        if (*from == '\x1b')
            from = skip_escape(from);
        else
            *to++ = *from++;
    }
    buffer_truncate(text, (size_t)(to - text->data));
}

/* What follows `shape` at `at`, or NULL. In a shape 9 is a digit, T before one may be a space,
   and a point is an optional fraction with an optional zone. */
static const char *skip_shape(const char *at, const char *shape)
{
    for (; *shape; shape++) {
        if (*shape == '.')
            at += strspn(at, "0123456789.Z+-:");
        else if (*shape == '9' ? isdigit((unsigned char)*at)
                               : *at == *shape || (*shape == 'T' && shape[1] == '9' && *at == ' '))
            at++;
        else
            return NULL;
    }
    return at;
}

/* Whether a time is a table's first field, which goes on with a zone or ends in padding. */
static bool is_field(const char *rest)
{
    static const char *const shapes[] = {" +99", " -99", " UTC", " GMT", " AM",
                                         " PM",  " Z,",  " ,",   " ;",   " |"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (skip_shape(rest, shapes[i]))
            return true;
    return false;
}

/* `gh run view --log` puts the job and the step, each with a tab, before the time. */
static const char *skip_job_and_step(const char *line)
{
    const char *at = line;
    for (size_t i = 0; i < 2; i++) {
        at += strcspn(at, "\t\n");
        if (*at++ != '\t')
            return line;
    }
    at += strncmp(at, "\ufeff", strlen("\ufeff")) == 0 ? strlen("\ufeff") : 0;
    return skip_shape(at, "9999-99-99T99:99:99.") ? at : line;
}

/* The length of the timestamp that starts a line, with the space after it; else 0. */
static size_t timestamp_length(const char *line)
{
    static const char *const shapes[] = {
        "9999-99-99T99:99:99. 99O", /* GitLab, which numbers the stream */
        "9999-99-99T99:99:99. 99E",
        "9999-99-99T99:99:99.",
        "[9999-99-99T99:99:99.]",
        "9999/99/99 99:99:99.",
        "99:99:99.",
        "[99:99:99.]",
    };
    const char *start = skip_job_and_step(line);
    if (*start != '[' && !isdigit((unsigned char)*start))
        return 0;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const char *rest = skip_shape(start, shapes[i]);
        if (rest && *rest == ' ' && !is_field(rest))
            return (size_t)(rest - line) + 1;
        if (rest && start == line && (*rest == '\n' || !*rest))
            return (size_t)(rest - line);
    }
    return 0;
}

static void remove_timestamps(struct buffer *text)
{
    char *to = text->data;
    const char *end = text->data + text->length;
    for (const char *line = text->data; line < end;) {
        line += timestamp_length(line);
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        size_t length = (size_t)((line_end ? line_end + 1 : end) - line);
        if (to != line)
            memmove(to, line, length);
        to += length;
        line += length;
    }
    buffer_truncate(text, (size_t)(to - text->data));
}

static void mend_spaces(struct buffer *text)
{
    char *to = strstr(buffer_text(text), "\u00a0");
    if (!to)
        return;
    for (const char *from = to; *from; from++) {
        bool is_no_break = strncmp(from, "\u00a0", strlen("\u00a0")) == 0;
        *to++ = (char)(is_no_break ? ' ' : *from);
        from += is_no_break;
    }
    buffer_truncate(text, (size_t)(to - text->data));
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t\n");
}

bool log_text_starts_as_json(const char *text)
{
    text = skip_blanks(text);
    return *text == '{' || (*text == '[' && strchr("{[]\"", *skip_blanks(text + 1)));
}

bool log_text_prepare(struct buffer *text, struct error *error)
{
    if (text->failed)
        out_of_memory();
    if (!text_decode(text, error))
        return false;
    if (strlen(buffer_text(text)) < text->length)
        return fail(error,
                    "it holds NUL bytes, so it is no text, or is UTF-16 with no byte-order mark");
    /* In a table that tare wrote, such things belong to the names. */
    if (!text->length || text_starts_with(text->data, CSV_OWN_COLUMNS))
        return true;
    remove_escapes(text);
    remove_timestamps(text);
    if (!log_text_starts_as_json(text->data))
        mend_spaces(text);
    return true;
}

static bool opens_json(const char *at)
{
    if (*at == '[')
        at = skip_blanks(at + 1);
    return *at == '{' && *skip_blanks(at + 1) == '"';
}

/* What follows the bracket that closes the one at `at`, or the text's end. */
static const char *skip_brackets(const char *at)
{
    bool in_string = false;
    for (size_t depth = 0; *at; at++) {
        if (*at == '"' || (in_string && *at == '\n'))
            in_string = !in_string;
        else if (in_string)
            at += *at == '\\' && at[1];
        else if (*at == '{' || *at == '[')
            depth++;
        else if ((*at == '}' || *at == ']') && --depth == 0)
            return at + 1;
    }
    return at;
}

bool log_text_find_json(const char *text, size_t from, size_t *start, size_t *end)
{
    for (const char *line = skip_blanks(text + from); *line;
         line = skip_blanks(strchrnul(line, '\n'))) {
        if (opens_json(line)) {
            *start = (size_t)(line - text);
            *end = (size_t)(strchrnul(skip_brackets(line), '\n') - text);
            return true;
        }
    }
    return false;
}
