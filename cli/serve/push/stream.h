/* Turns protobuf pages into the samples of remote write, as a scrape by Prometheus would. It
   remembers the last page's series, so that it can mark those that have gone as stale. */
#pragma once

#include "serve/push/sender.h"

struct known_series {
    double held_until; /* on the monotonic clock; until then, `value` stands in for the series */
    double value;
};

/* Each key is the series' label names and values in order, every one ended by a NUL. */
struct series_set {
    struct name_table keys;
    VECTOR(struct known_series) list;
};

/* Set the first two members and leave the rest zero. */
struct stream {
    struct text_pairs labels; /* for every series */
    bool native;
    struct series_set known;
    int64_t unix_ms; /* of the last page */
};

/* Queues a sample of each series of the page, of each that is held, and of each that has gone. */
void stream_send(struct stream *stream, const struct buffer *page, struct sender *sender);

/* Keeps the page's gauges in what is sent for that long, or until a sent page has them. */
void stream_hold(struct stream *stream, const struct buffer *page, double seconds);

void stream_free(struct stream *stream);
