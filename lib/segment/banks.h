/* Publishes a value of several words, so that a reader sees all of them change together.

   A ring is a sequence number followed by BANK_COUNT copies of the value. The one
   writer fills the next bank and then stores the number. Whenever the writer is
   stopped or killed, the bank that the number names is whole. */
#pragma once

#include <stdbool.h>

#include "base/words.h"

enum { BANK_COUNT = 8 };

/* The words in a ring for a value of `width` words. */
#define RING_WORDS(width) (1 + BANK_COUNT * (width))

/* Where in the ring the bank of a sequence number begins. */
static inline size_t bank_start(uint64_t sequence, size_t width)
{
    return 1 + (size_t)(sequence % BANK_COUNT) * width;
}

/* While the number is s, the writer may be filling the bank of s + 1. So a bank
   is still whole if the number has moved on by less than BANK_COUNT - 1. */
static inline bool bank_survived(uint64_t sequence_before, uint64_t sequence_after)
{
    return sequence_after - sequence_before < BANK_COUNT - 1;
}

static inline void ring_publish(uint64_t *ring, const uint64_t *value, size_t width)
{
    uint64_t next = LOAD_RELAXED(ring) + 1;
    uint64_t *bank = ring + bank_start(next, width);
    for (size_t i = 0; i < width; i++)
        STORE_RELEASE(&bank[i], value[i]);
    STORE_RELEASE(ring, next);
}

/* Publishes the present value plus `amounts`, word by word, saturating. There are `count`
   amounts. Any words after those must be alike in all banks, as ring_add_to_all leaves them. */
static inline void ring_add(uint64_t *ring, const uint64_t *amounts, size_t count, size_t width)
{
    uint64_t sequence = LOAD_RELAXED(ring);
    /* Each is one word short of its bank, which saves an instruction. */
    const uint64_t *from = ring + (bank_start(sequence, width) - 1);
    uint64_t *to = ring + (bank_start(sequence + 1, width) - 1);
    /* Hides where the two come from, or gcc works out the address of each word anew. */
    __asm__("" : "+r"(from), "+r"(to));
#pragma GCC unroll 8
    for (size_t i = 1; i <= count; i++)
        STORE_RELEASE(&to[i], saturating_add(LOAD_RELAXED(&from[i]), amounts[i - 1]));
    STORE_RELEASE(ring, sequence + 1);
}

/* Adds to a word that changes seldom and on its own, which spares ring_add from copying it. */
static inline void ring_add_to_all(uint64_t *ring, size_t word, uint64_t amount, size_t width)
{
    uint64_t total = saturating_add(LOAD_RELAXED(&ring[bank_start(0, width) + word]), amount);
    for (uint64_t bank = 0; bank < BANK_COUNT; bank++)
        STORE_RELEASE(&ring[bank_start(bank, width) + word], total);
}

/* One attempt to copy the value. False if the writer overtook it. */
static inline bool ring_try_read(const uint64_t *ring, uint64_t *value, size_t width)
{
    uint64_t sequence = LOAD_ACQUIRE(ring);
    words_load(value, ring + bank_start(sequence, width), width);
    return bank_survived(sequence, LOAD_ACQUIRE(ring));
}
