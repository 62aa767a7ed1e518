/* One thread publishes, and another consumes. */
#include "load.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SUBJECT "records"
enum { MOST_UNACKNOWLEDGED = 1024, PATIENCE_MS = 10000 };

struct consumer {
    const struct load *load;
    natsSubscription *subscription;
    bool *seen;
    struct outcome *outcome;
    uint64_t finished_ns;
};

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void take(struct consumer *consumer, natsMsg *message)
{
    struct outcome *outcome = consumer->outcome;
    struct stamp stamp = {.number = UINT64_MAX};
    if ((uint64_t)natsMsg_GetDataLength(message) == consumer->load->record_bytes)
        memcpy(&stamp, natsMsg_GetData(message), sizeof stamp);
    if (stamp.number >= consumer->load->records) {
        outcome->errors++;
    } else if (consumer->seen[stamp.number]) {
        outcome->duplicates++;
    } else {
        consumer->seen[stamp.number] = true;
        outcome->latencies_ns[outcome->consumed++] = now_ns() - stamp.due_ns;
    }
}

static void *consume(void *argument)
{
    struct consumer *consumer = argument;
    natsMsg *message;
    while (consumer->outcome->consumed < consumer->load->records &&
           natsSubscription_NextMsg(&message, consumer->subscription, PATIENCE_MS) == NATS_OK) {
        take(consumer, message);
        natsMsg_Destroy(message);
    }
    consumer->finished_ns = now_ns();
    return NULL;
}

/* At a fixed rate a record is timed from when it was due, not from when it was sent. A broker
   that stalls the publisher is then charged for every record that had to wait. */
static uint64_t wait_until_due(const struct load *load, uint64_t started_ns, uint64_t number)
{
    if (!load->rate)
        return now_ns();
    uint64_t due_ns = started_ns + number * 1000000000 / load->rate;
    struct timespec due = {(time_t)(due_ns / 1000000000), (long)(due_ns % 1000000000)};
    while (now_ns() < due_ns)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    return due_ns;
}

static natsStatus publish(jsCtx *context, const struct load *load, uint64_t started_ns)
{
    char *record = malloc(load->record_bytes);
    if (!record)
        return NATS_NO_MEMORY;
    for (uint64_t i = 0; i < load->record_bytes; i++)
        record[i] = (char)('a' + i % 26);
    natsStatus status = NATS_OK;
    for (uint64_t number = 0; number < load->records && status == NATS_OK; number++) {
        struct stamp stamp = {number, wait_until_due(load, started_ns, number)};
        memcpy(record, &stamp, sizeof stamp);
        status = js_PublishAsync(context, SUBJECT, record, (int)load->record_bytes, NULL);
    }
    free(record);
    return status == NATS_OK
               ? js_PublishAsyncComplete(context, &(jsPubOptions){.MaxWait = PATIENCE_MS})
               : status;
}

static natsStatus exchange(jsCtx *context, struct consumer *consumer)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, consume, consumer) != 0)
        return NATS_SYS_ERROR;
    uint64_t started_ns = now_ns();
    natsStatus status = publish(context, consumer->load, started_ns);
    pthread_join(thread, NULL);
    consumer->outcome->seconds = (double)(consumer->finished_ns - started_ns) / 1e9;
    return status;
}

static natsStatus open_stream(jsCtx *context, natsSubscription **subscription)
{
    jsStreamConfig stream;
    jsStreamConfig_Init(&stream);
    stream.Name = "RECORDS";
    stream.Subjects = (const char *[]){SUBJECT};
    stream.SubjectsLen = 1;
    stream.Storage = js_FileStorage;
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Config.AckPolicy = js_AckNone;
    natsStatus status = js_AddStream(NULL, context, &stream, NULL, NULL);
    if (status == NATS_OK)
        status = js_SubscribeSync(subscription, context, SUBJECT, NULL, &options, NULL);
    return status == NATS_OK ? natsSubscription_SetPendingLimits(*subscription, -1, -1) : status;
}

static void count_refusal(jsCtx *context, jsPubAckErr *refusal, void *count)
{
    (void)context, (void)refusal;
    atomic_fetch_add((atomic_uint_fast64_t *)count, 1);
}

natsStatus load_run(natsConnection *connection, const struct load *load, struct outcome *outcome)
{
    /* Static, since the library's thread may still report after a failed run has returned. */
    static atomic_uint_fast64_t refused;
    jsOptions options;
    jsOptions_Init(&options);
    options.PublishAsync.MaxPending = MOST_UNACKNOWLEDGED;
    options.PublishAsync.StallWait = PATIENCE_MS;
    options.PublishAsync.ErrHandler = count_refusal;
    options.PublishAsync.ErrHandlerClosure = &refused;

    jsCtx *context = NULL;
    struct consumer consumer = {
        .load = load, .seen = calloc(load->records, sizeof(bool)), .outcome = outcome};
    natsStatus status =
        consumer.seen ? natsConnection_JetStream(&context, connection, &options) : NATS_NO_MEMORY;
    if (status == NATS_OK)
        status = open_stream(context, &consumer.subscription);
    if (status == NATS_OK)
        status = exchange(context, &consumer);
    outcome->sent = load->records - refused;
    outcome->errors += refused;
    natsSubscription_Destroy(consumer.subscription);
    jsCtx_Destroy(context);
    free(consumer.seen);
    return status;
}
