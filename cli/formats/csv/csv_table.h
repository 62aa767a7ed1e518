/* Splits delimited text into a header and rows, finding the delimiter and the header. */
#pragma once

#include "formats/core/import.h"

struct csv_row {
    size_t line; /* where it starts */
    size_t first_field;
    size_t count;
    size_t filled; /* fields that hold more than dashes */
};

/* Zero-initialise to use. Empty rows and comments are left out. */
struct csv_table {
    const char *const *headings; /* set it for a table that has no header; NULL ends them */
    char delimiter;
    struct buffer text;
    VECTOR(uint32_t) fields; /* offsets into the text */
    VECTOR(struct csv_row) rows;
    size_t header; /* an index into the rows; those before it are titles */
};

/* Whether the start of the text is a header over rows that hold numbers. */
bool csv_table_detect(const struct input *input);

/* Every row after the header then has a field for each of the header's. The caller frees
   the table even after a failure. */
bool csv_table_read(const struct input *input, struct csv_table *table, struct error *error);
void csv_table_free(struct csv_table *table);

/* A spreadsheet's last rows may add up the others, and are no samples. */
void csv_table_drop_totals(const struct input *input, struct csv_table *table,
                           struct import *import);

/* A line above the header that could be part of a table and no title; else 0. */
size_t csv_table_doubtful_line(const struct csv_table *table);

#define EACH_ROW(row, table)                                                                       \
    for (const struct csv_row *row = (table)->rows.items + (table)->header + 1;                    \
         (row) < (table)->rows.items + (table)->rows.count; (row)++)

static inline const char *csv_field(const struct csv_table *table, const struct csv_row *row,
                                    size_t column)
{
    return table->text.data + table->fields.items[row->first_field + column];
}
