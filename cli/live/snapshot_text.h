/* A snapshot for a person. */
#ifndef TARE_LIVE_SNAPSHOT_TEXT_H
#define TARE_LIVE_SNAPSHOT_TEXT_H

#include "snapshot/snapshot.h"

/* Sort each process first. */
void snapshot_write_text(const struct snapshot *snapshot, struct buffer *out);

#endif
