/* Gives series their slots, and publishes them in the segment and takes them out. */
#include "instruments/registry.h"

#include "instruments/clock.h"
#include "instruments/published.h"
#include "os/self.h"

struct registry registry = {
    .lasting = {.take_chunk = lasting_chunk},
    .labels = {.take_chunk = lasting_chunk},
};

size_t stripe_words(const struct tare_family *family)
{
    return kind_stripe_words(family->kind, family->bound_count, family->probe_words);
}

static void link_stripe(struct series_record *record, struct stripe *stripe, uint64_t key,
                        size_t size)
{
    STORE_RELEASE(&stripe->key, key);
    STORE_RELEASE(&stripe->next_and_size, pair_make(record->first_stripe, size));
    STORE_RELEASE(&record->first_stripe, segment_offset_of(stripe));
}

struct stripe *stripe_add(struct arena *arena, const struct entry *entry, uint64_t key)
{
    size_t size = arena == &registry.lanes
                      ? LANE_SIZE
                      : sizeof(struct stripe) + stripe_words(entry->family) * 8;
    struct series_record *record = entry_record(entry);
    /* The common stripe comes with the series, and readers lose nothing if they lose both. */
    bool is_common = !record->first_stripe && key_kind(key) != KIND_PROBE_STRIPED;
    if (is_common && kind_is_histogram(key_kind(key)))
        size += sizeof(struct bucket_range); /* its coarse range */
    struct stripe *stripe =
        is_common ? arena_allocate(arena, size) : segment_allocate_for(record, arena, size);
    if (stripe)
        link_stripe(record, stripe, key, size);
    return stripe;
}

void stripe_free(struct arena *arena, struct stripe *stripe)
{
    arena_free(arena, stripe, pair_high(stripe->next_and_size));
}

size_t shared_stripe_size(enum series_kind kind)
{
    if (kind == KIND_IN_FLIGHT)
        return sizeof(struct shared_stripe);
    if (kind == KIND_GAUGE_HISTOGRAM)
        return offsetof(struct shared_stripe, pages);
    if (kind_is_histogram(kind))
        return offsetof(struct shared_stripe, coarse) + sizeof(void *);
    return kind == KIND_GAUGE ? offsetof(struct shared_stripe, is_near_limit) + 1
                              : offsetof(struct shared_stripe, writer_lock);
}

static bool shared_stripe_add(struct entry *entry, uint64_t key)
{
    size_t size = shared_stripe_size(key_kind(key));
    struct shared_stripe *shared = arena_allocate(&registry.transient, size);
    struct stripe *stripe = shared ? stripe_add(&registry.values, entry, key) : NULL;
    if (!stripe) {
        arena_free(&registry.transient, shared, size);
        return false;
    }
    shared->key = key;
    shared->stripe = stripe;
    shared->family = entry->family;
    shared->references = 1;
    if (key_kind(key) == KIND_GAUGE_HISTOGRAM)
        pthread_mutex_init(&shared->writer_lock, NULL);
    if (kind_is_histogram(key_kind(key)))
        shared->coarse = (struct bucket_range *)(stripe->words + stripe_words(entry->family));
    entry->shared = shared;
    return true;
}

static void free_ranges(const struct shared_stripe *shared)
{
    size_t count = kind_range_limit(key_kind(shared->key));
    const struct histogram_words *words = (const void *)shared->stripe->words;
    for (struct bucket_range *range = segment_at(words->first_range), *next; range; range = next) {
        next = segment_at(range->next);
        if (range->number >= PACKED_RANGE) {
            arena_free(&registry.values, range, sizeof(struct packed_range));
        } else if (range != shared->coarse) {
            arena_free(&registry.values, range, sizeof *range);
            registry.wide_range_count--;
        }
    }
    arena_free(&registry.transient, (void *)shared->ranges, count * sizeof(void *));
}

static void free_lanes(const struct shared_stripe *shared)
{
    for (struct stripe *lane = shared->newest_lane, *next; lane && lane != shared->stripe;
         lane = next) {
        next = segment_at(pair_offset(lane->next_and_size));
        stripe_free(&registry.lanes, lane);
    }
}

void shared_stripe_release(struct shared_stripe *shared)
{
    if (!shared || --shared->references > 0)
        return;
    enum series_kind kind = key_kind(shared->key);
    if (kind == KIND_GAUGE_HISTOGRAM)
        pthread_mutex_destroy(&shared->writer_lock);
    else if (kind == KIND_GAUGE)
        free_lanes(shared);
    else if (kind_is_histogram(kind))
        free_ranges(shared);
    for (unsigned page = 0; kind == KIND_IN_FLIGHT && page < shared->page_count; page++)
        arena_free(&registry.values, shared->pages[page], page_slots(page) * 8);
    stripe_free(&registry.values, shared->stripe);
    arena_free(&registry.transient, shared, shared_stripe_size(kind));
}

