/* Text of `key=value` lines. */
#include "record/env_file.h"

#include "util/file.h"

static bool read_line(char *line, env_line_fn *each, void *context, struct error *error)
{
    if (!*line || *line == '#')
        return true;
    char *equals = strchr(line, '=');
    if (!equals || equals == line)
        return fail(error, "expected key=value, not \"%.80s\"", line);
    *equals = '\0';
    return each(context, text_trim(line), text_trim(equals + 1), error);
}

bool env_walk(const char *text, size_t length, const char *name, env_line_fn *each, void *context,
              struct error *error)
{
    SCOPED(buffer) copy = {0};
    buffer_append(&copy, text, length);
    bool ok =
        (text_decode(&copy, error) && (strlen(buffer_text(&copy)) == copy.length ||
                                       fail(error, "it holds a NUL byte, so it is not text"))) ||
        fail_within(error, "%s", name);
    char *rest = copy.data;
    for (size_t line = 1; ok && rest; line++)
        ok = read_line(text_trim(strsep(&rest, "\n")), each, context, error) ||
             fail_within(error, "%s:%zu", name, line);
    return ok;
}

static bool collect(void *context, const char *key, const char *value, struct error *error)
{
    if (text_pairs_get(context, key))
        return fail(error, "the key \"%s\" is repeated", key);
    text_pairs_set(context, key, value);
    return true;
}

bool env_parse(const char *text, size_t length, const char *name, struct text_pairs *pairs,
               struct error *error)
{
    return env_walk(text, length, name, collect, pairs, error);
}
