/* Publishes numbered records to a JetStream stream while consuming them. */
#ifndef BROKER_LOAD_H
#define BROKER_LOAD_H

#include <nats/nats.h>
#include <stdint.h>

/* Each record starts with this. */
struct stamp {
    uint64_t number;
    uint64_t due_ns;
};

struct load {
    uint64_t records;
    uint64_t record_bytes;
    uint64_t rate; /* records a second; 0 for as many as the broker takes */
};

struct outcome {
    uint64_t sent; /* and acknowledged */
    uint64_t consumed;
    uint64_t duplicates;
    uint64_t errors;
    double seconds;
    uint64_t *latencies_ns; /* one for each consumed record, in room that the caller gives */
};

/* Records that are lost or refused are counted in the outcome, and are no error. */
natsStatus load_run(natsConnection *connection, const struct load *load, struct outcome *outcome);

#endif
