/* Text of `key=value` lines, trimmed and unquoted, with blank lines and `#` comments. */
#pragma once

#include "util/text.h"

typedef bool env_line_fn(void *context, const char *key, const char *value, struct error *error);

/* Calls `each` for every line. Messages start "NAME:LINE". */
bool env_walk(const char *text, size_t length, const char *name, env_line_fn *each, void *context,
              struct error *error);

/* Adds the lines to `pairs`, refusing a repeated key. */
bool env_parse(const char *text, size_t length, const char *name, struct text_pairs *pairs,
               struct error *error);
