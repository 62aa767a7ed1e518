/* Calls of the formats that take more than one file. */
#ifndef TARE_FORMATS_WRITERS_H
#define TARE_FORMATS_WRITERS_H

#include "record/record.h"

bool go_write(const struct record *record, struct buffer *out, struct error *error);
bool csv_write_record(const struct record *record, struct buffer *out, struct error *error);

/* How a CSV file that tare wrote starts. Its names are read back just as they are. */
#define CSV_OWN_COLUMNS "cell,side,round,order"

/* Whether a spreadsheet would run the text, or show it without its first character. */
static inline bool csv_needs_apostrophe(const char *text)
{
    text += strspn(text, "' ");
    return *text && strchr("=+-@\t\r\n", *text);
}

#endif
