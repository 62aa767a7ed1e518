/* A table of plain texts, and its three renderings. */
#include "report/model/sheet.h"

#include "base/table.h"
#include "report/model/escape.h"

void sheet_add(struct sheet *sheet, const char *text)
{
    text_list_add(&sheet->texts, text ? text : "");
}

void sheet_printf(struct sheet *sheet, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    *vector_push(&sheet->texts) = buffer_take(&text);
}

void sheet_add_list(struct sheet *sheet, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sheet_add(sheet, texts[i]);
}

size_t sheet_rows(const struct sheet *sheet)
{
    return sheet->texts.count ? sheet->texts.count / strlen(sheet->alignment) - 1 : 0;
}

void sheet_free(struct sheet *sheet)
{
    text_list_free(&sheet->texts);
}

struct columns VECTOR_OF(size_t);

static const char *text_at(const struct sheet *sheet, size_t row, size_t column)
{
    return sheet->texts.items[row * sheet->width + column];
}

static struct columns filled_columns(struct sheet *sheet)
{
    struct columns columns = {0};
    size_t rows = sheet_rows(sheet);
    sheet->width = strlen(sheet->alignment);
    for (size_t column = 0; column < sheet->width; column++) {
        size_t row = 1;
        while (row <= rows && !*text_at(sheet, row, column))
            row++;
        if (row <= rows)
            *vector_push(&columns) = column;
    }
    return columns;
}

void sheet_finish_text(struct sheet sheet, unsigned indent, struct buffer *out)
{
    OWNED struct columns columns = filled_columns(&sheet);
    SCOPED(buffer) alignment = {0};
    VECTOR_EACH (column, &columns)
        buffer_append_char(&alignment, sheet.alignment[*column]);
    struct table table = {.alignment = buffer_text(&alignment), .indent = indent};
    for (size_t row = 0; row <= sheet_rows(&sheet); row++)
        VECTOR_EACH (column, &columns)
            table_add(&table, text_at(&sheet, row, *column));
    if (alignment.length)
        table_finish(&table, out);
    sheet_free(&sheet);
}

static void write_markdown_row(const struct sheet *sheet, const struct columns *columns, size_t row,
                               struct buffer *out)
{
    VECTOR_EACH (column, columns) {
        buffer_append_text(out, "| ");
        buffer_append_markdown(out, text_at(sheet, row, *column));
        buffer_append_char(out, ' ');
    }
    buffer_append_text(out, "|\n");
    if (row > 0)
        return;
    VECTOR_EACH (column, columns)
        buffer_append_text(out, sheet->alignment[*column] == 'r' ? "|--:" : "|:--");
    buffer_append_text(out, "|\n");
}

void sheet_finish_markdown(struct sheet sheet, size_t most_bytes, struct buffer *out)
{
    OWNED struct columns columns = filled_columns(&sheet);
    size_t rows = sheet_rows(&sheet);
    for (size_t row = 0; rows && row <= rows; row++) {
        size_t before = out->length;
        write_markdown_row(&sheet, &columns, row, out);
        if (out->length > most_bytes) {
            size_t left = rows - (row ? row - 1 : 0);
            buffer_truncate(out, before);
            buffer_printf(out, "\n%zu more row%s did not fit; the HTML report has them all.\n",
                          left, plural(left));
            break;
        }
    }
    buffer_append_text(out, rows ? "\n" : "");
    sheet_free(&sheet);
}

void sheet_finish_html(struct sheet sheet, struct buffer *out)
{
    OWNED struct columns columns = filled_columns(&sheet);
    size_t rows = sheet_rows(&sheet);
    buffer_append_text(out, rows ? "<div class=\"scroll\"><table>\n" : "");
    for (size_t row = 0; rows && row <= rows; row++) {
        const char *tag = row ? "td" : "th";
        buffer_append_text(out, "<tr>");
        VECTOR_EACH (column, &columns) {
            buffer_printf(out, "<%s%s>", tag,
                          sheet.alignment[*column] == 'r' ? " class=\"n\"" : "");
            buffer_append_xml(out, text_at(&sheet, row, *column));
            buffer_printf(out, "</%s>", tag);
        }
        buffer_append_text(out, "</tr>\n");
    }
    buffer_append_text(out, rows ? "</table></div>\n" : "");
    sheet_free(&sheet);
}
