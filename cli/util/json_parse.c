/* Parses JSON with json-c, in its default mode: the strict one of 0.18 refuses every string that
   is not ASCII. In no mode does json-c tell of a repeated key or survive a lack of memory, so one
   walk over the text's tokens comes first. */
#include <ctype.h>
#include <limits.h>

#include "base/utf8.h"
#include "util/bounds.h"
#include "util/json_reader.h"

/* Moves `token` on to the next string, word or mark before `end`. */
static bool next_token(struct span *token, const char *end)
{
    const char *at = token->start + token->length;
    while (at < end && (unsigned char)*at <= ' ')
        at++;
    if (at == end)
        return false;
    char first = *(token->start = at++);
    if (first == '"' || first == '\'') {
        while (at < end && *at++ != first)
            at += at[-1] == '\\' && at < end;
    } else if (first == '-' || (first >= '0' && first <= '9')) {
        while (at < end && (*at == '.' || *at == '+' || *at == '-' || isalnum((unsigned char)*at)))
            at++;
    }
    token->length = (size_t)(at - token->start);
    return true;
}

static int depth_change(struct span token)
{
    return (*token.start == '{' || *token.start == '[') -
           (*token.start == '}' || *token.start == ']');
}

/* Refuses a token that json-c would change or pass over. */
static bool check_token(struct span last, struct span token, struct error *error)
{
    const char *end = token.start + token.length;
    if (*token.start == '"' || *token.start == '\'') {
        for (const char *at = token.start; at < end - 5; at += 1 + (*at == '\\'))
            if (*at == '\\' && memcmp(at, "\\u0000", 6) == 0)
                return fail(error, "a string holds a NUL character");
    } else if (token.length > 18) {
        OWNED char *digits = copy_bytes(token.start, token.length);
        char *rest;
        errno = 0;
        (void)(*digits == '-' ? (uint64_t)strtoll(digits, &rest, 10) : strtoull(digits, &rest, 10));
        return !errno || *rest || fail(error, "the integer %.40s does not fit in 64 bits", digits);
    }
    if (*last.start == ',' && depth_change(token) < 0)
        return fail(error, "not JSON: nothing follows a comma");
    return *token.start != '/' || fail(error, "not JSON: it has a comment");
}

struct survey {
    size_t members;
    size_t tree_bytes; /* the most that json-c 0.16 takes for it */
    const char *fault; /* the first place that the error speaks of, or NULL */
};

/* With `keys`, a table for each depth, a repeated key is a fault too. */
static struct survey survey_text(const char *text, size_t length, struct name_table *keys,
                                 struct error *error)
{
    static const unsigned short cost[UCHAR_MAX + 1] = {
        ['{'] = 920, ['['] = 520, [':'] = 220, [','] = 120};
    struct survey survey = {.tree_bytes = cost['{']};
    struct span token = {text, 0};
    int depth = 0;
    for (struct span last = token; next_token(&token, text + length); last = token) {
        survey.tree_bytes += cost[(unsigned char)*token.start] + 4 * token.length;
        survey.members += *token.start == ':';
        depth += depth_change(token);
        if (!survey.fault && !check_token(last, token, error))
            survey.fault = token.start;
        if (depth <= 0 || depth > MOST_NESTING)
            break;
        if (keys && *token.start == '{')
            name_table_free(&keys[depth]);
        size_t known = keys ? keys[depth].entries.count : 0;
        if (keys && *token.start == ':' &&
            name_table_add(&keys[depth], last.start, last.length) < known) {
            error_set(error, "the key %.*s is repeated", (int)last.length, last.start);
            return (struct survey){.fault = last.start};
        }
    }
    return survey;
}

static size_t count_members(struct json_object *value)
{
    size_t count = 0;
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach (value, key, member) {
            (void)key;
            count += 1 + count_members(member);
        }
    }
    for (size_t i = 0; i < json_item_count(value); i++)
        count += count_members(json_object_array_get_idx(value, i));
    return count;
}

static const char *find_repeated_key(const char *text, size_t length, struct error *error)
{
    struct name_table keys[MOST_NESTING + 1] = {0};
    error_set(error, "a key is repeated, under two spellings");
    const char *fault = survey_text(text, length, keys, error).fault;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        name_table_free(&keys[i]);
    return fault ? fault : text;
}

