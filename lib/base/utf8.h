/* UTF-8 that may be broken or hostile: decoding it, and showing it safely. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The length of the character at `text`, or 0 if the bytes there aren't one. */
size_t utf8_decode(const char *text, size_t length, uint32_t *code_point);
bool utf8_is_valid(const char *text, size_t length);

/* Terminal columns, as libc counts them in C.UTF-8. */
size_t utf8_width(const char *text);

/* Appends `text` with each invalid byte replaced by U+FFFD. */
void buffer_append_valid_utf8(struct buffer *buffer, const char *text, size_t length);

/* Appends `text` for a person to read: control characters, direction overrides
   and invalid bytes are spelled out, as in \n, \x1b and \u202e. */
void buffer_append_printable(struct buffer *buffer, const char *text);

/* The same, but line breaks and tabs stay what they are. */
void buffer_append_printable_lines(struct buffer *buffer, const char *text);
