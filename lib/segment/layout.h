/* The layout of a segment file, which writer and reader share. docs/segment.md
   gives the protocols, and says which changes need a new SEGMENT_VERSION.

   Every field is a 64-bit word in the machine's byte order. An offset counts bytes
   from the start of the file, is a multiple of 8, and is 0 for "none". */
#pragma once

#include <assert.h>
#include <tare/fast_path.h>

#include "segment/banks.h"

#define SEGMENT_MAGIC UINT64_C(0x0a67657365726174) /* "tareseg\n" */
#define SEGMENT_SIZE_LIMIT (UINT64_C(16) << 30)

enum {
    SEGMENT_VERSION = 1,
    PROGRAM_SIZE = 256,

    NAME_LIMIT = 255, /* bytes in the name of a metric or label */
    HELP_LIMIT = 4095,
    LABEL_LIMIT = 16,
    LABEL_VALUES_LIMIT = 4096, /* bytes for all the label values of a series */
    BOUND_LIMIT = 255,
    FAMILY_LIMIT = 1 << 16,
    PROBE_WORD_LIMIT = 64,
    PUBLISHED_SIZE_LIMIT = 4 << 20,

    /* Slots lie in pages that double in size, so no page ever moves. */
    FIRST_PAGE_SLOTS = 64,
    DIRECTORY_PAGES = 18,
    SLOT_LIMIT = FIRST_PAGE_SLOTS * ((1 << DIRECTORY_PAGES) - 1),
    IN_FLIGHT_PAGES = 16,
};

enum segment_flag {
    SEGMENT_KEPT = 1,        /* made under TARE_KEEP=1: never pruned */
    SEGMENT_OUTGROWN = 2,    /* the file could not grow: some offsets lead to private memory */
    SEGMENT_LOST_DATA = 4,   /* an observation could not be recorded */
    SEGMENT_EXITED = 8,      /* its process ran its exit handlers */
    SEGMENT_COARSE = 16,     /* a histogram has used its coarse range */
    SEGMENT_MARKS_EXIT = 32, /* so an end without SEGMENT_EXITED is a crash */
    SEGMENT_HAS_CLOCK_OFFSET = 64,
};

#define LOST_DATA_TEXT "some observations were dropped, for want of memory or in a signal handler"
#define COARSE_TEXT "some quantiles are rough, for want of room or in a signal handler"

struct segment_header {
    uint64_t magic; /* stored last: 0 in a segment that is still being made */
    uint64_t version;
    uint64_t flags;
    uint64_t id[2];
    uint64_t pid;
    uint64_t pid_namespace;
    uint64_t started_unix_ns;
    uint64_t last_serial; /* of the newest series */
    uint64_t slot_count;
    /* Offsets of the pages of slots. A slot is 0 while it is free, and otherwise the
       high half of its series' key beside the offset of its series_record over 8. */
    uint64_t directory[DIRECTORY_PAGES];
    uint64_t program[PROGRAM_SIZE / 8];
    uint64_t clock_offset_ns; /* what its time namespace adds to CLOCK_MONOTONIC, modulo 2^64 */
    uint64_t spare[3]; /* writers leave these 0 and readers ignore them, until they get a use */
};

/* The first ten are the values of the public tare_kind. */
enum series_kind {
    KIND_COUNTER = 1,
    KIND_DOUBLE_COUNTER,
    KIND_GAUGE,
    KIND_UNSIGNED_GAUGE,
    KIND_DOUBLE_GAUGE,
    KIND_HISTOGRAM,
    KIND_TIMER,
    KIND_GAUGE_HISTOGRAM,
    KIND_IN_FLIGHT,
    KIND_DOUBLE_HISTOGRAM,
    /* Only in a slot: the kind is the family's, but the series is one that release 1.0 would
       misread, and so must pass over. It has lanes, a packed range, or a label `program` or `pid`.
     */
    KIND_EXTENDED,
    KIND_PROBE_STRIPED = 14,
    KIND_PROBE_SHARED = 15,
};

/* The numbers between the two sorts are left for later versions. */
static inline bool kind_is_future(enum series_kind kind)
{
    return kind > KIND_EXTENDED && kind < KIND_PROBE_STRIPED;
}

