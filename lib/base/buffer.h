/* A growing run of bytes. A failed allocation is remembered rather than
   returned, so a writer appends freely and checks `failed` once at the end. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Zero-initialise to use. `data` is NULL or ends in a NUL past `length`. */
struct buffer {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

/* Makes room for `more` bytes and the final NUL. */
bool buffer_reserve(struct buffer *buffer, size_t more);

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    if ((!buffer->data || buffer->capacity - buffer->length <= length) &&
        !buffer_reserve(buffer, length))
        return;
    if (length)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_append_char(struct buffer *buffer, char byte)
{
    buffer_append(buffer, &byte, 1);
}

void buffer_repeat(struct buffer *buffer, char byte, size_t count);

/* Formats in the C locale, whatever the process has set. */
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* The contents, or "" if nothing was ever appended. */
static inline const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

/* Shortens the contents to at most `length` bytes and keeps the memory. */
void buffer_truncate(struct buffer *buffer, size_t length);

/* Hands the contents to the caller, who frees them; NULL if an append failed. */
char *buffer_release(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
