/* A growing run of bytes. */
#include "base/buffer.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/c_locale.h"

bool buffer_reserve(struct buffer *buffer, size_t more)
{
    if (buffer->data && buffer->capacity - buffer->length > more)
        return true;
    if (buffer->failed || more > SIZE_MAX / 4 - buffer->length) {
        buffer->failed = true;
        return false;
    }
    size_t capacity = buffer->capacity ? buffer->capacity * 2 : 64;
    if (capacity <= buffer->length + more)
        capacity = buffer->length + more + 1;
    char *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    data[buffer->length] = '\0';
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_repeat(struct buffer *buffer, char byte, size_t count)
{
    if (!buffer_reserve(buffer, count))
        return;
    memset(buffer->data + buffer->length, byte, count);
    buffer->length += count;
    buffer->data[buffer->length] = '\0';
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    locale_t saved = c_locale_enter();
    for (size_t needed = 32; buffer_reserve(buffer, needed);) {
        size_t room = buffer->capacity - buffer->length;
        va_list copy;
        va_copy(copy, arguments);
        int written = vsnprintf(buffer->data + buffer->length, room, format, copy);
        va_end(copy);
        if (written >= 0 && (size_t)written < room) {
            buffer->length += (size_t)written;
            break;
        }
        buffer->data[buffer->length] = '\0';
        needed = written < 0 ? SIZE_MAX : (size_t)written;
    }
    c_locale_leave(saved);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
    if (length >= buffer->length)
        return;
    buffer->length = length;
    buffer->data[length] = '\0';
}

char *buffer_release(struct buffer *buffer)
{
    char *data = NULL;
    if (buffer_reserve(buffer, 0) && !buffer->failed) {
        data = buffer->data;
        buffer->data = NULL;
    }
    buffer_free(buffer);
    return data;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