static inline bool kind_is_gauge(enum series_kind kind)
{
    return kind == KIND_GAUGE || kind == KIND_UNSIGNED_GAUGE || kind == KIND_DOUBLE_GAUGE;
}

static inline bool kind_is_counter(enum series_kind kind)
{
    return kind == KIND_COUNTER || kind == KIND_DOUBLE_COUNTER;
}

static inline bool kind_is_histogram(enum series_kind kind)
{
    return kind == KIND_HISTOGRAM || kind == KIND_TIMER || kind == KIND_DOUBLE_HISTOGRAM;
}

static inline bool kind_is_probe(enum series_kind kind)
{
    return kind == KIND_PROBE_STRIPED || kind == KIND_PROBE_SHARED;
}

/* Whether a series has one stripe for all threads, rather than one for each. */
static inline bool kind_is_shared(enum series_kind kind)
{
    return kind_is_gauge(kind) || kind == KIND_GAUGE_HISTOGRAM || kind == KIND_IN_FLIGHT ||
           kind == KIND_PROBE_SHARED;
}

/* A key names one series for good, and is what a handle holds: 28 bits of
   generation, 4 of kind, and 32 of slot. Slot 0 is never used. */
enum { GENERATION_LIMIT = (1 << 28) - 1 };

static inline uint64_t key_make(uint32_t generation, enum series_kind kind, uint32_t slot)
{
    return (uint64_t)generation << 36 | (uint64_t)kind << 32 | slot;
}

static inline uint32_t key_slot(uint64_t key)
{
    return (uint32_t)key;
}

static inline uint32_t key_generation(uint64_t key)
{
    return (uint32_t)(key >> 36);
}

static inline enum series_kind key_kind(uint64_t key)
{
    return (enum series_kind)(key >> 32 & 15);
}

static inline uint64_t key_as_kind(uint64_t key, enum series_kind kind)
{
    return key_make(key_generation(key), kind, key_slot(key));
}

static inline size_t page_slots(unsigned page)
{
    return (size_t)FIRST_PAGE_SLOTS << page;
}

static inline unsigned slot_page(uint32_t slot)
{
    return 63U - (unsigned)__builtin_clzll((uint64_t)slot / FIRST_PAGE_SLOTS + 1);
}

static inline size_t slot_position(uint32_t slot)
{
    return (size_t)slot + FIRST_PAGE_SLOTS - page_slots(slot_page(slot));
}

/* What the series of one name share. It never changes and is never freed. */
struct family_record {
    uint64_t number; /* families count from 0 */
    uint64_t kind;
    uint64_t merge; /* a tare_merge */
    uint64_t label_count;
    uint64_t bound_count;
    union {
        uint64_t probe_part;
        uint64_t flags; /* of any other family, as in tare_family_options */
    };
    uint64_t probe_words;
    uint64_t text_size;
    /* The bounds, which are ordered words for a double histogram. Then NUL-terminated text:
       name, help, label names in strcmp order. */
    uint64_t rest[];
};

struct series_record {
    uint64_t serial;
    uint64_t family_and_size; /* offset of the family over 8, and above it the labels' size */
    uint64_t first_stripe;    /* stripes are pushed on the front, and never unlinked */
    /* The NUL-terminated label values. A probe's record has the offset of its
       published_ring here, and its name after that. */
    uint64_t rest[];
};

/* A series' values. The last stripe of its list is common to all threads, and the others have
   one writer each. A striped probe has no common one, and a shared kind no other, except for
   the lanes of a signed gauge.

     counter, gauge     1 word
     histogram, timer   struct histogram_words
     gauge histogram    a ring of bound_count + 1 words
     in flight          IN_FLIGHT_PAGES offsets of pages of start times, 0 where free
     probe, striped     a ring of probe_words words
     probe, shared      probe_words words */
struct stripe {
    uint64_t key;
    uint64_t next_and_size; /* offset of the next stripe over 8, and above it this one's size */
    uint64_t words[];
};

static inline uint64_t pair_make(uint64_t offset, uint64_t high)
{
    return high << 32 | offset / 8;
}

static inline uint64_t pair_offset(uint64_t pair)
{
    return (pair & UINT32_MAX) * 8;
}

