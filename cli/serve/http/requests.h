/* Answers HTTP requests. One for a page waits, suspended, for the next reading of the
   folder: so no answer is older than its request, and a crowd costs one reading. */
#pragma once

#include "serve/http/clients.h"

/* Set the first three members and leave the rest zero. */
struct requests {
    struct collector *collector;
    struct page_options options;
    struct clients clients;
    size_t waiting_count;
    uint64_t events; /* connections and requests so far */
    uint64_t last_body_number;
    size_t last_page_bytes[PAGE_COUNT];
};

/* A server with no thread of its own, which takes over the socket; NULL if it can't start. */
struct MHD_Daemon *requests_start(struct requests *requests, int listening_socket,
                                  unsigned idle_seconds);

/* Reads the folder and answers all who wait. None may be waiting when the server stops. */
void requests_answer_waiting(struct requests *requests);