static bool publish_family(struct tare_family *family)
{
    if (family->epoch == registry.epoch)
        return true;
    struct family_record fixed = {
        .number = family->number,
        .kind = family->kind,
        .merge = family->merge,
        .label_count = family->label_count,
        .bound_count = family->bound_count,
        .flags = kind_is_probe(family->kind) ? family->probe_part : family->flags,
        .probe_words = family->probe_words,
        .text_size = family->text_size,
    };
    struct family_record *record = arena_allocate(
        &registry.records, sizeof fixed + family->bound_count * 8 + family->text_size);
    if (!record)
        return false;
    words_store((uint64_t *)record, &fixed, sizeof fixed);
    words_store(record->rest, family->bounds, family->bound_count * 8);
    words_store(record->rest + family->bound_count, family->text, family->text_size);
    family->record = segment_offset_of(record);
    family->epoch = registry.epoch;
    return true;
}

/* Packs the entry's values in the order of their sorted names, and returns their size. */
static size_t sort_labels(const struct entry *entry, char *packed)
{
    const struct tare_family *family = entry->family;
    size_t count = kind_is_probe(family->kind) ? 1 : family->label_count;
    const char *values[LABEL_LIMIT];
    labels_split(entry->labels, count, values);
    char *end = packed;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, values[family->sorted_labels[i]]) + 1;
    return (size_t)(end - packed);
}

/* A counter's common stripe follows its labels. */
enum { COUNTER_STRIPE_SIZE = sizeof(struct stripe) + 8 };

static size_t record_size(enum series_kind kind, size_t labels_size)
{
    size_t more = kind_is_probe(kind) ? 8 : kind_is_counter(kind) ? COUNTER_STRIPE_SIZE : 0;
    return sizeof(struct series_record) + words_for(labels_size) * 8 + more;
}

struct stripe *common_counter_stripe(const struct entry *entry)
{
    struct series_record *record = entry_record(entry);
    return (struct stripe *)(record->rest + words_for(pair_high(record->family_and_size)));
}

static void free_record(struct entry *entry)
{
    struct series_record *record = entry_record(entry);
    enum series_kind kind = entry->family->kind;
    if (record && kind_is_probe(kind))
        published_free(&registry.values, record);
    if (record)
        arena_free(&registry.records, record,
                   record_size(kind, pair_high(record->family_and_size)));
    entry->link = 0;
}

static uint64_t *directory_slot(uint32_t slot)
{
    uint64_t *page_offset = &registry.header->directory[slot_page(slot)];
    if (!*page_offset) {
        void *page = segment_take(page_slots(slot_page(slot)) * 8);
        if (!page)
            return NULL;
        STORE_RELEASE(page_offset, segment_offset_of(page));
    }
    return (uint64_t *)segment_at(*page_offset) + slot_position(slot);
}

/* Fills in the record and its shared stripe. Readers can't reach them yet. */
static bool write_record(struct entry *entry, uint64_t key)
{
    entry->link = 0;
    entry->shared = NULL;
    if (!publish_family(entry->family) || !directory_slot(key_slot(key)))
        return false;
    char labels[LABEL_VALUES_LIMIT];
    size_t labels_size = sort_labels(entry, labels);
    enum series_kind kind = key_kind(key);
    struct series_record *record =
        arena_allocate(&registry.records, record_size(kind, labels_size));
    if (!record)
        return false;
    STORE_RELEASE(&record->serial, entry->serial);
    STORE_RELEASE(&record->family_and_size, pair_make(entry->family->record, labels_size));
    words_store(record->rest + kind_is_probe(kind), labels, labels_size);
    entry->link = (uint32_t)(segment_offset_of(record) / 8);
    if (kind_is_counter(kind))
        link_stripe(record, common_counter_stripe(entry), key, COUNTER_STRIPE_SIZE);
    if ((kind_is_shared(kind) || kind_is_histogram(kind)) && !shared_stripe_add(entry, key)) {
        free_record(entry);
        return false;
    }
    return true;
}

static void publish_record(const struct entry *entry, uint64_t key)
{
    struct segment_header *header = registry.header;
    if (entry->family->is_extended)
        key = key_as_kind(key, KIND_EXTENDED);
    STORE_RELEASE(directory_slot(key_slot(key)), pair_make((uint64_t)entry->link * 8, key >> 32));
    if (key_slot(key) >= header->slot_count)
        STORE_RELEASE(&header->slot_count, (uint64_t)key_slot(key) + 1);
}

