/* Building and printing error messages. */
#include "util/error.h"

#include <stdio.h>

#include "base/utf8.h"
#include "util/ci_log.h"

/* Arguments may point into the old message, so the new one is built apart. */
struct error *error_compose(struct error *error, const char *cause, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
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
    return error;
}

void error_print(const struct error *error)
{
    struct buffer line = {0};
    buffer_append_printable_lines(&line, error->message);
    ci_log_defuse(&line);
    (void)fprintf(stderr, "tare: %s\n", buffer_text(&line));
    buffer_free(&line);
}
