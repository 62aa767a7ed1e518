/* Reads one series of a saved JSON snapshot. */
#ifndef TARE_LIVE_SAVED_SERIES_H
#define TARE_LIVE_SAVED_SERIES_H

#include "snapshot/snapshot.h"
#include "util/json_reader.h"

/* Adds the series to the process. It is refused if the process has it already. */
bool saved_series_read(struct json_object *object, struct snapshot_process *process,
                       struct error *error);

/* The text of a JSON string; NULL for anything else, or for one that holds a NUL. */
const char *saved_text(struct json_object *value);

/* False unless the value is a whole number of 0 or more. */
bool saved_u64(struct json_object *value, uint64_t *number);

#endif
