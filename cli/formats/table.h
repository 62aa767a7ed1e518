/* The formats that results are read from and written in. */
#pragma once

#include "formats/core/format.h"

/* In the order that they are tried; NULL ends the list. */
extern const struct format *const formats[];

enum format_use { FORMAT_READ, FORMAT_WRITE };

/* NULL, with an error that lists the formats that serve that use. */
const struct format *format_find(const char *name, enum format_use use, struct error *error);

/* "tare, hyperfine, …"; the caller frees it. */
char *format_list_names(enum format_use use);
