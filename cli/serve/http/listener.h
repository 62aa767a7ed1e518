/* The listening socket, from the HOST:PORT that a user typed. */
#pragma once

#include "util/error.h"

#define DEFAULT_LISTEN_ADDRESS "127.0.0.1:19464"

struct listener {
    int socket;
    char address[96]; /* as bound, so with the port that 0 stood for */
};

/* Takes HOST:PORT, [IPV6]:PORT, or a bare PORT on 127.0.0.1. Close it even after a failure. */
bool listener_open(struct listener *listener, const char *address, struct error *error);
