/* Atomic access to the 64-bit words that a reader may load while a writer stores.

   Every store releases and every load acquires. So a reader that sees a store also
   sees all that its writer stored earlier, and its loads happen in the order
   written. Each protocol in docs/segment.md rests on that alone: there are no fences. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/number.h"

#define LOAD_ACQUIRE(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define STORE_RELEASE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
/* For a word that only the calling thread stores to, or that orders nothing. */
#define LOAD_RELAXED(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define SWAP_IF_EQUAL(place, expected, value)                                                      \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)

static inline size_t words_for(size_t bytes)
{
    return (bytes + 7) / 8;
}

/* Stores `size` bytes, and zeroes up to the end of the last word. */
static inline void words_store(uint64_t *to, const void *from, size_t size)
{
    for (size_t done = 0; done < size; done += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)from + done, size - done < 8 ? size - done : 8);
        STORE_RELEASE(&to[done / 8], word);
    }
}

static inline void words_load(void *to, const uint64_t *from, size_t word_count)
{
    for (size_t i = 0; i < word_count; i++) {
        uint64_t word = LOAD_ACQUIRE(&from[i]);
        memcpy((char *)to + i * 8, &word, 8);
    }
}

static inline int64_t saturating_add_signed(int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        return b < 0 ? INT64_MIN : INT64_MAX;
    return sum;
}

static inline uint64_t word_from_double(double value)
{
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

static inline double double_from_word(uint64_t word)
{
    double value;
    memcpy(&value, &word, sizeof value);
    return value;
}

/* An ordered word stands for a double that is not NaN, and compares as that does. */
#define ORDERED_ZERO (UINT64_C(1) << 63)

static inline uint64_t ordered_from_double(double value)
{
    uint64_t word = word_from_double(value);
    return word & ORDERED_ZERO ? ORDERED_ZERO - (word - ORDERED_ZERO) : ORDERED_ZERO + word;
}

static inline double double_from_ordered(uint64_t word)
{
    return word >= ORDERED_ZERO ? double_from_word(word - ORDERED_ZERO)
                                : -double_from_word(ORDERED_ZERO - word);
}

/* Of three sums of words that are changing. One whose reader was preempted half way is an
   outlier, which this passes over. */
static inline int64_t median_of_three(const int64_t *sums)
{
    int64_t low = sums[0] < sums[1] ? sums[0] : sums[1];
    int64_t high = sums[0] < sums[1] ? sums[1] : sums[0];
    return sums[2] < low ? low : sums[2] > high ? high : sums[2];
}
