/* Reads JSON into a struct, by the table of members that wrote it. */
#pragma once

#include "snapshot/shape.h"
#include "snapshot/snapshot.h"
#include "util/json_reader.h"

/* Fills one member of the zeroed struct at `owner`, with memory of the process's. */
bool member_read(struct snapshot_process *process, struct json_object *object,
                 const struct member *member, void *owner, struct error *error);
