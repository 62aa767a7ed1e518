/* Flattens families into labelled samples, and cuts those into requests. */
#include "serve/push/stream.h"

#include <math.h>

#include "base/words.h"
#include "os/seconds.h"
#include "serve/wire/families.h"

enum { REQUEST_SAMPLES = 2000, REQUEST_BYTES = 1 << 20 };

/* The NaN that tells Prometheus that a series has ended. */
#define STALE_WORD UINT64_C(0x7ff0000000000002)

struct pass {
    struct stream *stream;
    struct sender *sender; /* NULL when the series are only to be held */
    struct series_set *seen;
    double held_until;
    struct buffer key;
    VECTOR(Wire__Label) labels;
    VECTOR(Wire__Label *) label_list;
    struct buffer request;
    size_t samples; /* in the request */
};

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const Wire__Label *)a)->name, ((const Wire__Label *)b)->name);
}

static bool has_label(const Wire__Metric *metric, const char *name)
{
    for (size_t i = 0; i < metric->n_labels; i++)
        if (text_equals(metric->labels[i]->name, name))
            return true;
    return false;
}

/* As in a scrape, a series' own `job` gives way, and becomes `exported_job`. */
static void make_key(struct pass *pass, const char *name, const Wire__Metric *metric,
                     const char *bound)
{
    const struct text_pairs *common = &pass->stream->labels;
    SCOPED(text_list) renamed = {0};
    pass->labels.count = 0;
    *vector_push(&pass->labels) = label_of("__name__", name);
    if (bound)
        *vector_push(&pass->labels) = label_of("le", bound);
    VECTOR_EACH (pair, common)
        *vector_push(&pass->labels) = label_of(pair->key, pair->value);
    for (size_t i = 0; i < metric->n_labels; i++) {
        Wire__Label label = *metric->labels[i];
        for (bool taken = text_pairs_get(common, label.name); taken;) {
            char *longer = format_text("exported_%s", label.name);
            taken = text_pairs_get(common, longer) || has_label(metric, longer) ||
                    text_list_has(&renamed, longer);
            label.name = *vector_push(&renamed) = longer;
        }
        *vector_push(&pass->labels) = label;
    }
    vector_sort(&pass->labels, compare_labels);
    buffer_truncate(&pass->key, 0);
    VECTOR_EACH (label, &pass->labels) {
        buffer_append(&pass->key, label->name, strlen(label->name) + 1);
        buffer_append(&pass->key, label->value, strlen(label->value) + 1);
    }
    if (pass->key.failed)
        out_of_memory();
}

static void remember(struct series_set *set, const char *key, size_t length,
                     struct known_series known)
{
    size_t number = name_table_intern_bytes(&set->keys, key, length);
    *(number < set->list.count ? &set->list.items[number] : vector_push(&set->list)) = known;
}

static void end_request(struct pass *pass)
{
    if (pass->samples > 0)
        sender_add(pass->sender, &pass->request, pass->samples);
    buffer_truncate(&pass->request, 0);
    pass->samples = 0;
}

/* It sends `native` unless that is NULL, and else the value. */
static void send_sample(struct pass *pass, const char *key, size_t length, double value,
                        Wire__NativeSample *native)
{
    pass->labels.count = pass->label_list.count = 0;
    for (const char *name = key; name < key + length;) {
        const char *text = name + strlen(name) + 1;
        *vector_push(&pass->labels) = label_of(name, text);
        name = text + strlen(text) + 1;
    }
    VECTOR_EACH (label, &pass->labels)
        *vector_push(&pass->label_list) = label;
    Wire__Sample sample = WIRE__SAMPLE__INIT;
    sample.value = value;
    sample.unix_ms = pass->stream->unix_ms;
    Wire__Series series = WIRE__SERIES__INIT;
    series.labels = pass->label_list.items;
    series.n_labels = pass->label_list.count;
    series.sample = native ? NULL : &sample;
    series.native = native;
    Wire__Series *list = &series;
    Wire__Write write = WIRE__WRITE__INIT;
    write.series = &list;
    write.n_series = 1;
    message_append(&pass->request, &write.base);
    if (++pass->samples >= REQUEST_SAMPLES || pass->request.length >= REQUEST_BYTES)
        end_request(pass);
}

static void take_sample(struct pass *pass, double value, Wire__NativeSample *native)
{
    const struct buffer *key = &pass->key;
    value = isnan(value) ? NAN : value; /* a program's own NaN is never the stale one */
    remember(pass->seen, key->data, key->length, (struct known_series){pass->held_until, value});
    if (pass->sender)
        send_sample(pass, key->data, key->length, value, native);
}

