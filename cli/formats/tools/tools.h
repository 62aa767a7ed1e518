/* What one file of this folder takes from another. */
#pragma once

#include "formats/core/format.h"

extern const struct format go_format;
bool go_write(const struct record *record, struct buffer *out, struct error *error);
bool criterion_detect_folder(const char *path);
bool criterion_read_folder(const char *path, struct record *record, struct error *error);
