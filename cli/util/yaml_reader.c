/* Reads a YAML or JSON document through libyaml. */
#include "util/yaml_reader.h"

#include "util/bounds.h"
#include "util/text.h"

void yaml_locate(const struct yaml_file *file, const yaml_mark_t *mark, struct error *error)
{
    if (file->name)
        error_prefix(error, "%s:%zu:%zu", file->name, mark->line + 1, mark->column + 1);
}

static bool fail_in_parser(const struct yaml_file *file, const yaml_parser_t *parser,
                           struct error *error)
{
    const char *problem = parser->problem;
    if (!problem)
        out_of_memory();
    if (parser->error == YAML_READER_ERROR)
        return fail(error, "%s: %s, at byte %zu; save it as UTF-8 text",
                    file->name ? file->name : "the flags", problem, parser->problem_offset);
    error_set(error, "%s%s%s%s", problem, parser->context ? " " : "",
              parser->context ? parser->context : "",
              strstr(problem, "cannot start any token") ? "; indent with spaces, and quote a "
                                                          "value that starts with a symbol"
                                                        : "");
    yaml_locate(file, &parser->problem_mark, error);
    return false;
}

/* libyaml takes time quadratic in the nesting and in the anchors, so look before loading. */
static bool check_shape(struct yaml_file *file, yaml_parser_t *parser, struct error *error)
{
    size_t depth = 0;
    size_t nodes = 0;
    size_t anchors = 0;
    size_t documents = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return fail_in_parser(file, parser, error);
        type = event.type;
        yaml_mark_t mark = event.start_mark;
        bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        /* The anchor is the first member of all three kinds of event. */
        anchors += (opens || type == YAML_SCALAR_EVENT) && event.data.scalar.anchor;
        yaml_event_delete(&event);
        depth += opens;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (depth > MOST_NESTING)
            error_set(error, "nested deeper than the limit of %d", MOST_NESTING);
        else if (++nodes > MOST_YAML_NODES)
            error_set(error, "more than the limit of %d values", MOST_YAML_NODES);
        else if (anchors > MOST_YAML_ANCHORS)
            error_set(error, "more than the limit of %d anchors", MOST_YAML_ANCHORS);
        else if (type == YAML_DOCUMENT_START_EVENT && ++documents > 1)
            error_set(error, "a second document starts here; the file must hold one");
        else
            continue;
        yaml_locate(file, &mark, error);
        return false;
    }
    return true;
}

/* It is quadratic in the directives too, and reads them all before its first event. NULs are
   passed over for the sake of UTF-16. */
static bool check_directives(const char *bytes, size_t length, const char *name,
                             struct error *error)
{
    size_t directives = 0;
    char previous = '\n';
    for (size_t i = 0; i < length; i++) {
        directives += bytes[i] == '%' && (previous == '\n' || previous == '\r');
        if (bytes[i])
            previous = bytes[i];
    }
    return directives <= MOST_YAML_ANCHORS ||
           fail(error, "%s: more than the limit of %d directives", name, MOST_YAML_ANCHORS);
}

yaml_node_t *yaml_open(struct yaml_file *file, const char *bytes, size_t length, const char *name,
                       struct error *error)
{
    *file = (struct yaml_file){.name = name};
    bool ok = !name || check_directives(bytes, length, name, error);
    for (int pass = 0; ok && pass < 2; pass++) {
        yaml_parser_t parser;
        if (!yaml_parser_initialize(&parser))
            out_of_memory();
        yaml_parser_set_input_string(&parser, (const unsigned char *)bytes, length);
        ok = pass == 0 ? check_shape(file, &parser, error)
                       : yaml_parser_load(&parser, &file->document) ||
                             fail_in_parser(file, &parser, error);
        yaml_parser_delete(&parser);
    }
    yaml_node_t *root = ok ? yaml_document_get_root_node(&file->document) : NULL;
    if (ok && !root)
        error_set(error, "%s: the file is empty", name);
    return root;
}

/* An alias is read again at each use, so a small file could take for ever. */
static bool spend(struct yaml_file *file, const yaml_node_t *node, struct error *error)
{
    file->bytes_read += node->type == YAML_SCALAR_NODE ? node->data.scalar.length : 0;
    if (++file->nodes_read <= MOST_YAML_NODES && file->bytes_read <= 4 * MOST_CONTRACT_BYTES)
        return true;
    return yaml_fail(file, node, error, "aliases expand past the limit of %d values or %zu MiB",
                     MOST_YAML_NODES, 4 * MOST_CONTRACT_BYTES >> 20);
}

bool yaml_is_null(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           IS_ONE_OF((const char *)node->data.scalar.value, "", "~", "null", "Null", "NULL");
}

const char *yaml_get_text(struct yaml_file *file, const yaml_node_t *node, struct error *error)
{
    if (!spend(file, node, error))
        return NULL;
    if (node->type != YAML_SCALAR_NODE)
        error_set(error, "expected a single value, not a %s",
                  node->type == YAML_MAPPING_NODE ? "mapping" : "list");
    else if (strlen((const char *)node->data.scalar.value) != node->data.scalar.length)
        error_set(error, "the text holds a NUL character");
    else
        return (const char *)node->data.scalar.value;
    yaml_locate(file, &node->start_mark, error);
    return NULL;
}

bool yaml_get_list(struct yaml_file *file, const yaml_node_t *node, struct yaml_entries *entries,
                   struct error *error)
{
    if (node->type != YAML_SEQUENCE_NODE)
        return yaml_fail(file, node, error, "expected a list");
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        vector_push(entries)->value = yaml_document_get_node(&file->document, *item);
    return spend(file, node, error);
}

/* Adds a mapping's own entries, then the merged ones, which give way to earlier keys. */
static bool collect(struct yaml_file *file, const yaml_node_t *node, struct yaml_entries *entries,
                    struct name_table *keys, unsigned merge_depth, struct error *error)
{
    if (node->type != YAML_MAPPING_NODE)
        return yaml_fail(file, node, error, "expected a mapping of keys to values");
    if (merge_depth > MOST_NESTING)
        return yaml_fail(file, node, error, "merged deeper than the limit of %d", MOST_NESTING);
    OWNED struct yaml_entries merges = {0};
    bool ok = spend(file, node, error);
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         ok && pair < node->data.mapping.pairs.top; pair++) {
        struct yaml_entry entry = {
            .key_node = yaml_document_get_node(&file->document, pair->key),
            .value = yaml_document_get_node(&file->document, pair->value),
        };
        entry.key = yaml_get_text(file, entry.key_node, error);
        size_t known = keys->entries.count;
        if (!entry.key)
            ok = false;
        else if (text_equals(entry.key, "<<") && entry.value->type == YAML_SEQUENCE_NODE)
            ok = yaml_get_list(file, entry.value, &merges, error);
        else if (text_equals(entry.key, "<<"))
            *vector_push(&merges) = entry;
        else if (name_table_intern(keys, entry.key) == known)
            *vector_push(entries) = entry;
        else if (merge_depth == 0)
            ok = yaml_fail(file, entry.key_node, error, "repeated key \"%s\"", entry.key);
    }
    VECTOR_EACH (merge, &merges)
        ok = ok && collect(file, merge->value, entries, keys, merge_depth + 1, error);
    return ok;
}

bool yaml_get_mapping(struct yaml_file *file, const yaml_node_t *node, struct yaml_entries *entries,
                      struct error *error)
{
    SCOPED(name_table) keys = {0};
    return collect(file, node, entries, &keys, 0, error);
}