static inline uint32_t pair_high(uint64_t pair)
{
    return (uint32_t)(pair >> 32);
}

/* An observation that sets a new maximum is announced before its bucket commits it. A common
   stripe announces nothing: the value in its first bank is raised after the bucket. */
enum { ANNOUNCED_VALUE, ANNOUNCED_WEIGHT, ANNOUNCED_COUNT, ANNOUNCEMENT_WORDS };

struct histogram_words {
    uint64_t first_range;
    uint64_t announcements[RING_WORDS(ANNOUNCEMENT_WORDS)];
};

static inline size_t kind_stripe_words(enum series_kind kind, size_t bound_count,
                                       size_t probe_words)
{
    switch (kind) {
    case KIND_HISTOGRAM:
    case KIND_TIMER:
    case KIND_DOUBLE_HISTOGRAM:
        return sizeof(struct histogram_words) / 8;
    case KIND_GAUGE_HISTOGRAM:
        return RING_WORDS(bound_count + 1);
    case KIND_IN_FLIGHT:
        return IN_FLIGHT_PAGES;
    case KIND_PROBE_STRIPED:
        return RING_WORDS(probe_words);
    case KIND_PROBE_SHARED:
        return probe_words;
    default:
        return 1;
    }
}

struct bucket_words {
    uint64_t count; /* with TARE_SUM_IS_SPARE_ while its sum is the range's spare one */
    uint64_t sum;   /* a double, in a double histogram */
};

/* A bucket that reaches this count is full, and reads as UINT64_MAX. */
#define BUCKET_COUNT_LIMIT (UINT64_MAX >> 1)

enum {
    RANGE_BUCKETS = TARE_RANGE_BUCKETS_,
    RANGE_LIMIT = 120,
    REAL_RANGE_LIMIT = 517, /* in a double histogram */
    /* The number of a range with a bucket for each power of two, which a common stripe holds
       in reserve for when there is no room for another. */
    COARSE_RANGE = 1023,
};

static inline size_t kind_range_limit(enum series_kind kind)
{
    return kind == KIND_DOUBLE_HISTOGRAM ? REAL_RANGE_LIMIT : RANGE_LIMIT;
}

/* Buckets are made a range at a time, when a thread first records to one. */
struct bucket_range {
    uint64_t next;
    uint64_t number;
    uint64_t spare_sum;
    uint64_t padding; /* aligns the buckets to 16 */
    struct bucket_words buckets[RANGE_BUCKETS];
};

/* Half the size, for a common stripe of whole numbers in a process that has many. A bucket is its
   count, above the sum of what its values fall short of its upper edge, bounds aside. When one is
   full, the stripe goes on in a bucket_range of the same number. */
enum { PACKED_RANGE = 1024, SHORTFALL_BITS = 40 };

struct packed_range {
    uint64_t next;
    uint64_t number; /* plus PACKED_RANGE */
    uint64_t buckets[RANGE_BUCKETS];
};

/* Greater values are not packed, so that a count times an edge fits a word. */
#define PACKED_VALUE_LIMIT (UINT64_C(1) << SHORTFALL_BITS)

/* A probe's value of any length: a ring whose banks are offsets of published_blocks. */
struct published_ring {
    uint64_t sequence;
    uint64_t blocks[BANK_COUNT];
};

struct published_block {
    uint64_t capacity;
    uint64_t size;
    uint64_t bytes[];
};

static_assert(offsetof(struct segment_header, version) == 8, "any version must be found here");
static_assert(sizeof(struct segment_header) == 512, "the layout is a file format");
static_assert(sizeof(struct family_record) == 64, "the layout is a file format");
static_assert(sizeof(struct series_record) == 24, "the layout is a file format");
static_assert(sizeof(struct stripe) == 16, "the layout is a file format");
static_assert(sizeof(struct histogram_words) == 208, "the layout is a file format");
static_assert(sizeof(struct bucket_range) == 1056, "the layout is a file format");
static_assert(sizeof(struct published_ring) == 72, "the layout is a file format");
static_assert(SEGMENT_SIZE_LIMIT / 8 <= UINT32_MAX, "an offset over 8 fits half a word");
