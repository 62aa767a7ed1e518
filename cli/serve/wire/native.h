/* A distribution's buckets as those of a Prometheus native histogram. */
#pragma once

#include <prometheus.pb-c.h>

#include "snapshot/snapshot.h"
#include "util/memory.h"

/* The buckets on one side of zero. */
struct native_side {
    VECTOR(Wire__Span) spans;
    VECTOR(Wire__Span *) span_list;
    VECTOR(int64_t) deltas;
    int32_t last_index;
    int64_t last_count;
};

/* Zero-initialise to use. */
struct native {
    struct native_side negative, positive;
};

/* Sets the native fields of `histogram`, which then point into `native`. The series' count must
   fit in 63 bits. */
void native_fill(struct native *native, const struct snapshot_series *series,
                 Wire__Histogram *histogram);
void native_free(struct native *native);
