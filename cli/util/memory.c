/* Allocation that does not fail. */
#include "util/memory.h"

#include <stdio.h>
#include <unistd.h>

#include "util/error.h"

void (*before_out_of_memory)(void);

void out_of_memory(void)
{
    if (before_out_of_memory)
        before_out_of_memory();
    (void)fputs("tare: out of memory\n", stderr);
    _exit(EXIT_ERROR);
}

void *allocate(size_t count, size_t size)
{
    return must_have(calloc(count ? count : 1, size));
}

char *copy_text(const char *text)
{
    return text ? copy_bytes(text, strlen(text)) : NULL;
}

char *copy_bytes(const char *bytes, size_t length)
{
    char *copy = must_have(malloc(length + 1));
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *format_text(const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    return buffer_take(&text);
}

void replace_text(char **field, const char *text)
{
    char *copy = copy_text(text);
    free(*field);
    *field = copy;
}

size_t name_table_intern(struct name_table *table, const char *name)
{
    return name_table_intern_bytes(table, name, strlen(name));
}

size_t name_table_intern_bytes(struct name_table *table, const void *key, size_t length)
{
    size_t index = name_table_add(table, key, length);
    if (index == NAME_NOT_FOUND)
        out_of_memory();
    return index;
}
