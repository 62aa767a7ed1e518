/* A probe's records are series of a family that no lookup reaches. */
#include "instruments/probe_record.h"

#include "instruments/library.h"

static struct tare_family *family_for(struct probe_record_type *type)
{
    if (type->family || type->word_count > PROBE_WORD_LIMIT ||
        registry.family_count == FAMILY_LIMIT)
        return type->family;
    size_t text_size = strlen(type->probe) + 2; /* the name, and an empty help */
    struct tare_family *family = arena_allocate(&registry.lasting, sizeof *family + text_size);
    if (!family)
        return NULL;
    family->kind = type->striped ? KIND_PROBE_STRIPED : KIND_PROBE_SHARED;
    family->text = memcpy(family + 1, type->probe, text_size - 1);
    family->text_size = text_size;
    family->probe_part = type->part;
    family->probe_words = type->word_count;
    family->kept_on_fork = type->kept_on_fork;
    family->number = registry.family_count++;
    type->family = family;
    return family;
}

uint64_t probe_record_new(struct probe_record_type *type, const char *name)
{
    uint64_t padded[LABEL_VALUES_LIMIT / 8];
    size_t size = name ? strnlen(name, sizeof padded) + 1 : 0;
    if (size == 0 || size > sizeof padded)
        return library_fail("%s: a name is needed, of at most %zu bytes", type->probe,
                            sizeof padded - 1);
    words_store(padded, name, size);
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    struct tare_family *family = family_for(type);
    uint64_t key = family ? registry_add(family, padded, words_for(size)) : 0;
    library_unlock();
    if (!key)
        library_fail(OUT_OF_MEMORY);
    return key;
}

void probe_record_remove(uint64_t key)
{
    if (!kind_is_probe(key_kind(key)) || !library_lock())
        return;
    struct entry *entry = entry_of(key);
    if (entry)
        registry_remove(entry);
    library_unlock();
}

static const struct entry *open_record(uint64_t key)
{
    return kind_is_probe(key_kind(key)) ? open_entry(key) : NULL;
}

bool probe_record_publish(uint64_t key, const void *bytes, size_t size)
{
    if (size > PUBLISHED_SIZE_LIMIT)
        return library_fail("%zu bytes is more than a record holds (%d)", size,
                            PUBLISHED_SIZE_LIMIT);
    if (!library_lock()) {
        segment_flag(SEGMENT_LOST_DATA);
        return library_fail(INTERRUPTED_LIBRARY);
    }
    const struct entry *entry = open_record(key);
    bool published = entry && published_replace(&registry.values, entry_record(entry), bytes, size);
    if (entry && !published) {
        segment_flag(SEGMENT_LOST_DATA);
        library_fail(OUT_OF_MEMORY);
    }
    library_unlock();
    return published;
}

void probe_record_patch(uint64_t key, const uint64_t *words, size_t size,
                        struct published_changes *changes)
{
    const struct entry *entry = open_record(key);
    if (entry && !published_patch(&registry.values, entry_record(entry), words, size, changes))
        segment_flag(SEGMENT_LOST_DATA);
}

static void sum_stripes(const struct entry *entry, uint64_t *sums)
{
    size_t count = entry->family->probe_words;
    memset(sums, 0, count * 8);
    for (const struct stripe *stripe = segment_at(entry_record(entry)->first_stripe); stripe;
         stripe = segment_at(pair_offset(stripe->next_and_size))) {
        uint64_t words[PROBE_WORD_LIMIT];
        while (!ring_try_read(stripe->words, words, count))
            ; /* its thread is still adding */
        for (size_t i = 0; i < count; i++)
            sums[i] = saturating_add(sums[i], words[i]);
    }
}

bool probe_record_read(uint64_t key, uint64_t *words)
{
    if (!library_lock())
        return false;
    const struct entry *entry = open_record(key);
    if (entry && entry->shared)
        words_load(words, entry->shared->stripe->words, entry->family->probe_words);
    else if (entry)
        sum_stripes(entry, words);
    library_unlock();
    return entry != NULL;
}
