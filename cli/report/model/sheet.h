/* A table of plain texts that can be written as text, Markdown or HTML, so that each table
   of a report is built once. */
#pragma once

#include "util/text.h"

/* Set `alignment` and leave the rest zero. The first row holds the headings. A column with
   nothing under its heading is left out. */
struct sheet {
    const char *alignment; /* a letter per column: 'l' or 'r' */
    struct text_list texts;
    size_t width; /* the number of columns, while it is written */
};

/* Rows fill from left to right. NULL is an empty field. */
void sheet_add(struct sheet *sheet, const char *text);
void sheet_printf(struct sheet *sheet, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define sheet_add_all(sheet, ...)                                                                  \
    sheet_add_list(sheet, (const char *const[]){__VA_ARGS__},                                      \
                   COUNT_OF(((const char *const[]){__VA_ARGS__})))
void sheet_add_list(struct sheet *sheet, const char *const *texts, size_t count);

/* Not counting the headings. */
size_t sheet_rows(const struct sheet *sheet);

/* Each of these writes nothing for a sheet with no rows, and takes the sheet. */
void sheet_finish_text(struct sheet sheet, unsigned indent, struct buffer *out);
/* Stops at the row that would take `out` past `most_bytes`, and says how many are left. */
void sheet_finish_markdown(struct sheet sheet, size_t most_bytes, struct buffer *out);
void sheet_finish_html(struct sheet sheet, struct buffer *out);

void sheet_free(struct sheet *sheet);
