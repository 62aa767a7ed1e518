/* One reading of a segment, which the walk over its slots and the readers of values share. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "segment/layout.h"
#include "segment/view.h"
#include "snapshot/snapshot.h"

enum read_result {
    READ_DONE,
    READ_UNFINISHED, /* its writer has not finished making it, and may never */
    READ_NOT_A_SEGMENT,
    READ_OTHER_VERSION,
    READ_DAMAGED,
    READ_OUT_OF_MEMORY,
    READ_TOO_BUSY, /* of one value: its writer overtook every attempt. It is left out. */
};

/* A family as it was found, checked once for all its series. */
struct known_family {
    uint64_t offset;
    enum series_kind kind;
    size_t stripe_size;
    const struct snapshot_metric *metric; /* for a probe's records, its name is the probe's */
    uint32_t probe_part;
    uint32_t probe_words;
};

struct found_record;
struct histogram_scratch;

/* Chooses the histograms and timers to read whole. The others get only their count and no
   buckets, at a fraction of the cost. Those of a process that is not alive are all read whole. */
struct bucket_choice {
    bool (*wants)(const struct snapshot_series *series, const void *context);
    const void *context;
};

/* Set `view`, `process` and perhaps `choice`, and leave the rest zero. All that a reading allocates
   hangs from here or from the process, and it never touches the segment from inside malloc. So a
   caller may abandon it by a jump out of a SIGBUS handler, and then free both. */
struct segment_reader {
    struct segment_view *view;
    struct snapshot_process *process;
    const struct bucket_choice *choice;
    uint64_t version; /* as the header gives it */

    const struct segment_header *header;
    uint64_t last_serial;
    uint64_t bytes_visited;
    uint64_t retries;
    VECTOR(struct known_family) families;
    const struct known_family *last_family;
    VECTOR(struct found_record) records;
    struct histogram_scratch *histogram;
    struct buffer text;
};

/* As view_at, but it refuses offset 0, and every offset once the reading has visited
   several times what the segment holds: links must then run in a circle. */
static inline const void *reader_at(struct segment_reader *reader, uint64_t offset, uint64_t size)
{
    const void *place = offset ? view_at(reader->view, offset, size) : NULL;
    if (place)
        reader->bytes_visited += size;
    return reader->bytes_visited <= reader->view->size * 4 + (1 << 20) ? place : NULL;
}
