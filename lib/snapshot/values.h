/* The reader's half of each publication protocol; private to the reader.

   A series may be removed and its memory reused at any moment, so these can return
   nonsense or READ_DAMAGED for a sound segment. The caller then finds that the series'
   slot has changed, and drops the result. */
#pragma once

#include "snapshot/probe.h"
#include "snapshot/reader_state.h"

/* The stripes of one series, in turn. */
struct stripe_walk {
    const struct known_family *family;
    uint64_t key;
    uint64_t next;
    bool is_extended; /* see KIND_EXTENDED */
};

enum read_result read_series_value(struct segment_reader *reader, struct stripe_walk walk,
                                   struct snapshot_series *series);

/* Fills in the reading's words and value. */
enum read_result read_probe_value(struct segment_reader *reader, struct stripe_walk walk,
                                  uint64_t ring_offset, struct probe_reading *reading);
