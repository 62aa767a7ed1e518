/* The bodies of /metrics and /snapshot.json, from a collector that has just been refreshed. */
#pragma once

#include "serve/collect/collector.h"
#include "serve/wire/bucket_choices.h"

enum page { PAGE_PROMETHEUS, PAGE_OPENMETRICS, PAGE_PROTOBUF, PAGE_SNAPSHOT, PAGE_COUNT };

struct page_options {
    bool per_process;
    bool native_gauge_histograms;
    struct bucket_choices buckets;
    const struct snapshot *more; /* further figures of the exporter, or NULL */
};

/* `began` is when the refresh began, on the monotonic clock. */
void page_write(enum page page, struct collector *collector, const struct page_options *options,
                double began, struct buffer *out);
