/* Decimal numbers that change unit by moving the point, so that 55.76 ns is the double
   nearest to 5.576e-8 and is written back as 55.76. */
#pragma once

#include "record/record.h"

/* One unit is `factor` times ten to the `exponent` of the base unit. */
struct scale {
    int exponent;
    double factor;
};
#define UNSCALED ((struct scale){0, 1})

/* What decimal_length accepts, for a pattern. */
#define DECIMAL "[-+]?+(?:(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?+|(?i:nan|inf(?:inity)?+))"

/* The length of the decimal number, NaN or infinity that starts the text; else 0. */
size_t decimal_length(const char *text);

/* The value of what decimal_length accepts, in the base unit. Its `metric` is 0. */
struct value decimal_read(const char *text, size_t length, struct scale scale);

/* Appends a value that is in the base unit, in units of ten to the `exponent`. */
void decimal_append(struct buffer *out, const struct value *value, int exponent);