static struct json_object *parse_valid_utf8(const char *text, size_t length, const char *name,
                                            bool may_repeat, struct error *error)
{
    struct survey survey = survey_text(text, length, NULL, error);
    void *volatile room = must_have(malloc(survey.tree_bytes));
    free(room);

    struct json_tokener *tokener = must_have(json_tokener_new_ex(MOST_NESTING));
    struct json_object *document =
        json_tokener_parse_ex(tokener, text, length < INT_MAX ? (int)length : INT_MAX);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    size_t parsed = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (status == json_tokener_error_depth)
        error_set(error, "nested deeper than the limit of %d", MOST_NESTING);
    else if (status == json_tokener_continue)
        error_set(error, "the JSON ends early; is the file cut short?");
    else if (!document || parsed < length)
        error_set(error, "not JSON: %s",
                  status ? json_tokener_error_desc(status) : "expected one object or array");
    if (!document || parsed < length)
        survey.fault = text + parsed;
    else if (!survey.fault && !may_repeat && survey.members != count_members(document))
        survey.fault = find_repeated_key(text, length, error);

    if (!survey.fault)
        return document;
    json_object_put(document);
    size_t line = 1;
    for (const char *at; (at = memchr(text, '\n', (size_t)(survey.fault - text))); line++)
        text = at + 1;
    error_prefix(error, "%s:%zu:%td", name, line, survey.fault - text + 1);
    return NULL;
}

/* Spells what printf writes for no number as json-c does, in as many bytes. */
static bool mend_words(struct buffer *text)
{
    bool any = false;
    const char *end = buffer_text(text) + text->length;
    for (struct span token = {buffer_text(text), 0}; next_token(&token, end);) {
        struct match word;
        if (strchr("-nNiI", *token.start) &&
            pattern_find(PATTERN("\\A-?(?i:nan|inf)\\b(?:\\(\\w*+\\))?"),
                         (struct span){token.start, (size_t)(end - token.start)}, &word)) {
            token = word.groups[0];
            memcpy(memset((char *)token.start, ' ', token.length), (char[]){'N', 'a', 'N'}, 3);
            any = true;
        }
    }
    return any;
}

static struct json_object *parse(const char *text, size_t length, const char *name, bool may_repeat,
                                 struct error *error)
{
    struct json_object *document = NULL;
    if ((!length || utf8_is_valid(text, length)) &&
        (document = parse_valid_utf8(length ? text : "", length, name, may_repeat, error)))
        return document;
    /* Mended now rather than when it is written, so that every check sees what will be kept. */
    SCOPED(buffer) mended = {0};
    buffer_append_valid_utf8(&mended, text, length);
    if (mended.failed)
        out_of_memory();
    bool has_words = mend_words(&mended);
    if (!has_words && (!length || utf8_is_valid(text, length)))
        return NULL;
    return parse_valid_utf8(buffer_text(&mended), mended.length, name, may_repeat, error);
}

struct json_object *json_parse(const char *text, size_t length, const char *name,
                               struct error *error)
{
    return parse(text, length, name, false, error);
}

struct json_object *json_parse_repeats(const char *text, size_t length, const char *name,
                                       struct error *error)
{
    struct name_table keys[MOST_NESTING + 1] = {0};
    SCOPED(buffer) renamed = {0};
    const char *copied = text;
    struct span token = {text, 0};
    int depth = 0;
    for (struct span last = token; next_token(&token, text + length); last = token) {
        depth += depth_change(token);
        if (depth <= 0 || depth > MOST_NESTING)
            break;
        if (*token.start == '{')
            name_table_free(&keys[depth]);
        size_t known = keys[depth].entries.count;
        if (*token.start == ':' && name_table_add(&keys[depth], last.start, last.length) < known) {
            buffer_append(&renamed, copied, (size_t)(last.start + 1 - copied));
            buffer_append_text(&renamed, "user.");
            copied = last.start + 1;
        }
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        name_table_free(&keys[i]);
    buffer_append(&renamed, copied, (size_t)(text + length - copied));
    if (renamed.failed)
        out_of_memory();
    return parse(renamed.data, renamed.length, name, true, error);
}

bool json_split_array(const char *text, size_t length, const char *key, struct buffer *others,
                      struct json_spans *items)
{
    struct span token = {text, 0};
    const char *end = text + length;
    int depth = 0;
    do {
        if (!next_token(&token, end) || (depth += depth_change(token)) <= 0)
            return false;
    } while (depth > 1 || token.length != strlen(key) + 2 ||
             memcmp(token.start + 1, key, strlen(key)) != 0);
    if (!next_token(&token, end) || *token.start != ':' || !next_token(&token, end) ||
        *token.start != '[')
        return false;
    const char *start = token.start + 1;
    buffer_append(others, text, (size_t)(start - text));
    while (depth > 0 && next_token(&token, end)) {
        depth += depth_change(token);
        if (!depth || (depth == 1 && *token.start == ',')) {
            *vector_push(items) = (struct span){start, (size_t)(token.start - start)};
            start = token.start + 1;
        }
    }
    buffer_append(others, token.start, (size_t)(end - token.start));
    return !depth;
}
