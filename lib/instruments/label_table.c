/* Adds series to a family's table and takes them out. It is never more than half full. */
#include "instruments/label_table.h"

#include "os/pages.h"

enum { OWN_PAGES_SIZE = 16 << 10 };

static size_t table_size(size_t place_count)
{
    return sizeof(struct label_table) + place_count * 8;
}

struct label_table *label_table_new(size_t place_count)
{
    size_t size = table_size(place_count);
    struct label_table *table =
        size >= OWN_PAGES_SIZE ? pages_map(size) : arena_allocate(&registry.lasting, size);
    if (table)
        table->mask = place_count - 1;
    return table;
}

static void insert(struct label_table *table, uint64_t place)
{
    uint64_t at = place >> 32;
    while (table->places[at & table->mask])
        at++;
    STORE_RELEASE(&table->places[at & table->mask], place);
}

static bool make_room(struct tare_family *family)
{
    struct label_table *old = family->table;
    size_t place_count = old->mask + 1;
    if (family->series_count < place_count / 2)
        return true;
    struct label_table *table = label_table_new(place_count * 2);
    if (!table)
        return false;
    for (size_t i = 0; i < place_count; i++)
        if (old->places[i])
            insert(table, old->places[i]);
    STORE_RELEASE(&family->table, table);
    /* A search that is still in the old table then finds it empty, and tries again. */
    if (table_size(place_count) >= OWN_PAGES_SIZE)
        pages_empty(old, table_size(place_count));
    return true;
}

static void note_change(struct tare_family *family)
{
    STORE_RELEASE(&family->changes, family->changes + 1);
}

uint64_t label_table_add(struct tare_family *family, const struct label_key *labels)
{
    note_change(family);
    uint64_t key = make_room(family) ? registry_add(family, labels->words, labels->word_count) : 0;
    if (key) {
        insert(family->table, (uint64_t)labels->hash << 32 | key_slot(key));
        STORE_RELEASE(&family->series_count, family->series_count + 1);
    }
    note_change(family);
    return key;
}

/* Later places move back into the gap, so that churn leaves no tombstones. */
void label_table_remove(struct tare_family *family, uint32_t slot, uint32_t hash)
{
    struct label_table *table = family->table;
    uint64_t mask = table->mask;
    uint64_t gap = hash & mask;
    while ((uint32_t)table->places[gap] != slot)
        gap = (gap + 1) & mask;
    note_change(family);
    for (uint64_t at = (gap + 1) & mask; table->places[at]; at = (at + 1) & mask) {
        uint64_t home = table->places[at] >> 32;
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            STORE_RELEASE(&table->places[gap], table->places[at]);
            gap = at;
        }
    }
    STORE_RELEASE(&table->places[gap], 0);
    STORE_RELEASE(&family->series_count, family->series_count - 1);
    registry_remove(entry_at(slot));
    note_change(family);
}
