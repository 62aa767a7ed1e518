/* Aligned columns of text. */
#include "base/table.h"

#include "base/utf8.h"

enum { MOST_COLUMNS = 32, GAP = 2 };

void table_add(struct table *table, const char *text)
{
    buffer_append_printable(&table->fields, text);
    buffer_append_char(&table->fields, '\0');
}

void table_add_list(struct table *table, const char *const *texts)
{
    for (; *texts; texts++)
        table_add(table, *texts);
}

void table_printf(struct table *table, const char *format, ...)
{
    struct buffer field = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&field, format, arguments);
    va_end(arguments);
    table_add(table, buffer_text(&field));
    table->fields.failed |= field.failed;
    buffer_free(&field);
}

void table_finish(struct table *table, struct buffer *out)
{
    size_t columns = strnlen(table->alignment, MOST_COLUMNS);
    size_t widths[MOST_COLUMNS] = {0};
    const char *first = buffer_text(&table->fields);
    const char *end = first + (columns ? table->fields.length : 0);
    size_t column = 0;
    for (const char *field = first; field < end; field += strlen(field) + 1) {
        if (utf8_width(field) > widths[column])
            widths[column] = utf8_width(field);
        column = (column + 1) % columns;
    }
    column = 0;
    size_t owed = table->indent; /* spaces are written late, so that no line ends in them */
    for (const char *field = first; field < end;) {
        size_t padding = widths[column] - utf8_width(field);
        size_t before = table->alignment[column] == 'r' ? padding : 0;
        if (*field) {
            buffer_repeat(out, ' ', owed + before);
            buffer_append_text(out, field);
            owed = padding - before + GAP;
        } else if (padding) {
            owed += padding + GAP;
        }
        field += strlen(field) + 1;
        if (++column == columns || field >= end) {
            buffer_append_char(out, '\n');
            column = 0;
            owed = table->indent;
        }
    }
    out->failed |= table->fields.failed;
    buffer_free(&table->fields);
}
