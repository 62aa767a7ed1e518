/* Reads the parts of a saved JSON snapshot. */
#pragma once

#include "snapshot/shape.h"
#include "snapshot/snapshot.h"
#include "util/json_reader.h"

/* Adds the series to the process. It is refused if the process has it already. */
bool saved_series_read(struct json_object *object, struct snapshot_process *process,
                       struct error *error);

/* The text of a JSON string; NULL for anything else, or for one that holds a NUL. */
const char *saved_text(struct json_object *value);

/* False unless the value is an array of exactly `count` whole numbers of 0 or more. */
bool saved_words(struct json_object *array, uint64_t *words, size_t count);

/* Fills one member of the zeroed struct at `owner`, with memory of the process's. */
bool member_read(struct snapshot_process *process, struct json_object *object,
                 const struct member *member, void *owner, struct error *error);

/* Reads the probes' sections. `object` is a process of a saved snapshot. */
bool sections_read(struct json_object *object, struct snapshot_process *process,
                   struct error *error);
