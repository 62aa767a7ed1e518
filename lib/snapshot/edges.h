/* The bounds at which Prometheus's classic buckets are counted. */
#pragma once

#include "base/buffer.h"
#include "snapshot/snapshot.h"

/* Ascending values, in the terms of a metric's own buckets. */
struct edges {
    const uint64_t *values;
    size_t count;
};

/* The metric's own bounds, or else powers of two. */
struct edges edges_of(const struct snapshot_metric *metric);

/* An edge or a maximum in the unit that is exported, which for a timer is seconds. */
double exported_value(const struct snapshot_metric *metric, uint64_t value);

/* As OpenMetrics spells a bound, and Prometheus one from protobuf: 0.25, 1.0, 1.048576e+06. */
void buffer_append_canonical(struct buffer *out, double bound);
