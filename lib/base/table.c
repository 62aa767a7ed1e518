/* Aligned columns of text. */
#include "base/table.h"

#include "base/utf8.h"

enum { MOST_COLUMNS = 32, GAP = 2 };

void table_add(struct table *table, const char *text)
{
    buffer_append_printable(&table->cells, text);
    buffer_append_char(&table->cells, '\0');
}

void table_add_list(struct table *table, const char *const *texts)
{
    for (; *texts; texts++)
        table_add(table, *texts);
}

void table_printf(struct table *table, const char *format, ...)
{
    struct buffer cell = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&cell, format, arguments);
    va_end(arguments);
    table_add(table, buffer_text(&cell));
    table->cells.failed |= cell.failed;
    buffer_free(&cell);
}

void table_finish(struct table *table, struct buffer *out)
{
    size_t columns = strnlen(table->alignment, MOST_COLUMNS);
    size_t widths[MOST_COLUMNS] = {0};
    const char *first = buffer_text(&table->cells);
    const char *end = first + (columns ? table->cells.length : 0);
    size_t column = 0;
    for (const char *cell = first; cell < end; cell += strlen(cell) + 1) {
        if (utf8_width(cell) > widths[column])
            widths[column] = utf8_width(cell);
        column = (column + 1) % columns;
    }
    column = 0;
    size_t owed = table->indent; /* spaces are written late, so that no line ends in them */
    for (const char *cell = first; cell < end;) {
        size_t padding = widths[column] - utf8_width(cell);
        size_t before = table->alignment[column] == 'r' ? padding : 0;
        if (*cell) {
            buffer_repeat(out, ' ', owed + before);
            buffer_append_text(out, cell);
            owed = padding - before + GAP;
        } else if (padding) {
            owed += padding + GAP;
        }
        cell += strlen(cell) + 1;
        if (++column == columns || cell >= end) {
            buffer_append_char(out, '\n');
            column = 0;
            owed = table->indent;
        }
    }
    out->failed |= table->cells.failed;
    buffer_free(&table->cells);
}
