/* What the tool adds to the library's probes: text for `tare dump`, and reading saved JSON back. */
#pragma once

#include "snapshot/snapshot.h"
#include "util/json_reader.h"

void sections_write_text(const struct snapshot_process *process, struct buffer *out);

/* `object` is a process of a saved snapshot. */
bool sections_read(struct json_object *object, struct snapshot_process *process,
                   struct error *error);
