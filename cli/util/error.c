/* Building and printing error messages. */
#include "util/error.h"

#include <errno.h>
#include <stdio.h>

#include "base/utf8.h"

/* Arguments may point into the old message, so the new one is built apart. */
__attribute__((format(printf, 2, 0))) static void compose(struct error *error, const char *format,
                                                          va_list arguments, const char *cause)
{
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    if (cause)
        buffer_printf(&text, ": %s", cause);
    /* A message too long to keep loses its middle, since the cause comes last. */
    int half = (int)sizeof error->message / 2 - 8;
    if (text.length >= sizeof error->message)
        (void)snprintf(error->message, sizeof error->message, "%.*s [...] %s", half, text.data,
                       text.data + text.length - half);
    else
        (void)snprintf(error->message, sizeof error->message, "%s", buffer_text(&text));
    buffer_free(&text);
}

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments, NULL);
    va_end(arguments);
}

void error_set_errno(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments, strerror(errno));
    va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments, error->message);
    va_end(arguments);
}

static void print_line(const char *label, const char *message)
{
    struct buffer line = {0};
    buffer_append_printable_lines(&line, message);
    (void)fprintf(stderr, "tare: %s%s\n", label, buffer_text(&line));
    buffer_free(&line);
}

void error_print(const struct error *error)
{
    print_line("", error->message);
}

void print_warning(const char *format, ...)
{
    struct error warning;
    va_list arguments;
    va_start(arguments, format);
    compose(&warning, format, arguments, NULL);
    va_end(arguments);
    print_line("warning: ", warning.message);
}
