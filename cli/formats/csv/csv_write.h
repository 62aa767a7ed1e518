/* Writes a record as CSV, with no field that a spreadsheet would run. */
#pragma once

#include "formats/core/format.h"

bool csv_write_record(const struct record *record, struct buffer *out, struct error *error);

/* Whether a spreadsheet would run the text, or show it without its first character. */
static inline bool csv_needs_apostrophe(const char *text)
{
    text += strspn(text, "' ");
    return *text && strchr("=+-@\t\r\n", *text);
}
