/* Hands shards to threads, and fills a thread's table on its first touch of a series. */
#include "instruments/shard.h"

#include <sys/mman.h>

#include "instruments/library.h"

static_assert(sizeof(uintptr_t) == 8, "libtare is for 64-bit machines");
static_assert(offsetof(struct cell, key) == 8UL * TARE_CELL_ID_ &&
                  offsetof(struct cell, words) == 8UL * TARE_CELL_TOTAL_ &&
                  offsetof(struct shared_cell, key) == 0 &&
                  offsetof(struct histogram_writer, key) == 0 &&
                  offsetof(struct histogram_writer, usual_limit) == 8UL * TARE_CELL_LIMIT_ &&
                  offsetof(struct histogram_writer, ranges) == 8UL * TARE_CELL_RANGES_ &&
                  offsetof(struct bucket_range, spare_sum) == 8UL * TARE_RANGE_SPARE_SUM_ &&
                  offsetof(struct bucket_range, buckets) == 8UL * TARE_RANGE_FIRST_BUCKET_,
              "tare/fast_path.h is compiled into programs");

enum { FIRST_TABLE_SIZE = 4096 };

/* A table's pages are mapped but not touched, so a thread pays for the slots it uses. */
struct table_pages {
    uintptr_t *table;
    size_t size;
    struct table_pages *previous;
};

struct shard {
    struct table_pages *pages; /* of its table, then of those that it has outgrown */
    struct arena cells;        /* its own chunks, so that threads share no cache line */
    struct shard *next;
    struct shard *next_idle;
};

static const uintptr_t empty_table[1];
static struct shard *all_shards;
static struct shard *idle_shards;

__thread const uintptr_t *tare_thread_table_ = empty_table;
static THREAD_LOCAL struct shard *own_shard;

static struct shard *adopt_shard(void)
{
    if (own_shard)
        return own_shard;
    struct shard *shard = idle_shards;
    if (shard) {
        idle_shards = shard->next_idle;
    } else {
        shard = arena_allocate(&registry.transient, sizeof *shard);
        if (!shard)
            return NULL;
        shard->cells.take_chunk = segment_take;
        shard->next = all_shards;
        all_shards = shard;
    }
    own_shard = shard;
    if (shard->pages)
        STORE_RELEASE(&tare_thread_table_, shard->pages->table);
    library_watch_thread(shard);
    return shard;
}

void shard_release(void *shard)
{
    if (!library_lock())
        return;
    STORE_RELEASE(&tare_thread_table_, empty_table);
    own_shard = NULL;
    ((struct shard *)shard)->next_idle = idle_shards;
    idle_shards = shard;
    library_unlock();
}

void shards_abandon(void)
{
    STORE_RELEASE(&tare_thread_table_, empty_table);
    own_shard = NULL;
    for (const struct shard *shard = all_shards; shard; shard = shard->next)
        for (const struct table_pages *pages = shard->pages; pages; pages = pages->previous)
            munmap(pages->table, pages->size);
    all_shards = idle_shards = NULL;
}

static bool widen_table(struct shard *shard, uint32_t slot)
{
    struct table_pages *old = shard->pages;
    if (old && slot < old->table[0])
        return true;
    size_t size = FIRST_TABLE_SIZE;
    while (size / 8 - 1 <= slot)
        size *= 2;
    struct table_pages *pages = arena_allocate(&registry.transient, sizeof *pages);
    uintptr_t *table = pages ? pages_map(size) : NULL;
    if (!table) {
        arena_free(&registry.transient, pages, sizeof *pages);
        return false;
    }
    table[0] = size / 8 - 1;
    for (size_t i = 1; old && i <= old->table[0]; i++)
        if (old->table[i])
            table[i] = old->table[i];
    *pages = (struct table_pages){table, size, old};
    shard->pages = pages;
    STORE_RELEASE(&tare_thread_table_, table);
    /* Emptied and not unmapped: this may be a signal handler, and the code that it
       interrupted may be about to look in the old table. */
    if (old)
        madvise(old->table, old->size, MADV_DONTNEED);
    return true;
}

static bool is_histogram(uint64_t key)
{
    return key_kind(key) == KIND_HISTOGRAM || key_kind(key) == KIND_TIMER;
}

/* Frees what the table held for a series that has been removed. */
static void detach(struct shard *shard, void *stale)
{
    uint64_t key = *(const uint64_t *)stale;
    if (kind_is_shared(key_kind(key))) {
        shared_cell_release(stale);
    } else if (is_histogram(key)) {
        struct histogram_writer *writer = stale;
        for (size_t i = 0; i < RANGE_LIMIT; i++)
            arena_free(&shard->cells, writer_range(writer, i), sizeof(struct bucket_range));
        cell_free(&shard->cells, writer->cell);
        arena_free(&registry.transient, writer, sizeof *writer);
    } else {
        cell_free(&shard->cells, stale);
    }
}

static struct histogram_writer *make_writer(struct shard *shard, const struct entry *entry)
{
    struct histogram_writer *writer = arena_allocate(&registry.transient, sizeof *writer);
    struct cell *cell = writer ? cell_add(&shard->cells, entry, entry->key) : NULL;
    if (!cell) {
        arena_free(&registry.transient, writer, sizeof *writer);
        return NULL;
    }
    writer->key = entry->key;
    writer->bounds = entry->family->bounds;
    writer->bound_count = entry->family->bound_count;
    writer->cell = cell;
    return writer;
}

static void *attach(const struct entry *entry)
{
    uint64_t key = entry->key;
    struct shard *shard = registry_open() && entry->link ? adopt_shard() : NULL;
    if (!shard || !widen_table(shard, key_slot(key)))
        return NULL;
    void *found = shard_find(key); /* left by the shard's last thread */
    if (found)
        return found;

    uintptr_t *place = &shard->pages->table[1 + (size_t)key_slot(key)];
    void *stale = (void *)*place; // NOLINT(*-no-int-to-ptr)
    STORE_RELEASE(place, 0);
    if (stale)
        detach(shard, stale);
    if (kind_is_shared(key_kind(key))) {
        entry->shared->references++;
        found = entry->shared;
    } else if (is_histogram(key)) {
        found = make_writer(shard, entry);
    } else {
        found = cell_add(&shard->cells, entry, key);
    }
    STORE_RELEASE(place, (uintptr_t)found);
    return found;
}

void *shard_attach(uint64_t key)
{
    if (!entry_of(key))
        return NULL;
    if (!library_lock()) {
        segment_flag(SEGMENT_LOST_DATA);
        return NULL;
    }
    const struct entry *entry = entry_of(key);
    void *attached = entry ? attach(entry) : NULL;
    if (entry && !attached)
        segment_flag(SEGMENT_LOST_DATA);
    library_unlock();
    return attached;
}

struct bucket_range *shard_add_range(struct histogram_writer *writer, size_t number)
{
    struct bucket_range *range = NULL;
    if (library_lock()) {
        range = arena_allocate(&own_shard->cells, sizeof *range);
        if (range) {
            struct histogram_words *words = (struct histogram_words *)writer->cell->words;
            STORE_RELEASE(&range->number, number);
            STORE_RELEASE(&range->next, words->first_range);
            STORE_RELEASE(&words->first_range, segment_offset_of(range));
            writer->ranges[number] = (uintptr_t)range;
        }
        library_unlock();
    }
    if (!range)
        segment_flag(SEGMENT_LOST_DATA);
    return range;
}
