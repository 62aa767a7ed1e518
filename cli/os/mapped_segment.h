/* Reads another process's segment through a mapping, under a SIGBUS guard. */
#pragma once

#include "snapshot/reader.h"
#include "util/error.h"

/* Appends the process of an open regular file. Anything but READ_DONE leaves a message
   that starts with `path`. `choice` may be NULL. */
enum read_result mapped_segment_read(int file, const char *path, const struct bucket_choice *choice,
                                     struct snapshot *snapshot, struct error *error);

/* How the process of a segment that has no writer ended. */
enum process_end mapped_segment_end(int file);
