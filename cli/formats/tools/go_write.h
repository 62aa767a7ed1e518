/* Writes a record as the text of `go test -bench`. */
#pragma once

#include "record/record.h"

bool go_write(const struct record *record, struct buffer *out, struct error *error);
