/* The process's families and series, in private memory, and their publication in the
   segment. The private copy is what lets a forked child build a segment of its own.
   The caller holds the library's lock, except as noted. */
#pragma once

#include <pthread.h>
#include <tare/family.h>

#include "segment/arena.h"
#include "segment/segment.h"

struct label_table;

struct tare_family {
    /* Lookups load these four with no lock. */
    struct label_table *table;
    uint64_t changes; /* odd while the table is being changed */
    size_t series_count;
    uint64_t overflow_key;

    /* These never change. */
    enum series_kind kind;
    tare_merge merge;
    size_t max_series;
    size_t label_count;
    size_t bound_count;
    const uint64_t *bounds; /* followed by UINT64_MAX */
    uint64_t flags;         /* as in tare_family_options */
    bool is_extended;       /* see KIND_EXTENDED */
    uint64_t hash_seed;
    const char *text; /* name, help, and the label names in strcmp order, each with its NUL */
    size_t text_size;
    uint8_t sorted_labels[LABEL_LIMIT]; /* the label's position as declared, for each in `text` */
    uint32_t probe_part;
    uint32_t probe_words;
    bool kept_on_fork;
    uint32_t number;

    uint64_t overflow_counter; /* the key of its series of tare_overflows_total */
    uint64_t rejected_counter; /* and of tare_rejected_total */
    const uint8_t *passed;     /* see TARE_CELL_PASSED_; made when a series first gets busy */
    uint64_t record;           /* offset of its family_record, while `epoch` is the registry's */
    uint64_t epoch;
};

/* A series' common stripe, unless it is a counter's. A thread's table holds a reference, so a
   thread that is preempted in mid-record can't write into memory that has been reused. */
struct shared_stripe {
    uint64_t key;
    struct stripe *stripe;
    const struct tare_family *family;
    size_t references;
    /* Each kind has room only for its own. */
    union {
        struct {
            pthread_mutex_t writer_lock; /* a gauge histogram's */
            uint64_t *pages[IN_FLIGHT_PAGES];
            unsigned page_count;
        };
        struct {
            /* A histogram's, by number, of either sort. NULL until the series is used. */
            struct bucket_range **ranges;
            struct bucket_range *coarse;
        };
        /* A signed gauge's. A thread with a lane has a copy that holds only the key and the
           first three of these. */
        struct {
            uint64_t *lane;
            const bool *halt;
            struct shared_stripe *origin;
            struct stripe *newest_lane;
            uint32_t collisions;
            bool is_near_limit;
        };
    };
};

/* A slot. Entries never move, so a lookup loads the first four members with no lock, and
   trusts them if `key` was the same before and after. */
struct entry {
    uint64_t key; /* 0 while the slot is free */
    struct tare_family *family;
    uint64_t *labels; /* the values as declared, each ended and padded to a word by NULs */
    uint32_t label_words;
    uint32_t link;   /* offset of its series_record over 8; if free, the next free slot */
    uint64_t serial; /* if free, the last key, for its generation */
    struct shared_stripe *shared;
    uint64_t mirrored; /* the total that a counter was last given to follow */
};

struct registry {
    struct entry *pages[DIRECTORY_PAGES];
    uint32_t slot_count; /* the highest slot ever used */
    uint32_t first_free;
    uint32_t family_count;
    uint64_t last_serial;
    uint64_t hash_seed;
    size_t kept_count; /* series whose values a forked child keeps */
    /* Set at a fork. It is called when a new segment has its records, before readers see them. */
    void (*restore_values)(void);
    struct arena lasting; /* private memory */
    struct arena labels;  /* private, and only ever accessed atomically */

    /* These are lost in a forked child, which starts a new epoch. */
    uint64_t epoch;
    struct segment_header *header; /* NULL until the segment is needed */
    struct arena transient;        /* private memory */
    struct arena records;          /* the segment: names, apart from values */
    struct arena values;           /* the segment: values that no one thread owns */
    size_t wide_range_count;       /* of the common stripes' bucket_ranges */
    size_t writer_count;           /* of histograms' stripes that have one writer */
    struct arena lanes;            /* the segment: blocks of LANE_SIZE, each a stripe of one word */
};

extern struct registry registry;

enum { LANE_SIZE = CHUNK_ALIGNMENT };

/* The slot must have been used. Needs no lock. */
static inline struct entry *entry_at(uint32_t slot)
{
    return &LOAD_ACQUIRE(&registry.pages[slot_page(slot)])[slot_position(slot)];
}

/* The entry of a series that exists, or NULL. Without the lock it may be gone by now. */
static inline struct entry *entry_of(uint64_t key)
{
    uint32_t slot = key_slot(key);
    if (slot == 0 || slot > LOAD_ACQUIRE(&registry.slot_count))
        return NULL;
    struct entry *entry = entry_at(slot);
    return LOAD_ACQUIRE(&entry->key) == key ? entry : NULL;
}

static inline struct series_record *entry_record(const struct entry *entry)
{
    return segment_at((uint64_t)entry->link * 8);
}

/* Points `values` at each of the `count` values in labels that are laid out as in an entry. */
static inline void labels_split(const uint64_t *labels, size_t count, const char **values)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = (const char *)labels;
        labels += words_for(strlen(values[i]) + 1);
    }
}

/* Makes the segment if there is none, with every series in it. False without memory. */
bool registry_open(void);

/* The entry of a series that exists and is in the segment, or NULL. */
static inline struct entry *open_entry(uint64_t key)
{
    struct entry *entry = entry_of(key);
    return entry && registry_open() && entry->link ? entry : NULL;
}

/* In a forked child: forgets the parent's segment and all that pointed into it. */
void registry_close(void);

/* Publishes a new series, with labels laid out as in an entry. 0 without memory. */
uint64_t registry_add(struct tare_family *family, const uint64_t *labels, size_t label_words);
void registry_remove(struct entry *entry);

/* The words of value in each of the family's stripes. */
size_t stripe_words(const struct tare_family *family);

/* Makes a zeroed stripe in `arena` and links it to the series. NULL without memory, or without
   room in the file that holds the series. */
struct stripe *stripe_add(struct arena *arena, const struct entry *entry, uint64_t key);
void stripe_free(struct arena *arena, struct stripe *stripe);

/* A counter's common stripe, which is written only under the lock. */
struct stripe *common_counter_stripe(const struct entry *entry);

/* Before a series gets something that release 1.0 would misread; see KIND_EXTENDED. */
void registry_extend(const struct entry *entry);

/* Gives a signed gauge one more lane, which lasts as long as its shared stripe. */
struct stripe *lane_add(const struct entry *entry);

size_t shared_stripe_size(enum series_kind kind);
void shared_stripe_release(struct shared_stripe *shared);
