/* A snapshot for a person. */
#pragma once

#include "snapshot/snapshot.h"

/* Sort each process first. */
void snapshot_write_text(const struct snapshot *snapshot, struct buffer *out);
