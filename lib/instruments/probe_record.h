/* What a probe (stage, engine, checkpoint, heap) keeps in the segment: named records,
   which its probe_type decodes (snapshot/probe.h).

   A record has up to PROBE_WORD_LIMIT words, striped or shared as its type says, and
   beside them one published value of any length. It is known by a key, like a series:
   0 if its creation failed, and harmless to use then or after its removal. Two records
   may have one name. None of these calls uses malloc or changes errno, and any thread
   may make them. Those that lock fail, rather than wait, if the thread holds the
   library's lock already. */
#pragma once

#include "instruments/published.h"
#include "instruments/shelf.h"

/* One static object, not const, for each shape of record that a probe has. */
struct probe_record_type {
    const char *probe; /* the name of its probe_type */
    uint32_t part;     /* tells the probe's types apart when it decodes */
    uint32_t word_count;
    /* Each thread adds to words of its own, and a reader sums them. Otherwise all threads
       share the words, as they do a gauge. */
    bool striped;
    /* A forked child has the record either way, under the same key. With this it also
       keeps the shared words and the published value; striped words start from zero. */
    bool kept_on_fork;
    struct tare_family *family; /* leave NULL */
};

/* Locks. The name has at most 4,095 bytes. On failure, sets tare_last_error. */
uint64_t probe_record_new(struct probe_record_type *type, const char *name);

/* Locks. The record leaves snapshots, and its memory is reused. */
void probe_record_remove(uint64_t key);

/* Locks. Replaces the published value, of at most PUBLISHED_SIZE_LIMIT bytes. A reader
   gets all of one value and never part of two, wherever the writer is stopped or killed.
   To keep a value in step with private state, call this under the probe's own mutex,
   and hold that across fork with library_on_fork. */
bool probe_record_publish(uint64_t key, const void *bytes, size_t size);

/* The same by published_patch, for a caller that holds the library's lock. */
void probe_record_patch(uint64_t key, const uint64_t *words, size_t size,
                        struct published_changes *changes);

/* Adds to each word of a striped record, saturating; a reader sees them change together.
   `word_count` must be the type's, and should be a constant. No lock after a thread's
   first touch. */
static inline void probe_record_add(uint64_t key, const uint64_t *amounts, size_t word_count)
{
    struct stripe *stripe = shelf_stripe(key, KIND_PROBE_STRIPED);
    if (stripe)
        ring_add(stripe->words, amounts, word_count, word_count);
}

/* For words that need not change together, which is cheaper: the calling thread's own
   words of a striped record, to be changed with STORE_RELEASE. A reader's sums saturate.
   Use this or probe_record_add on a record, not both. NULL for a failed key.
   The pointer lasts while the record does, until this thread exits or the process forks. */
static inline uint64_t *probe_record_own_words(uint64_t key)
{
    struct stripe *stripe = shelf_stripe(key, KIND_PROBE_STRIPED);
    return stripe ? stripe->words + bank_start(0, 0) : NULL;
}

/* The words of a shared record, for atomic operations, or NULL for a failed key. Fetch
   them for each use: that takes no lock after a thread's first touch. */
static inline uint64_t *probe_record_shared_words(uint64_t key)
{
    struct shared_stripe *shared = shelf_stripe(key, KIND_PROBE_SHARED);
    return shared ? shared->stripe->words : NULL;
}

/* Locks. Fills `words` with the type's word_count sums over the threads, or with the
   shared words. False for a failed key. */
bool probe_record_read(uint64_t key, uint64_t *words);
