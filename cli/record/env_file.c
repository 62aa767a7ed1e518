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

struct collector {
    struct text_pairs *pairs;
    struct name_table keys;
};

static bool collect(void *context, const char *key, const char *value, struct error *error)
{
    struct collector *collector = context;
    size_t known = collector->keys.entries.count;
    if (name_table_intern(&collector->keys, key) < known)
        return fail(error, "the key \"%s\" is repeated", key);
    *vector_push(collector->pairs) = (struct text_pair){copy_text(key), copy_text(value)};
    return true;
}

bool env_parse(const char *text, size_t length, const char *name, struct text_pairs *pairs,
               struct error *error)
{
    struct collector collector = {.pairs = pairs};
    bool ok = env_walk(text, length, name, collect, &collector, error);
    name_table_free(&collector.keys);
    return ok;
}
