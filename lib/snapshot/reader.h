/* Reads a segment into a snapshot's process, while its writer runs, is stopped or is dead.

   The reader never writes and never waits for the writer. It trusts no length or offset,
   and does work in proportion to the segment's size whatever that holds. */
#pragma once

#include "snapshot/reader_state.h"

/* Fills an empty process with all but `alive` and `path`. */
enum read_result reader_read_all(struct segment_reader *reader);

/* The same, with the one series that has this key, or none if it has been removed. */
enum read_result reader_read_one(struct segment_reader *reader, uint64_t key);

void reader_free(struct segment_reader *reader);
