/* Parses a JSON document with json-c, then looks over the text for what json-c
   accepts but changes. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>

#include "base/utf8.h"
#include "util/bounds.h"
#include "util/json_reader.h"

struct source {
    const char *text;
    size_t length;
    const char *name;
};

static bool fail_at(const struct source *source, size_t offset, struct error *error)
{
    size_t line = 1;
    size_t line_start = 0;
    for (size_t i = 0; i < offset && i < source->length; i++) {
        if (source->text[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    return fail_within(error, "%s:%zu:%zu", source->name, line, offset - line_start + 1);
}

static size_t count_members(struct json_object *value)
{
    size_t count = 0;
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach (value, key, member) {
            (void)key;
            count += 1 + count_members(member);
        }
    } else if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0, length = json_object_array_length(value); i < length; i++)
            count += count_members(json_object_array_get_idx(value, i));
    }
    return count;
}

/* Moves `*at` from a string's opening quote to its closing one. */
static bool skip_string(const struct source *source, size_t *at, struct error *error)
{
    char quote = source->text[*at];
    for (++*at; *at < source->length && source->text[*at] != quote; ++*at) {
        if (source->text[*at] != '\\')
            continue;
        if (source->length - *at >= 6 && memcmp(source->text + *at, "\\u0000", 6) == 0) {
            error_set(error, "a string holds a NUL character");
            return fail_at(source, *at, error);
        }
        ++*at;
    }
    return true;
}

/* Moves `*at` from a number's first character to its last. */
static bool skip_number(const struct source *source, size_t *at, struct error *error)
{
    size_t start = *at;
    bool whole = true;
    for (; *at + 1 < source->length; ++*at) {
        char next = source->text[*at + 1];
        if (next == '.' || next == 'e' || next == 'E' || next == '+' || next == '-')
            whole = false;
        else if (next < '0' || next > '9')
            break;
    }
    if (!whole || *at - start < 18)
        return true;
    char *digits = copy_bytes(source->text + start, *at - start + 1);
    errno = 0;
    (void)(*digits == '-' ? (unsigned long long)strtoll(digits, NULL, 10)
                          : strtoull(digits, NULL, 10));
    bool fits = errno == 0 || fail(error, "the integer %.40s does not fit in 64 bits", digits);
    free(digits);
    return fits || fail_at(source, start, error);
}

/* Counts the members that the text has. With `keys`, a table per open object,
   it also stops at the first repeated key. */
static bool scan(const struct source *source, struct name_table *keys, size_t *members,
                 struct error *error)
{
    size_t depth = 0;
    size_t string_start = 0;
    size_t string_end = 0;
    for (size_t at = 0; at < source->length; at++) {
        char byte = source->text[at];
        if (byte == '"' || byte == '\'') {
            string_start = at + 1;
            if (!skip_string(source, &at, error))
                return false;
            string_end = at;
        } else if (byte == '-' || (byte >= '0' && byte <= '9')) {
            if (!skip_number(source, &at, error))
                return false;
        } else if (byte == ':') {
            ++*members;
            size_t length = string_end - string_start;
            size_t known = keys ? keys[depth].entries.count : 0;
            if (keys && name_table_add(&keys[depth], source->text + string_start, length) < known) {
                error_set(error, "the key \"%.*s\" is repeated", (int)length,
                          source->text + string_start);
                return fail_at(source, string_start - 1, error);
            }
        } else if (keys && byte == '{' && depth < MOST_NESTING) {
            name_table_free(&keys[++depth]);
        } else if (keys && byte == '}' && depth > 0) {
            depth--;
        }
    }
    return true;
}

static bool check_nothing_changed(const struct source *source, struct json_object *document,
                                  struct error *error)
{
    size_t members = 0;
    if (!scan(source, NULL, &members, error))
        return false;
    if (members == count_members(document))
        return true;
    struct name_table keys[MOST_NESTING + 1] = {0};
    if (scan(source, keys, &members, error))
        error_set(error, "%s: a key is repeated, under two spellings", source->name);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        name_table_free(&keys[i]);
    return false;
}

/* json-c checks few of its allocations: without memory it crashes, or cuts a string short. So
   this first asks for the most that the document can take, by the sizes in json-c 0.16. */
