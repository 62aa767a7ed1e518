/* The queue, and the retries of remote write 1.0: on a 5xx, a 429 or no answer, with backoff. */
#include "serve/push/sender.h"

#include <math.h>
#include <snappy-c.h>
#include <strings.h>

#include "os/seconds.h"
#include "util/file.h"

enum {
    MOST_QUEUED_BYTES = 64 << 20,
    MOST_TOKEN_BYTES = 64 << 10,
    MOST_CA_BYTES = 16 << 20,
    SHOWN_ANSWER_BYTES = 200,
    TIMEOUT_SECONDS = 30,
    LONGEST_BACKOFF_SECONDS = 5,
    LONGEST_RETRY_AFTER_SECONDS = 300,
};
#define FIRST_BACKOFF_SECONDS 0.1

/* Read for each request, since tokens are rotated. No message shows it. */
static char *read_authorization(const char *path, struct error *error)
{
    SCOPED(buffer) text = {0};
    if (!file_read_text(path, MOST_TOKEN_BYTES, &text, error))
        return NULL;
    const char *token = text.data ? text_trim(text.data) : "";
    bool is_word = *token;
    for (const char *at = token; *at; at++)
        is_word &= *at > ' ' && *at < 0x7f;
    if (is_word)
        return format_text("Authorization: Bearer %s", token);
    error_set(error, "%s must hold the token alone, as one word of ASCII", path);
    return NULL;
}

static size_t keep_answer(char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *answer = context;
    buffer_append(answer, bytes, size * count);
    buffer_truncate(answer, SHOWN_ANSWER_BYTES);
    return size * count;
}

static bool check_receiver(const struct receiver *receiver, const struct curl_calls *curl,
                           struct error *error)
{
    bool is_secure = strncasecmp(receiver->url, "https://", strlen("https://")) == 0;
    CURLU *url = must_have(curl->url());
    bool is_valid = curl->url_set(url, CURLUPART_URL, receiver->url, 0) == CURLUE_OK;
    curl->url_cleanup(url);
    if (!is_valid || (!is_secure && strncasecmp(receiver->url, "http://", strlen("http://")) != 0))
        return fail(error, "--remote-write needs a URL such as https://HOST:9090/api/v1/write");
    if (receiver->ca_file && !is_secure)
        return fail(error, "--push-ca-file needs a URL that begins https://");
    if (text_equals(receiver->token_file, "-") || text_equals(receiver->ca_file, "-"))
        return fail(error, "the token and certificates are read again, so they must be in files");
    SCOPED(buffer) certificates = {0};
    if (receiver->ca_file && !file_read(receiver->ca_file, MOST_CA_BYTES, &certificates, error))
        return fail_within(error, "--push-ca-file");
    OWNED char *header =
        receiver->token_file ? read_authorization(receiver->token_file, error) : NULL;
    return header || !receiver->token_file || fail_within(error, "--push-token-file");
}

bool sender_open(struct sender *sender, const struct receiver *receiver, struct error *error)
{
    const struct curl_calls *curl = curl_load(error);
    if (!curl || !check_receiver(receiver, curl, error))
        return false;
    sender->receiver = *receiver;
    sender->curl = curl;
    sender->multi = must_have(curl->multi_init());
    CURL *easy = sender->easy = must_have(curl->easy_init());
    (void)curl->easy_setopt(easy, CURLOPT_URL, receiver->url);
    (void)curl->easy_setopt(easy, CURLOPT_USERAGENT, "tare/" TARE_RELEASE);
    (void)curl->easy_setopt(easy, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    (void)curl->easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    (void)curl->easy_setopt(easy, CURLOPT_ERRORBUFFER, sender->reason);
    (void)curl->easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_answer);
    (void)curl->easy_setopt(easy, CURLOPT_WRITEDATA, &sender->answer);
    if (receiver->ca_file) {
        (void)curl->easy_setopt(easy, CURLOPT_CAINFO, receiver->ca_file);
        (void)curl->easy_setopt(easy, CURLOPT_CAPATH, (char *)NULL);
    }
    return true;
}

static void remove_request(struct sender *sender, size_t position, uint64_t *tally)
{
    struct request *request = &sender->queue.items[position];
    *tally += request->samples;
    sender->pending_samples -= request->samples;
    sender->queued_bytes -= request->length;
    free(request->body);
    memmove(request, request + 1, (--sender->queue.count - position) * sizeof *request);
}

void sender_add(struct sender *sender, const struct buffer *message, size_t samples)
{
    size_t length = snappy_max_compressed_length(message->length);
    OWNED char *body = allocate(length, 1);
    if (snappy_compress(message->data, message->length, body, &length) != SNAPPY_OK)
        out_of_memory();
    *vector_push(&sender->queue) =
        (struct request){memcpy(allocate(length, 1), body, length), length, samples};
    sender->queued_bytes += length;
    sender->pending_samples += samples;
    /* The first may be under way. */
    while (sender->queued_bytes > MOST_QUEUED_BYTES && sender->queue.count > 2) {
        if (!sender->overflowed)
            print_warning("remote write: %d MiB are waiting, so the oldest samples are dropped",
                          MOST_QUEUED_BYTES >> 20);
        sender->overflowed = true;
        remove_request(sender, 1, &sender->dropped_samples);
    }
}

