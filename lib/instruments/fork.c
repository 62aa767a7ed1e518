/* Saves the values that outlive a fork, and restores them in the child. */
#include "instruments/library.h"
#include "instruments/published.h"
#include "instruments/shelf.h"
#include "instruments/signed_gauge.h"
#include "os/pages.h"

/* For each series, a saved_series, then its words, then its published value. */
struct saved_series {
    uint64_t key;
    uint32_t word_count;
    uint32_t has_value;
    uint64_t value_size;
    uint64_t rest[];
};

static struct {
    unsigned char *bytes;
    size_t size;
    bool failed;
} saved;

static size_t saved_size(const struct saved_series *series)
{
    return sizeof *series + ((size_t)series->word_count + words_for(series->value_size)) * 8;
}

/* Returns the size that the series takes; with no `place`, that is all. */
static size_t save_series(const struct entry *entry, struct saved_series *place)
{
    const struct tare_family *family = entry->family;
    bool is_ring = family->kind == KIND_GAUGE_HISTOGRAM;
    size_t words = is_ring ? family->bound_count + 1 : entry->shared ? stripe_words(family) : 0;
    const struct published_block *value =
        kind_is_probe(family->kind) ? published_current(entry_record(entry)) : NULL;
    struct saved_series fixed = {entry->key, (uint32_t)words, value != NULL,
                                 value ? value->size : 0};
    if (!place)
        return saved_size(&fixed);

    *place = fixed;
    if (is_ring) {
        while (!ring_try_read(entry->shared->stripe->words, place->rest, words))
            ; /* other threads may still be writing */
    } else if (family->kind == KIND_GAUGE) {
        place->rest[0] = (uint64_t)gauge_total(entry->shared);
    } else if (entry->shared) {
        words_load(place->rest, entry->shared->stripe->words, words);
    }
    if (value)
        memcpy(place->rest + words, value->bytes, value->size);
    return saved_size(&fixed);
}

static size_t save_all(unsigned char *bytes)
{
    size_t size = 0;
    for (uint32_t slot = 1; slot <= registry.slot_count; slot++) {
        const struct entry *entry = entry_at(slot);
        if (entry->key && entry->link && entry->family->kept_on_fork)
            size += save_series(entry, bytes ? (struct saved_series *)(bytes + size) : NULL);
    }
    return size;
}

static void discard(void)
{
    if (saved.bytes)
        pages_unmap(saved.bytes, saved.size);
    saved.bytes = NULL;
    saved.failed = false;
}

static bool restore_series(const struct entry *entry, const struct saved_series *series)
{
    if (entry->family->kind == KIND_GAUGE_HISTOGRAM)
        ring_publish(entry->shared->stripe->words, series->rest, series->word_count);
    else if (entry->shared)
        words_store(entry->shared->stripe->words, series->rest, (size_t)series->word_count * 8);
    return !series->has_value ||
           published_replace(&registry.values, entry_record(entry),
                             series->rest + series->word_count, series->value_size);
}

static void restore_values(void)
{
    for (size_t done = 0; saved.bytes && done < saved.size;) {
        const struct saved_series *series = (const struct saved_series *)(saved.bytes + done);
        const struct entry *entry = entry_of(series->key);
        if (entry && entry->link && !restore_series(entry, series))
            saved.failed = true;
        done += saved_size(series);
    }
    if (saved.failed)
        segment_flag(SEGMENT_LOST_DATA);
    discard();
}

/* A child that has made no segment yet still holds what its own parent saved. */
static void save_values(void)
{
    if (!registry.header || registry.kept_count == 0)
        return;
    registry.restore_values = restore_values;
    saved.size = save_all(NULL);
    saved.bytes = pages_map(saved.size);
    saved.failed = !saved.bytes;
    if (saved.bytes)
        save_all(saved.bytes);
}

static void resume_parent(void)
{
    if (registry.header)
        discard();
}

static void resume_child(void)
{
    pages_end_reserve();
    shelves_abandon();
    registry_close();
}

const struct fork_steps fork_steps = {save_values, resume_parent, resume_child};