void registry_extend(const struct entry *entry)
{
    publish_record(entry, key_as_kind(entry->key, KIND_EXTENDED));
}

struct stripe *lane_add(const struct entry *entry)
{
    registry_extend(entry);
    struct stripe *lane = stripe_add(&registry.lanes, entry, entry->key);
    if (lane)
        STORE_RELEASE(&entry->shared->newest_lane, lane);
    return lane;
}

bool registry_open(void)
{
    if (registry.header)
        return true;
    registry.header = segment_create();
    if (!registry.header)
        return false;
    clock_set_up();
    if (!registry.hash_seed) {
        uint64_t random[2];
        random_words(random);
        registry.hash_seed = (random[0] ^ random[1]) | 1 | UINT64_C(1) << 63;
    }
    registry.epoch++;
    registry.writer_count = registry.wide_range_count = 0;
    registry.lanes = (struct arena){.take_chunk = segment_take};
    registry.transient = (struct arena){.take_chunk = transient_chunk};
    registry.records = (struct arena){.take_chunk = segment_take};
    registry.values = (struct arena){.take_chunk = segment_take};

    /* Only a forked child has series already. */
    for (uint32_t slot = 1; slot <= registry.slot_count; slot++) {
        struct entry *entry = entry_at(slot);
        if (entry->key && !write_record(entry, entry->key))
            segment_flag(SEGMENT_LOST_DATA);
    }
    if (registry.restore_values)
        registry.restore_values();
    for (uint32_t slot = 1; slot <= registry.slot_count; slot++) {
        const struct entry *entry = entry_at(slot);
        if (entry->key && entry->link)
            publish_record(entry, entry->key);
    }
    STORE_RELEASE(&registry.header->last_serial, registry.last_serial);
    return true;
}

void registry_close(void)
{
    registry.header = NULL;
    segment_abandon();
    transient_chunks_drop();
}

/* Leaves a slot at the head of the free list. */
static bool find_free_slot(void)
{
    if (registry.first_free)
        return true;
    uint32_t slot = registry.slot_count + 1;
    if (slot >= SLOT_LIMIT)
        return false;
    unsigned page = slot_page(slot);
    if (!registry.pages[page]) {
        struct entry *entries = lasting_chunk(page_slots(page) * sizeof *entries);
        if (!entries)
            return false;
        STORE_RELEASE(&registry.pages[page], entries);
    }
    STORE_RELEASE(&registry.slot_count, slot);
    registry.first_free = slot;
    return true;
}

/* A slot whose generations are spent is never used again, so no key repeats. */
static void free_slot(struct entry *entry, uint64_t key)
{
    arena_free(&registry.labels, entry->labels, (size_t)entry->label_words * 8);
    entry->serial = key;
    if (key_generation(key) < GENERATION_LIMIT) {
        entry->link = registry.first_free;
        registry.first_free = key_slot(key);
    }
}

uint64_t registry_add(struct tare_family *family, const uint64_t *labels, size_t label_words)
{
    if (!registry_open() || !find_free_slot())
        return 0;
    uint64_t *copy = arena_allocate(&registry.labels, label_words * 8);
    if (!copy)
        return 0;
    words_store(copy, labels, label_words * 8);

    uint32_t slot = registry.first_free;
    struct entry *entry = entry_at(slot);
    uint64_t key = key_make(key_generation(entry->serial) + 1, family->kind, slot);
    registry.first_free = entry->link;
    entry->serial = ++registry.last_serial;
    entry->mirrored = 0;
    STORE_RELEASE(&entry->family, family);
    STORE_RELEASE(&entry->labels, copy);
    STORE_RELEASE(&entry->label_words, (uint32_t)label_words);
    if (!write_record(entry, key)) {
        free_slot(entry, key);
        return 0;
    }
    publish_record(entry, key);
    STORE_RELEASE(&registry.header->last_serial, registry.last_serial);
    STORE_RELEASE(&entry->key, key);
    registry.kept_count += family->kept_on_fork;
    return key;
}

/* The stripes of threads stay theirs until they next use the slot: only a stripe's own
   thread knows that it is not in the middle of writing to it. */
void registry_remove(struct entry *entry)
{
    uint64_t key = entry->key;
    STORE_RELEASE(&entry->key, 0);
    if (registry.header && entry->link) {
        /* First, so that a reader that meets reused memory finds the slot changed. */
        STORE_RELEASE(directory_slot(key_slot(key)), 0);
        free_record(entry);
        shared_stripe_release(entry->shared);
    }
    registry.kept_count -= entry->family->kept_on_fork;
    free_slot(entry, key);
}
