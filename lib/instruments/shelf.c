/* Hands shelves to threads, and fills a thread's table on its first touch of a series. */
#include "instruments/shelf.h"

#include "instruments/histogram_writer.h"
#include "instruments/library.h"
#include "os/pages.h"

static_assert(sizeof(uintptr_t) == 8, "libtare is for 64-bit machines");
static_assert(offsetof(struct stripe, key) == 8UL * TARE_CELL_ID_ &&
                  offsetof(struct stripe, words) == 8UL * TARE_CELL_TOTAL_ &&
                  offsetof(struct shared_stripe, key) == 0,
              "tare/fast_path.h is compiled into programs");

enum { FIRST_TABLE_SIZE = 4096 };

/* A table's pages are mapped but not touched, so a thread pays for the slots it uses. */
struct table_pages {
    uintptr_t *table;
    size_t size;
    struct table_pages *previous;
};

struct shelf {
    struct thread_watch watch; /* first, so that the call can find the rest */
    struct table_pages *pages; /* of its table, then of those that it has outgrown */
    struct arena stripes;      /* its own chunks, so that threads share no cache line */
    struct shelf *next;
    struct shelf *next_idle;
};

static const uintptr_t empty_table[1];
static struct shelf *all_shelves;
static struct shelf *idle_shelves;

__thread const uintptr_t *tare_thread_table_ = empty_table;
static THREAD_LOCAL struct shelf *own_shelf;

/* The shelf, with all its counts, goes to the next new thread. */
static void release_shelf(struct thread_watch *watch)
{
    struct shelf *shelf = (struct shelf *)watch;
    if (!library_lock())
        return;
    STORE_RELEASE(&tare_thread_table_, empty_table);
    own_shelf = NULL;
    shelf->next_idle = idle_shelves;
    idle_shelves = shelf;
    library_unlock();
}

static struct shelf *adopt_shelf(void)
{
    if (own_shelf)
        return own_shelf;
    struct shelf *shelf = idle_shelves;
    if (shelf) {
        idle_shelves = shelf->next_idle;
    } else {
        shelf = arena_allocate(&registry.transient, sizeof *shelf);
        if (!shelf)
            return NULL;
        shelf->stripes.take_chunk = segment_take;
        shelf->watch.exited = release_shelf;
        shelf->next = all_shelves;
        all_shelves = shelf;
    }
    own_shelf = shelf;
    if (shelf->pages)
        STORE_RELEASE(&tare_thread_table_, shelf->pages->table);
    library_watch_thread(&shelf->watch);
    return shelf;
}

void shelves_abandon(void)
{
    STORE_RELEASE(&tare_thread_table_, empty_table);
    own_shelf = NULL;
    for (const struct shelf *shelf = all_shelves; shelf; shelf = shelf->next)
        for (const struct table_pages *pages = shelf->pages; pages; pages = pages->previous)
            pages_unmap(pages->table, pages->size);
    all_shelves = idle_shelves = NULL;
}

struct arena *shelf_arena(void)
{
    return &own_shelf->stripes;
}

void shelf_replace(uint64_t key, void *cell)
{
    STORE_RELEASE(&own_shelf->pages->table[1 + (size_t)key_slot(key)], (uintptr_t)cell);
}

static bool widen_table(struct shelf *shelf, uint32_t slot)
{
    struct table_pages *old = shelf->pages;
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
    shelf->pages = pages;
    STORE_RELEASE(&tare_thread_table_, table);
    /* Emptied and not unmapped: this may be a signal handler, and the code that it
       interrupted may be about to look in the old table. */
    if (old)
        pages_empty(old->table, old->size);
    return true;
}

/* Frees what the table held for a series that has been removed. */
static void detach(struct shelf *shelf, void *stale)
{
    enum series_kind kind = key_kind(*(const uint64_t *)stale);
    struct shared_stripe *shared = stale;
    if (kind == KIND_GAUGE && shared->origin) {
        shared_stripe_release(shared->origin);
        arena_free(&registry.transient, shared, shared_stripe_size(kind));
    } else if (kind_is_shared(kind)) {
        shared_stripe_release(shared);
    } else if (kind_is_histogram(kind)) {
        writer_free(writer_of(stale));
    } else {
        stripe_free(&shelf->stripes, stale);
    }
}

static void *attach(const struct entry *entry)
{
    uint64_t key = entry->key;
    struct shelf *shelf = registry_open() && entry->link ? adopt_shelf() : NULL;
    if (!shelf || !widen_table(shelf, key_slot(key)))
        return NULL;
    void *found = shelf_find(key); /* left by the shelf's last thread */
    if (found)
        return found;

    uintptr_t *place = &shelf->pages->table[1 + (size_t)key_slot(key)];
    void *stale = (void *)*place; // NOLINT(*-no-int-to-ptr)
    STORE_RELEASE(place, 0);
    if (stale)
        detach(shelf, stale);
    if (kind_is_shared(key_kind(key))) {
        entry->shared->references++;
        found = entry->shared;
    } else if (kind_is_histogram(key_kind(key))) {
        struct histogram_writer *writer = writer_new(entry, NULL);
        found = writer ? &writer->key : NULL;
    } else {
        found = stripe_add(&shelf->stripes, entry, key);
    }
    STORE_RELEASE(place, (uintptr_t)found);
    return found;
}

void *shelf_attach(uint64_t key)
{
    if (!entry_of(key))
        return NULL;
    if (!library_lock()) {
        segment_flag(SEGMENT_LOST_DATA);
        return NULL;
    }
    const struct entry *entry = entry_of(key);
    void *attached = entry ? attach(entry) : NULL;
    if (entry && !attached && !kind_is_counter(key_kind(key)))
        segment_flag(SEGMENT_LOST_DATA);
    library_unlock();
    return attached;
}
