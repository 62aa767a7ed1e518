/* Writes strict JSON into a buffer, in the order of the calls. Every call
   takes the member's key, or NULL for an array item or the document itself. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* Set `out` and `expand_depth`, and leave the rest zero. */
struct json_writer {
    struct buffer *out;
    unsigned expand_depth; /* containers nested deeper than this stay on one line */
    unsigned depth;
    bool after_item;
};

void json_begin_object(struct json_writer *json, const char *key);
void json_end_object(struct json_writer *json);
void json_begin_array(struct json_writer *json, const char *key);
void json_end_array(struct json_writer *json);

/* NULL is written as null, and invalid UTF-8 as U+FFFD. */
void json_write_string(struct json_writer *json, const char *key, const char *value);
/* Leaves the member out when `value` is NULL. */
void json_write_optional_string(struct json_writer *json, const char *key, const char *value);
void json_write_strings(struct json_writer *json, const char *key, char *const *values,
                        size_t count);
void json_write_u64(struct json_writer *json, const char *key, uint64_t value);
void json_write_i64(struct json_writer *json, const char *key, int64_t value);
/* NaN and the infinities are written as null. */
void json_write_double(struct json_writer *json, const char *key, double value);
void json_write_bool(struct json_writer *json, const char *key, bool value);
void json_write_null(struct json_writer *json, const char *key);
/* `text` must be a JSON value already. */
void json_write_raw(struct json_writer *json, const char *key, const char *text);
