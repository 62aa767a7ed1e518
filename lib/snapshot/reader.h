/* Reads a segment into a snapshot's process, while its writer runs, is stopped or is dead.

   The reader never writes and never waits for the writer. It trusts no length or offset,
   and does work in proportion to the segment's size whatever that holds. */
#pragma once

#include "snapshot/reader_state.h"

/* How the process ended, if it has, as far as its header tells. */
static inline enum process_end end_from_flags(uint64_t flags)
{
    return flags & SEGMENT_EXITED ? END_EXIT : flags & SEGMENT_MARKS_EXIT ? END_CRASH : END_UNKNOWN;
}

/* Fills a process that has only `alive` set with all but `path`. */
enum read_result reader_read_all(struct segment_reader *reader);

/* The same, with the one series that has this key, or none if it has been removed. */
enum read_result reader_read_one(struct segment_reader *reader, uint64_t key);

void reader_free(struct segment_reader *reader);
