/* Pushes what /metrics shows by Prometheus remote write, with the last gauges of ended jobs. */
#pragma once

#include "serve/http/pages.h"
#include "serve/push/stream.h"

struct push_settings {
    struct receiver receiver;
    double interval_seconds;
    struct text_list labels; /* each NAME=VALUE */
    bool native;
};

/* Zero-initialise to use. It must not move once it is open. */
struct pusher {
    struct sender sender;
    struct stream stream;
    struct collector *collector;
    const struct page_options *pages;
    struct snapshot figures; /* its own, for the pages */
    double interval_seconds;
    double due;
    bool has_last_gauges; /* that are not sent yet */
};

/* Free the pusher either way. */
bool pusher_open(struct pusher *pusher, const struct push_settings *settings, struct error *error);

/* Has it hear of the processes that end, and adds its figures to the pages. */
void pusher_attach(struct pusher *pusher, struct collector *collector, struct page_options *pages);

/* As sender_wait, and no longer than until pusher_work has something to do. */
bool pusher_wait(struct pusher *pusher, int first, int second, int milliseconds);
void pusher_work(struct pusher *pusher);

/* Pushes the collector's last reading, and waits a while. Fails if samples are left unsent. */
bool pusher_finish(struct pusher *pusher, struct error *error);

void pusher_free(struct pusher *pusher);
