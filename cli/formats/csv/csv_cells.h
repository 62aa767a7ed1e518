/* Which columns of a CSV file tell its benchmarks apart, so that unlike rows are never pooled. */
#pragma once

#include "formats/csv/csv_columns.h"

/* Sets `names_cell` in those columns, or fails where only the user can say. */
bool csv_cells_find(const struct input *input, const struct csv_table *table,
                    struct csv_columns *columns, struct error *error);

/* Appends the name of the row's cell, which is empty if its cell column is. */
void csv_cell_name(const struct csv_table *table, const struct csv_columns *columns,
                   const struct csv_row *row, struct buffer *name);
