/* An open-addressed table of names. */
#include "base/name_table.h"

#include <string.h>

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed)
{
    uint64_t hash = 0xcbf29ce484222325U ^ seed;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebU;
    return hash ^ hash >> 31;
}

/* The slot that holds the name, or the empty one where it belongs. */
static uint32_t *find_slot(const struct name_table *table, const char *name, size_t length,
                           uint64_t hash)
{
    for (uint64_t at = hash;; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (!*slot)
            return slot;
        const struct name_entry *entry = &table->entries.items[*slot - 1];
        if (entry->hash == hash && entry->length == length && !memcmp(entry->name, name, length))
            return slot;
    }
}

size_t name_table_find(const struct name_table *table, const char *name, size_t length)
{
    if (!table->slot_count)
        return NAME_NOT_FOUND;
    uint32_t slot = *find_slot(table, name, length, hash_bytes(name, length, 0));
    return slot ? slot - 1 : NAME_NOT_FOUND;
}

static bool grow(struct name_table *table)
{
    size_t slot_count = table->slot_count ? table->slot_count * 2 : 16;
    uint32_t *slots = slot_count <= UINT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    uint32_t number = 0;
    VECTOR_EACH (entry, &table->entries)
        *find_slot(table, entry->name, entry->length, entry->hash) = ++number;
    return true;
}

size_t name_table_add(struct name_table *table, const char *name, size_t length)
{
    if (table->entries.count >= table->slot_count / 2 && !grow(table))
        return NAME_NOT_FOUND;
    uint64_t hash = hash_bytes(name, length, 0);
    uint32_t *slot = find_slot(table, name, length, hash);
    if (*slot)
        return *slot - 1;
    char *copy = malloc(length + 1);
    struct name_entry *entry = copy ? vector_try_push(&table->entries) : NULL;
    if (!entry) {
        free(copy);
        return NAME_NOT_FOUND;
    }
    memcpy(copy, name, length);
    copy[length] = '\0';
    *entry = (struct name_entry){copy, length, hash};
    if (length > table->longest)
        table->longest = length;
    *slot = (uint32_t)table->entries.count;
    return *slot - 1;
}

void name_table_free(struct name_table *table)
{
    VECTOR_EACH (entry, &table->entries)
        free(entry->name);
    vector_free(&table->entries);
    free(table->slots);
    *table = (struct name_table){0};
}