static void take_native(struct pass *pass, const Wire__Histogram *histogram)
{
    Wire__NativeSample native = WIRE__NATIVE_SAMPLE__INIT;
    native.count = histogram->count;
    native.sum = histogram->sum;
    native.schema = histogram->schema;
    native.zero_threshold = histogram->zero_threshold;
    native.zero_count = histogram->zero_count;
    native.negative_spans = histogram->negative_spans;
    native.n_negative_spans = histogram->n_negative_spans;
    native.negative_deltas = histogram->negative_deltas;
    native.n_negative_deltas = histogram->n_negative_deltas;
    native.positive_spans = histogram->positive_spans;
    native.n_positive_spans = histogram->n_positive_spans;
    native.positive_deltas = histogram->positive_deltas;
    native.n_positive_deltas = histogram->n_positive_deltas;
    native.unix_ms = pass->stream->unix_ms;
    take_sample(pass, 0, &native);
}

static void take_part(struct pass *pass, const char *name, const char *suffix,
                      const Wire__Metric *metric, const char *bound, double value)
{
    OWNED char *whole = format_text("%s%s", name, suffix);
    make_key(pass, whole, metric, bound);
    take_sample(pass, value, NULL);
}

static void take_metric(struct pass *pass, const char *name, const Wire__Metric *metric)
{
    const Wire__Histogram *histogram = metric->histogram;
    if (!histogram) {
        make_key(pass, name, metric, NULL);
        take_sample(pass, (metric->gauge ? metric->gauge : metric->counter)->value, NULL);
        return;
    }
    SCOPED(buffer) bound = {0};
    for (size_t i = 0; i < histogram->n_classic; i++) {
        buffer_truncate(&bound, 0);
        buffer_append_canonical(&bound, histogram->classic[i]->bound);
        take_part(pass, name, "_bucket", metric, must_have(bound.data),
                  (double)histogram->classic[i]->count_up_to);
    }
    take_part(pass, name, "_bucket", metric, "+Inf", (double)histogram->count);
    take_part(pass, name, "_sum", metric, NULL, histogram->sum);
    take_part(pass, name, "_count", metric, NULL, (double)histogram->count);
    if (pass->stream->native) {
        make_key(pass, name, metric, NULL);
        take_native(pass, histogram);
    }
}

static void take_page(struct pass *pass, const struct buffer *page)
{
    size_t at = 0;
    for (Wire__Family *family; (family = families_next(page, &at));) {
        for (size_t i = 0; i < family->n_metrics; i++)
            take_metric(pass, family->name, family->metrics[i]);
        wire__family__free_unpacked(family, NULL);
    }
}

static void pass_free(struct pass *pass)
{
    buffer_free(&pass->key);
    buffer_free(&pass->request);
    vector_free(&pass->labels);
    vector_free(&pass->label_list);
}

static void series_set_free(struct series_set *set)
{
    name_table_free(&set->keys);
    vector_free(&set->list);
}

void stream_send(struct stream *stream, const struct buffer *page, struct sender *sender)
{
    /* A receiver refuses a sample that is no later than the last, as after the clock is set. */
    int64_t unix_ms = (int64_t)(unix_ns() / 1000000);
    stream->unix_ms = unix_ms > stream->unix_ms ? unix_ms : stream->unix_ms + 1;
    SCOPED(series_set) before = stream->known;
    stream->known = (struct series_set){0};
    SCOPED(pass) pass = {.stream = stream, .sender = sender, .seen = &stream->known};
    take_page(&pass, page);
    double now = monotonic_seconds();
    for (size_t i = 0; i < before.list.count; i++) {
        const struct name_entry *key = &before.keys.entries.items[i];
        if (name_table_find(&stream->known.keys, key->name, key->length) != NAME_NOT_FOUND)
            continue;
        struct known_series known = before.list.items[i];
        if (known.held_until > now)
            remember(&stream->known, key->name, key->length, known);
        else
            known.value = double_from_word(STALE_WORD);
        send_sample(&pass, key->name, key->length, known.value, NULL);
    }
    end_request(&pass);
}

void stream_hold(struct stream *stream, const struct buffer *page, double seconds)
{
    SCOPED(pass) pass = {
        .stream = stream, .seen = &stream->known, .held_until = monotonic_seconds() + seconds};
    take_page(&pass, page);
}

void stream_free(struct stream *stream)
{
    text_pairs_free(&stream->labels);
    series_set_free(&stream->known);
}
