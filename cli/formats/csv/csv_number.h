/* Numbers as spreadsheets write them: "1,234.5", "1.234,5", "1 234", "12.3 ms", "5%". */
#pragma once

#include "formats/core/foreign_unit.h"

/* Sets of these say which marks a number, a column or a file uses for decimals. */
enum { MARK_POINT = 1, MARK_COMMA = 2 };

struct csv_number {
    char text[64];  /* its sign, digits, points, commas and exponent */
    unsigned marks; /* those that it can be read with: both for "1,234", and for "12" */
    enum unit unit; /* of a symbol after it */
    struct scale scale;
};

bool csv_number_parse(const char *field, struct csv_number *number);
bool csv_is_number(const char *field);

/* Whether the field stands for no value: empty, "NA", "-", "NaN" and the like. */
bool csv_is_absent(const char *field);

/* Whether the two marks give different values. */
bool csv_number_is_ambiguous(const struct csv_number *number);

/* Rewrites the text as decimal_read takes it. */
void csv_number_settle(struct csv_number *number, unsigned mark);
