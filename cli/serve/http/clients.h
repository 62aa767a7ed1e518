/* The open connections, and the limits that keep stalled ones from costing the rest
   anything: the client that has been stuck longest makes room for a new one. */
#pragma once

#include <microhttpd.h>

#include "serve/http/pages.h"

enum {
    MOST_CLIENTS = 256,
    MOST_REQUEST_BYTES = 16 << 10,
    /* Pages that clients are still fetching may take this much, or be this many. */
    MOST_UNSENT_BYTES = 64 << 20,
    UNSENT_PAGES_ALWAYS_ALLOWED = 4,
};

struct client {
    struct MHD_Connection *connection;
    int socket;
    bool dropped;
    double since; /* when it connected, or last began or finished taking a page */

    /* Set while it is suspended until the next reading of the folder. */
    bool waiting;
    enum page page;
    bool gzip;

    /* The body that it is taking, which others may share; 0 for none. */
    uint64_t body_number;
    size_t body_bytes;
};

/* Set `limit` and leave the rest zero. */
struct clients {
    size_t limit;
    VECTOR(struct client *) list;
};

struct client *clients_add(struct clients *clients, struct MHD_Connection *connection, int socket);
void clients_remove(struct clients *clients, struct client *client);

/* Notes that the client begins to take a body, or with 0 that it has finished one. */
void client_set_body(struct client *client, uint64_t number, size_t bytes);

/* Drops the clients of the oldest bodies while those are past their limits. */
void clients_limit_unsent(struct clients *clients);

/* Drops those that have not sent a whole request in this time, however it trickles in. */
void clients_drop_idle(struct clients *clients, double seconds);
