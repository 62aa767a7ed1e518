/* Writes a record as the text of `go test -bench`. */
#ifndef TARE_FORMATS_TOOLS_GO_WRITE_H
#define TARE_FORMATS_TOOLS_GO_WRITE_H

#include "record/record.h"

bool go_write(const struct record *record, struct buffer *out, struct error *error);

#endif
