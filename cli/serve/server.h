/* The exporter: one thread that collects a segment folder and serves it over HTTP. */
#pragma once

#include "serve/push/pusher.h"

struct server_settings {
    const char *folder;
    const char *address;
    double idle_seconds;
    struct page_options pages;
    struct push_settings push; /* with no URL, nothing is pushed */
};

/* Runs until SIGTERM, SIGINT or SIGHUP, which it leaves blocked. */
bool server_run(const struct server_settings *settings, struct error *error);
