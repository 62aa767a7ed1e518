/* Each of our buckets goes whole into the native bucket that holds its middle. Going by its mean
   would move counts between scrapes, which Prometheus would take for a restart. */
#include "serve/wire/native.h"

#include <math.h>

#include "segment/buckets.h"
#include "snapshot/edges.h"

/* 2^6 buckets to a power of two are 1.09% wide, and a value is within 0.39% of the middle of
   ours. So a quantile is within 1.5%. */
enum { SCHEMA = 6 };

/* Histograms of doubles tell nothing apart below this. */
#define ZERO_THRESHOLD 0x1p-64

static double middle_of(const struct snapshot_metric *metric, uint64_t upper)
{
    bool real = metric_is_real_histogram(metric);
    size_t number = uncut_bucket(real, upper);
    uint64_t highest = uncut_upper(real, number);
    uint64_t lowest = number ? uncut_upper(real, number - 1) + 1 : highest;
    return exported_value(metric, lowest + (highest - lowest) / 2);
}

/* In order of magnitude. */
static void add_bucket(struct native_side *side, double magnitude, uint64_t count)
{
    int32_t index = (int32_t)ceil(log2(magnitude) * (1 << SCHEMA));
    bool is_first = side->spans.count == 0;
    if (is_first || index > side->last_index) {
        int32_t gap = is_first ? index : index - side->last_index - 1;
        if (is_first || gap > 0) {
            Wire__Span *span = vector_push(&side->spans);
            wire__span__init(span);
            span->gap = gap;
        }
        side->spans.items[side->spans.count - 1].length++;
        *vector_push(&side->deltas) = -side->last_count;
        side->last_index = index;
        side->last_count = 0;
    }
    side->deltas.items[side->deltas.count - 1] += (int64_t)count;
    side->last_count += (int64_t)count;
}

static Wire__Span **list_spans(struct native_side *side)
{
    VECTOR_EACH (span, &side->spans)
        *vector_push(&side->span_list) = span;
    return side->span_list.items;
}

void native_fill(struct native *native, const struct snapshot_series *series,
                 Wire__Histogram *histogram)
{
    const struct bucket *buckets = series->distribution.buckets;
    size_t negatives = 0;
    for (size_t i = 0; i < series->distribution.bucket_count; i++) {
        double middle = middle_of(series->metric, buckets[i].upper);
        if (middle > ZERO_THRESHOLD)
            add_bucket(&native->positive, middle, buckets[i].count);
        else if (middle >= -ZERO_THRESHOLD)
            histogram->zero_count += buckets[i].count;
        else
            negatives++;
    }
    for (size_t i = negatives; i-- > 0;)
        add_bucket(&native->negative, -middle_of(series->metric, buckets[i].upper),
                   buckets[i].count);
    histogram->schema = SCHEMA;
    histogram->zero_threshold = ZERO_THRESHOLD;
    histogram->negative_spans = list_spans(&native->negative);
    histogram->n_negative_spans = native->negative.spans.count;
    histogram->negative_deltas = native->negative.deltas.items;
    histogram->n_negative_deltas = native->negative.deltas.count;
    histogram->positive_spans = list_spans(&native->positive);
    histogram->n_positive_spans = native->positive.spans.count;
    histogram->positive_deltas = native->positive.deltas.items;
    histogram->n_positive_deltas = native->positive.deltas.count;
}

static void side_free(struct native_side *side)
{
    vector_free(&side->spans);
    vector_free(&side->span_list);
    vector_free(&side->deltas);
}

void native_free(struct native *native)
{
    side_free(&native->negative);
    side_free(&native->positive);
}
