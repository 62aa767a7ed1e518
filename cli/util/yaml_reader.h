/* Reads a YAML or JSON document through libyaml, with a place for every error, and
   limits on nesting and on what aliases expand to. */
#pragma once

#include <yaml.h>

#include "base/vector.h"
#include "util/error.h"

struct yaml_file {
    const char *name; /* NULL leaves the place out of messages */
    yaml_document_t document;
    size_t nodes_read;
    size_t bytes_read;
};

/* Gives the root, or NULL. The caller deletes the document either way. */
yaml_node_t *yaml_open(struct yaml_file *file, const char *bytes, size_t length, const char *name,
                       struct error *error);

/* Puts "NAME:LINE:COLUMN" before the message, and gives false. */
#define yaml_fail_at(file, node, error) (yaml_locate(file, &(node)->start_mark, error), failure())
#define yaml_fail(file, node, error, ...)                                                          \
    (error_set(error, __VA_ARGS__), yaml_fail_at(file, node, error))
void yaml_locate(const struct yaml_file *file, const yaml_mark_t *mark, struct error *error);

/* An empty value, `~` or `null`. */
bool yaml_is_null(const yaml_node_t *node);

/* The text of a single value, which belongs to the file; else NULL. */
const char *yaml_get_text(struct yaml_file *file, const yaml_node_t *node, struct error *error);

struct yaml_entry {
    const char *key; /* NULL in a list */
    yaml_node_t *key_node;
    yaml_node_t *value;
};
struct yaml_entries VECTOR_OF(struct yaml_entry);

/* A mapping's entries, with those merged in by `<<`; a repeated key is refused. The
   caller frees the vector either way. */
bool yaml_get_mapping(struct yaml_file *file, const yaml_node_t *node, struct yaml_entries *entries,
                      struct error *error);
bool yaml_get_list(struct yaml_file *file, const yaml_node_t *node, struct yaml_entries *entries,
                   struct error *error);