/* One line for each run of failures that are alike. */
static void report(struct sender *sender, long status, const char *cause, const char *outcome)
{
    if (!*sender->problem.message || status != sender->problem_status)
        print_warning("remote write: %s; %s", cause, outcome);
    sender->problem_status = status;
    error_set(&sender->problem, "%s", cause);
}

static void retry_later(struct sender *sender, long status, const char *cause, double asked_seconds)
{
    report(sender, status, cause, "the samples wait, and will be sent again");
    sender->retries++;
    sender->backoff_seconds =
        fmin(fmax(sender->backoff_seconds * 2, FIRST_BACKOFF_SECONDS), LONGEST_BACKOFF_SECONDS);
    sender->retry_due =
        monotonic_seconds() +
        fmax(sender->backoff_seconds, fmin(asked_seconds, LONGEST_RETRY_AFTER_SECONDS));
}

static void begin_request(struct sender *sender)
{
    const struct curl_calls *curl = sender->curl;
    const char *token_file = sender->receiver.token_file;
    struct error error;
    OWNED char *authorization = token_file ? read_authorization(token_file, &error) : NULL;
    if (token_file && !authorization) {
        retry_later(sender, -1, error.message, 0);
        return;
    }
    const char *const headers[] = {"Content-Type: application/x-protobuf",
                                   "Content-Encoding: snappy",
                                   "X-Prometheus-Remote-Write-Version: 0.1.0",
                                   "Expect:",
                                   authorization,
                                   NULL};
    for (const char *const *header = headers; *header; header++)
        sender->headers = must_have(curl->slist_append(sender->headers, *header));
    const struct request *request = sender->queue.items;
    (void)curl->easy_setopt(sender->easy, CURLOPT_HTTPHEADER, sender->headers);
    (void)curl->easy_setopt(sender->easy, CURLOPT_POSTFIELDSIZE, (long)request->length);
    (void)curl->easy_setopt(sender->easy, CURLOPT_POSTFIELDS, request->body);
    buffer_truncate(&sender->answer, 0);
    if (curl->multi_add_handle(sender->multi, sender->easy) != CURLM_OK)
        out_of_memory();
}

static void detach_request(struct sender *sender)
{
    (void)sender->curl->multi_remove_handle(sender->multi, sender->easy);
    sender->curl->slist_free_all(sender->headers);
    sender->headers = NULL;
}

static void end_request(struct sender *sender, CURLcode result)
{
    const struct curl_calls *curl = sender->curl;
    long status = 0;
    curl_off_t asked_seconds = 0;
    (void)curl->easy_getinfo(sender->easy, CURLINFO_RESPONSE_CODE, &status);
    (void)curl->easy_getinfo(sender->easy, CURLINFO_RETRY_AFTER, &asked_seconds);
    detach_request(sender);
    if (result != CURLE_OK) {
        retry_later(sender, 0, *sender->reason ? sender->reason : curl->easy_strerror(result), 0);
        return;
    }
    const char *answer = sender->answer.data ? text_trim(sender->answer.data) : "";
    OWNED char *cause =
        format_text("the receiver answered %ld%s%s", status, *answer ? ": " : "", answer);
    if (status >= 500 || status == 429) {
        retry_later(sender, status, cause, (double)asked_seconds);
        return;
    }
    bool accepted = status / 100 == 2;
    if (!accepted)
        report(sender, status, cause, "those samples are dropped");
    else if (*sender->problem.message)
        print_warning("remote write works again");
    if (accepted)
        *sender->problem.message = '\0';
    sender->overflowed = false;
    sender->backoff_seconds = 0;
    remove_request(sender, 0, accepted ? &sender->sent_samples : &sender->dropped_samples);
}

bool sender_wait(struct sender *sender, int first, int second, int milliseconds)
{
    const struct curl_calls *curl = sender->curl;
    if (!sender->headers && sender->queue.count > 0 && monotonic_seconds() >= sender->retry_due)
        begin_request(sender);
    if (!sender->headers && sender->queue.count > 0)
        milliseconds =
            (int)fmin(milliseconds, ceil(fmax(sender->retry_due - monotonic_seconds(), 0) * 1000));
    struct curl_waitfd sources[] = {{first, CURL_WAIT_POLLIN, 0}, {second, CURL_WAIT_POLLIN, 0}};
    (void)curl->multi_poll(sender->multi, sources, COUNT_OF(sources), milliseconds, NULL);
    int count;
    (void)curl->multi_perform(sender->multi, &count);
    const CURLMsg *message = curl->multi_info_read(sender->multi, &count);
    if (message && message->msg == CURLMSG_DONE)
        end_request(sender, message->data.result);
    return sources[0].revents;
}

void sender_free(struct sender *sender)
{
    if (!sender->curl)
        return;
    detach_request(sender);
    sender->curl->easy_cleanup(sender->easy);
    (void)sender->curl->multi_cleanup(sender->multi);
    VECTOR_EACH (request, &sender->queue)
        free(request->body);
    vector_free(&sender->queue);
    buffer_free(&sender->answer);
}
