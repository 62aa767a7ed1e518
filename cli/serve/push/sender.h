/* Delivers remote write requests in order, one at a time, and never blocks on the receiver. */
#pragma once

#include "util/curl.h"
#include "util/text.h"

struct receiver {
    const char *url;
    const char *token_file; /* or NULL */
    const char *ca_file;    /* or NULL */
};

struct request {
    char *body; /* compressed */
    size_t length;
    size_t samples;
};

/* Zero-initialise to use. It must not move once it is open. */
struct sender {
    struct receiver receiver;
    const struct curl_calls *curl;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers; /* NULL unless the first request is under way */
    char reason[CURL_ERROR_SIZE];
    struct buffer answer;

    VECTOR(struct request) queue;
    size_t queued_bytes;
    double retry_due;
    double backoff_seconds;
    struct error problem; /* the last that was printed; "" after a success */
    long problem_status;
    bool overflowed;

    uint64_t pending_samples, sent_samples, dropped_samples, retries;
};

/* Checks all that can be checked without the network. Free the sender either way. */
bool sender_open(struct sender *sender, const struct receiver *receiver, struct error *error);

/* Queues a packed Wire__Write. */
void sender_add(struct sender *sender, const struct buffer *message, size_t samples);

/* Goes on sending until one of the two descriptors, which may be -1, can be read, or at most
   that long. Gives whether the first can. */
bool sender_wait(struct sender *sender, int first, int second, int milliseconds);

void sender_free(struct sender *sender);