static void check_memory_suffices(const struct source *source)
{
    enum { PER_OBJECT = 800, PER_ARRAY = 400, PER_KEY = 220, PER_VALUE = 120, PER_BYTE = 4 };
    size_t bytes = PER_OBJECT;
    size_t at = 0;
    size_t depth = 0;
    bool in_string = false;
    for (; at < source->length && depth <= MOST_NESTING; at++) {
        char byte = source->text[at];
        if (byte == '"') {
            in_string = !in_string;
        } else if (in_string) {
            at += byte == '\\';
        } else if (byte == ',' || byte == ':') {
            bytes += byte == ',' ? PER_VALUE : PER_KEY;
        } else if (byte == '{' || byte == '[') {
            bytes += byte == '{' ? PER_VALUE + PER_OBJECT : PER_VALUE + PER_ARRAY;
            depth++;
        } else if ((byte == '}' || byte == ']') && --depth == 0) {
            break;
        }
    }
    void *volatile room = must_have(malloc(bytes + PER_BYTE * at));
    free(room);
}

static struct json_object *parse_valid_utf8(const char *text, size_t length, const char *name,
                                            struct error *error)
{
    struct source source = {text, length < INT_MAX ? length : INT_MAX, name};
    check_memory_suffices(&source);
    struct json_tokener *tokener = must_have(json_tokener_new_ex(MOST_NESTING));
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    struct json_object *document = json_tokener_parse_ex(tokener, text, (int)source.length);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    if (document && end >= length) {
        if (check_nothing_changed(&source, document, error))
            return document;
        json_object_put(document);
        return NULL;
    }
    if (status == json_tokener_error_depth)
        error_set(error, "nested deeper than the limit of %d", MOST_NESTING);
    else if (status == json_tokener_continue)
        error_set(error, "the JSON ends early; is the file cut short?");
    else
        error_set(error, "not JSON: %s",
                  status == json_tokener_success ? "expected one object or array"
                                                 : json_tokener_error_desc(status));
    json_object_put(document);
    (void)fail_at(&source, end, error);
    return NULL;
}

struct json_object *json_parse(const char *text, size_t length, const char *name,
                               struct error *error)
{
    if (!length || utf8_is_valid(text, length))
        return parse_valid_utf8(text, length, name, error);
    /* Mended now rather than when it is written, so that every check sees what will be kept. */
    struct buffer mended = {0};
    buffer_append_valid_utf8(&mended, text, length);
    if (mended.failed)
        out_of_memory();
    struct json_object *document = parse_valid_utf8(mended.data, mended.length, name, error);
    buffer_free(&mended);
    return document;
}

/* Moves `*at` to the first comma or closing bracket outside the value that starts there. */
static bool skip_value(const struct source *source, size_t *at)
{
    struct error ignored;
    for (size_t depth = 0; *at < source->length; ++*at) {
        char byte = source->text[*at];
        bool closes = byte == '}' || byte == ']';
        if (!depth && (closes || byte == ','))
            return true;
        if ((byte == '"' || byte == '\'') && !skip_string(source, at, &ignored))
            return false;
        depth = depth + (byte == '{' || byte == '[') - closes;
    }
    return false;
}

/* Moves `*at` past white space, and then past `word` if that comes next. */
static bool take_word(const struct source *source, size_t *at, const char *word)
{
    while (*at < source->length && source->text[*at] && strchr(" \t\r\n", source->text[*at]))
        ++*at;
    size_t length = strlen(word);
    bool found = source->length - *at >= length && memcmp(source->text + *at, word, length) == 0;
    *at += found ? length : 0;
    return found;
}

bool json_split_array(const char *text, size_t length, const char *key, struct buffer *others,
                      struct json_spans *items)
{
    struct source source = {text, length, ""};
    char *quoted = format_text("\"%s\"", key);
    size_t at = 0;
    bool ok = take_word(&source, &at, "{");
    while (ok && !take_word(&source, &at, quoted))
        ok = skip_value(&source, &at) && take_word(&source, &at, ",");
    free(quoted);
    if (!ok || !take_word(&source, &at, ":") || !take_word(&source, &at, "["))
        return false;
    size_t first = at;
    do {
        size_t start = at;
        if (!skip_value(&source, &at))
            return false;
        *vector_push(items) = (struct json_span){text + start, at - start};
    } while (take_word(&source, &at, ","));
    buffer_append(others, text, first);
    buffer_append(others, text + at, length - at);
    return true;
}
