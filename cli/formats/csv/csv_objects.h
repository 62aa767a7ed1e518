/* Reads a tool's own CSV by the recipe of its format, with each row as a JSON object. */
#pragma once

#include "formats/core/format.h"

/* `headings` is for a table that has no header, and else NULL. NULL ends the list. */
bool csv_read_objects(const struct input *input, const char *const *headings, struct record *record,
                      struct error *error);
