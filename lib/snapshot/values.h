/* The reader's half of each publication protocol; private to the reader.

   A series may be removed and its memory reused at any moment, so these can return
   nonsense or READ_DAMAGED for a sound segment. The caller then finds that the series'
   slot has changed, and drops the result. */
#ifndef TARE_SNAPSHOT_VALUES_H
#define TARE_SNAPSHOT_VALUES_H

#include "snapshot/probe.h"
#include "snapshot/reader.h"

/* As view_at, but it refuses offset 0, and every offset once the reading has visited
   several times what the segment holds: links must then run in a circle. */
static inline const void *reader_at(struct segment_reader *reader, uint64_t offset, uint64_t size)
{
    const void *place = offset ? view_at(reader->view, offset, size) : NULL;
    if (place)
        reader->bytes_visited += size;
    return reader->bytes_visited <= reader->view->size * 4 + (1 << 20) ? place : NULL;
}

/* The stripes of one series, in turn. */
struct stripe_walk {
    const struct known_family *family;
    uint64_t key;
    uint64_t next;
};

enum read_result read_series_value(struct segment_reader *reader, struct stripe_walk walk,
                                   struct snapshot_series *series);

/* Fills in the reading's words and value. */
enum read_result read_probe_value(struct segment_reader *reader, struct stripe_walk walk,
                                  uint64_t ring_offset, struct probe_reading *reading);

#endif
