/* Opens whatever a user names as a record. */
#pragma once

#include "record/record.h"

/* Reads a file, a folder or "-" into an empty record, which the caller frees even after a
   failure. `format` names the format; NULL or "auto" finds it from the content.
   "csv:A,B" also names the columns that tell benchmarks apart. */
bool input_read_record(const char *path, const char *format, struct record *record,
                       struct error *error);

/* The same from bytes as they were saved or printed. Messages start with `name`. Another
   tool's output that holds no result is an error. */
bool input_parse_record(const char *bytes, size_t length, const char *name, const char *format,
                        struct record *record, struct error *error);

/* Refuses a name that the two calls above would refuse. */
bool input_check_format(const char *format, struct error *error);

/* The format for the flags --from and --by, of which either may be NULL. The caller frees it. */
char *input_format_with_columns(const char *format, const char *by);

#define BY_HELP "the CSV columns that tell benchmarks apart, or none"
