/* Finds series by name and labels. The index catches up with the series that were
   added since its last use, so that a process that is only written out pays nothing. */
#include "snapshot/index.h"

#include <string.h>

#include "base/buffer.h"
#include "base/name_table.h"

struct series_index {
    uint64_t *slots; /* half of a hash, above the series' position plus one; or 0 */
    size_t slot_count;
    size_t series_seen;

    /* Each metric under its name alone, if it is the first, and under its name with
       its label names. */
    struct name_table metric_keys;
    VECTOR(const struct snapshot_metric *) metrics;
    size_t metrics_seen; /* the series whose metrics are in the table */
    struct buffer key;
};

void process_drop_index(struct snapshot_process *process)
{
    struct series_index *index = process->index;
    if (!index)
        return;
    free(index->slots);
    name_table_free(&index->metric_keys);
    vector_free(&index->metrics);
    buffer_free(&index->key);
    free(index);
    process->index = NULL;
}

static struct series_index *index_of(struct snapshot_process *process)
{
    if (!process->index)
        process->index = calloc(1, sizeof *process->index);
    return process->index;
}

static bool same_name(const struct snapshot_metric *a, const struct snapshot_metric *b)
{
    if (a == b)
        return true;
    if (a->label_count != b->label_count || strcmp(a->name, b->name) != 0)
        return false;
    for (size_t i = 0; i < a->label_count; i++)
        if (strcmp(a->label_names[i], b->label_names[i]) != 0)
            return false;
    return true;
}

static bool same_series(const struct snapshot_series *a, const struct snapshot_series *b,
                        bool by_origin)
{
    if (by_origin && a->metric->derived != b->metric->derived)
        return false;
    return a->labels_size == b->labels_size && memcmp(a->labels, b->labels, a->labels_size) == 0 &&
           same_name(a->metric, b->metric);
}

static uint32_t hash_series(const struct snapshot_series *series)
{
    const struct snapshot_metric *metric = series->metric;
    uint64_t hash = hash_bytes(metric->name, strlen(metric->name), 0);
    for (size_t i = 0; i < metric->label_count; i++)
        hash = hash_bytes(metric->label_names[i], strlen(metric->label_names[i]), hash);
    return (uint32_t)hash_bytes(series->labels, series->labels_size, hash);
}

static void place(struct series_index *index, uint64_t entry)
{
    size_t at = (size_t)(entry >> 32);
    while (index->slots[at & (index->slot_count - 1)])
        at++;
    index->slots[at & (index->slot_count - 1)] = entry;
}

static bool catch_up(struct series_index *index, const struct snapshot_process *process)
{
    if (process->series_count >= index->slot_count / 2) {
        size_t slot_count = 16;
        while (slot_count / 2 <= process->series_count)
            slot_count *= 2;
        uint64_t *old = index->slots;
        size_t old_count = index->slot_count;
        uint64_t *slots = calloc(slot_count, sizeof *slots);
        if (!slots)
            return false;
        index->slots = slots;
        index->slot_count = slot_count;
        for (size_t i = 0; i < old_count; i++)
            if (old[i])
                place(index, old[i]);
        free(old);
    }
    for (; index->series_seen < process->series_count; index->series_seen++)
        place(index, (uint64_t)hash_series(&process->series[index->series_seen]) << 32 |
                         (index->series_seen + 1));
    return true;
}

static struct snapshot_series *find(struct snapshot_process *process,
                                    const struct snapshot_series *like, bool by_origin)
{
    struct series_index *index = index_of(process);
    if (!index || !catch_up(index, process)) {
        for (size_t i = 0; i < process->series_count; i++)
            if (same_series(&process->series[i], like, by_origin))
                return &process->series[i];
        return NULL;
    }
    uint32_t hash = hash_series(like);
    for (size_t at = hash;; at++) {
        uint64_t entry = index->slots[at & (index->slot_count - 1)];
        if (!entry)
            return NULL;
        struct snapshot_series *series = &process->series[(uint32_t)entry - 1];
        if (entry >> 32 == hash && same_series(series, like, by_origin))
            return series;
    }
}

struct snapshot_series *process_find(struct snapshot_process *process,
                                     const struct snapshot_series *like)
{
    return find(process, like, false);
}

bool process_repeats(struct snapshot_process *process, const struct snapshot_series *series)
{
    return find(process, series, true) != series;
}

static bool make_key(struct buffer *key, const struct snapshot_metric *metric)
{
    buffer_truncate(key, 0);
    buffer_append(key, metric->name, strlen(metric->name) + 1);
    for (size_t i = 0; i < metric->label_count; i++)
        buffer_append(key, metric->label_names[i], strlen(metric->label_names[i]) + 1);
    return !key->failed;
}

static bool remember_under(struct series_index *index, const char *key, size_t length,
                           const struct snapshot_metric *metric)
{
    if (name_table_find(&index->metric_keys, key, length) != NAME_NOT_FOUND)
        return true;
    const struct snapshot_metric **item = vector_try_push(&index->metrics);
    if (!item)
        return false;
    *item = metric;
    if (name_table_add(&index->metric_keys, key, length) != NAME_NOT_FOUND)
        return true;
    index->metrics.count--;
    return false;
}

static bool remember(struct series_index *index, const struct snapshot_metric *metric)
{
    return make_key(&index->key, metric) &&
           remember_under(index, metric->name, strlen(metric->name), metric) &&
           remember_under(index, index->key.data, index->key.length, metric);
}

bool process_adopt_metric(struct snapshot_process *process, const struct snapshot_metric *like,
                          const struct snapshot_metric **metric)
{
    struct series_index *index = index_of(process);
    if (!index)
        return false;
    for (; index->metrics_seen < process->series_count; index->metrics_seen++) {
        const struct snapshot_series *series = &process->series[index->metrics_seen];
        bool repeats = index->metrics_seen > 0 && series[-1].metric == series->metric;
        if (!repeats && !remember(index, series->metric))
            return false;
    }
    *metric = NULL;
    size_t found = name_table_find(&index->metric_keys, like->name, strlen(like->name));
    if (found < index->metrics.count && !metrics_agree(index->metrics.items[found], like))
        return true;
    if (!make_key(&index->key, like))
        return false;
    found = name_table_find(&index->metric_keys, index->key.data, index->key.length);
    if (found < index->metrics.count) {
        if (metrics_agree(index->metrics.items[found], like))
            *metric = index->metrics.items[found];
        return true;
    }
    *metric = process_add_metric(process, like);
    return *metric && remember(index, *metric);
}
