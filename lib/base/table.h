/* Aligned columns of text for a terminal or a log. Fields are escaped as they
   are added, and never cut. */
#pragma once

#include "base/buffer.h"

/* Set `alignment`, and `indent` if wanted, and leave the rest zero. */
struct table {
    const char *alignment; /* a letter per column: 'l' or 'r' */
    unsigned indent;
    struct buffer fields; /* each ends in a NUL */
};

/* Adds the next field; rows fill from left to right. */
void table_add(struct table *table, const char *text);
void table_printf(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds several fields at once. */
#define table_add_all(table, ...) table_add_list(table, (const char *const[]){__VA_ARGS__, NULL})
void table_add_list(struct table *table, const char *const *texts);

/* Appends the rows to `out` and frees the table. An empty column takes no room. */
void table_finish(struct table *table, struct buffer *out);
