/* Decides when to push, and which gauges outlive their process. */
#include "serve/push/pusher.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "base/utf8.h"
#include "os/seconds.h"
#include "serve/collect/series_sets.h"
#include "serve/wire/families.h"
#include "snapshot/names.h"

enum {
    HOLD_SECONDS = 300, /* as long as Prometheus looks back for a sample */
    FLUSH_SECONDS = 10,
};

static bool read_labels(struct text_pairs *labels, const struct text_list *texts,
                        struct error *error)
{
    char host[HOST_NAME_MAX + 1] = "";
    if (gethostname(host, sizeof host - 1) != 0)
        return fail_errno(error, "can't find this machine's name");
    text_pairs_set(labels, "job", "tare");
    text_pairs_set(labels, "instance", host);
    VECTOR_EACH (text, texts) {
        OWNED char *copy = copy_text(*text);
        char *value = copy;
        const char *name = text_trim(strsep(&value, "="));
        if (!value || !*(value = text_trim(value)))
            return fail(error, "--push-label %s: it must be NAME=VALUE, with a value", *text);
        if (label_name_problem(name))
            return fail(error, "--push-label %s: the name %s", *text, label_name_problem(name));
        SCOPED(buffer) printable = {0};
        buffer_append_printable(&printable, value);
        if (!text_equals(printable.data, value))
            return fail(error, "--push-label %s: the value must be printable UTF-8", *text);
        text_pairs_set(labels, name, value);
    }
    return true;
}

static void update_figures(struct pusher *pusher)
{
    const struct sender *sender = &pusher->sender;
    snapshot_free(&pusher->figures);
    struct snapshot_process *own = add_program(&pusher->figures, "tare");
    add_number(own, SERIES_GAUGE, OWN_METRIC_PREFIX "push_pending_samples",
               "Samples that wait to be pushed.", (double)sender->pending_samples);
    add_number(own, SERIES_COUNTER, OWN_METRIC_PREFIX "push_sent_samples_total",
               "Samples that the receiver accepted.", (double)sender->sent_samples);
    add_number(own, SERIES_COUNTER, OWN_METRIC_PREFIX "push_dropped_samples_total",
               "Samples that the receiver refused, or that the queue had no room for.",
               (double)sender->dropped_samples);
    add_number(own, SERIES_COUNTER, OWN_METRIC_PREFIX "push_retries_total",
               "Requests that failed and were kept to be sent again.", (double)sender->retries);
}

bool pusher_open(struct pusher *pusher, const struct push_settings *settings, struct error *error)
{
    pusher->interval_seconds = settings->interval_seconds;
    pusher->stream.native = settings->native;
    update_figures(pusher);
    return read_labels(&pusher->stream.labels, &settings->labels, error) &&
           sender_open(&pusher->sender, &settings->receiver, error);
}

static bool lives_on(const struct pusher *pusher, const char *program,
                     const struct snapshot_series *series)
{
    VECTOR_EACH (member, &pusher->collector->accounts.members)
        if (text_equals(member->reading.program, program) && process_find(&member->reading, series))
            return true;
    return false;
}

/* Gauge histograms tell of what is under way, which is nothing once a process has ended. */
static void hold_last_gauges(void *context, const struct snapshot_process *process)
{
    struct pusher *pusher = context;
    bool per_process = pusher->pages->per_process;
    OWNED VECTOR(struct snapshot_series) gauges = {0};
    for (size_t i = 0; i < process->series_count; i++) {
        const struct snapshot_series *series = &process->series[i];
        if (series->metric->type == SERIES_GAUGE && !series->metric->derived &&
            (per_process || !lives_on(pusher, process->program, series)))
            *vector_push(&gauges) = *series;
    }
    struct snapshot_process last = {.pid = process->pid,
                                    .program = process->program,
                                    .series = gauges.items,
                                    .series_count = gauges.count};
    SCOPED(buffer) page = {0};
    (void)families_write(
        &(struct snapshot){.processes = &last, .process_count = 1},
        &(struct exposition_options){.program_label = true, .pid_label = per_process}, &page);
    stream_hold(&pusher->stream, &page, HOLD_SECONDS);
    pusher->has_last_gauges |= gauges.count > 0;
}

void pusher_attach(struct pusher *pusher, struct collector *collector, struct page_options *pages)
{
    pusher->collector = collector;
    pusher->pages = pages;
    collector->on_end = hold_last_gauges;
    collector->listener = pusher;
    pages->more = &pusher->figures;
}

bool pusher_wait(struct pusher *pusher, int first, int second, int milliseconds)
{
    double left = pusher->has_last_gauges ? 0 : fmax(pusher->due - monotonic_seconds(), 0);
    bool ready =
        sender_wait(&pusher->sender, first, second, (int)fmin(milliseconds, ceil(left * 1000)));
    update_figures(pusher);
    return ready;
}

static void push(struct pusher *pusher, double began)
{
    SCOPED(buffer) page = {0};
    page_write(PAGE_PROTOBUF, pusher->collector, pusher->pages, began, &page);
    stream_send(&pusher->stream, &page, &pusher->sender);
    pusher->has_last_gauges = false;
}

void pusher_work(struct pusher *pusher)
{
    double now = monotonic_seconds();
    struct error printed;
    /* Last gauges go with the reading that found them, before the next job can replace them. */
    if (!pusher->has_last_gauges && now < pusher->due)
        return;
    if (pusher->has_last_gauges || collector_refresh(pusher->collector, &printed))
        push(pusher, now);
    pusher->due =
        fmax(now + pusher->interval_seconds, monotonic_seconds() + pusher->interval_seconds / 2);
}

bool pusher_finish(struct pusher *pusher, struct error *error)
{
    struct sender *sender = &pusher->sender;
    uint64_t dropped_before = sender->dropped_samples;
    push(pusher, monotonic_seconds());
    double deadline = monotonic_seconds() + FLUSH_SECONDS;
    for (double left; sender->queue.count > 0 && (left = deadline - monotonic_seconds()) > 0;)
        (void)sender_wait(sender, -1, -1, (int)ceil(left * 1000));
    uint64_t lost = sender->pending_samples + sender->dropped_samples - dropped_before;
    return lost == 0 ||
           fail(error, "remote write: the last %" PRIu64 " samples were not delivered: %s", lost,
                *sender->problem.message ? sender->problem.message : "the receiver is too slow");
}

void pusher_free(struct pusher *pusher)
{
    sender_free(&pusher->sender);
    stream_free(&pusher->stream);
    snapshot_free(&pusher->figures);
}
