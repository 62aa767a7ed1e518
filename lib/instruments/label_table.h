/* A family's hash table from label values to slots. One writer changes it, under the
   library's lock, while any number of threads search it with none. */
#pragma once

#include "instruments/registry.h"

/* Open addressing. A table that has been outgrown stays mapped for those still in it. */
struct label_table {
    uint64_t mask;
    uint64_t places[]; /* a hash above a slot, or 0 */
};

/* Label values laid out as in an entry. */
struct label_key {
    size_t word_count;
    uint32_t hash;
    uint64_t words[LABEL_VALUES_LIMIT / 8];
};

/* The last length % 8 bytes of the text as a word, without reading past them. The pieces
   overlap, which spares a loop whose length the processor can't predict. */
static inline uint64_t tail_word(const char *tail, size_t length)
{
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read back as text");
    if (length >= 4) {
        uint32_t low;
        uint32_t high;
        memcpy(&low, tail, 4);
        memcpy(&high, tail + length - 4, 4);
        return low | (uint64_t)high << 8 * (length - 4);
    }
    const unsigned char *bytes = (const unsigned char *)tail;
    if (length == 0)
        return 0;
    // NOLINTNEXTLINE(*UndefinedBinaryOperatorResult): the analyzer loses track of the length
    return bytes[0] | (uint64_t)bytes[length / 2] << 8 * (length / 2) |
           (uint64_t)bytes[length - 1] << 8 * (length - 1);
}

/* The seed is random, so that values from the network can't be chosen to collide. */
static inline uint64_t hash_step(uint64_t hash, uint64_t word, uint64_t seed)
{
    __extension__ unsigned __int128 product = hash ^ word;
    product *= seed;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint32_t hash_finish(uint64_t hash)
{
    return (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* Whether any of the word's first `length` bytes, at most 8, is 0. */
static inline bool has_nul(uint64_t word, size_t length)
{
    const uint64_t ones = UINT64_MAX / 255;
    word |= length < 8 ? UINT64_MAX << 8 * length : 0;
    return ((word - ones) & ~word & ones << 7) != 0;
}

/* From `texts`, or if that is NULL from `strings`. False if the values are too long, or hold
   a NUL. */
static inline __attribute__((always_inline)) bool label_key_make(struct label_key *key,
                                                                 const struct tare_family *family,
                                                                 const char *const *strings,
                                                                 const tare_text *texts)
{
    uint64_t seed = family->hash_seed;
    uint64_t hash = seed;
    size_t used = 0;
    for (size_t i = 0; i < family->label_count; i++) {
        const char *value = texts ? texts[i].bytes : strings[i];
        size_t length = !value ? 0 : texts ? texts[i].length : strlen(value);
        if (length / 8 >= LABEL_VALUES_LIMIT / 8 - used)
            return false;
        uint64_t word;
        for (; length >= 8; length -= 8, value += 8) {
            memcpy(&word, value, 8);
            if (texts && has_nul(word, 8))
                return false;
            hash = hash_step(hash, key->words[used++] = word, seed);
        }
        word = tail_word(value, length);
        if (texts && has_nul(word, length))
            return false;
        hash = hash_step(hash, key->words[used++] = word, seed);
    }
    key->word_count = used;
    key->hash = hash_finish(hash);
    return true;
}

/* The series' key if the entry has these labels, else 0. */
static inline uint64_t entry_match(const struct entry *entry, const struct tare_family *family,
                                   const struct label_key *wanted)
{
    uint64_t key = LOAD_ACQUIRE(&entry->key);
    const uint64_t *labels = LOAD_ACQUIRE(&entry->labels);
    /* The key is checked before the labels are read too, so that their length is theirs. */
    if (LOAD_ACQUIRE(&entry->family) != family ||
        LOAD_ACQUIRE(&entry->label_words) != wanted->word_count || !key ||
        LOAD_ACQUIRE(&entry->key) != key)
        return 0;
    for (size_t i = 0; i < wanted->word_count; i++)
        if (LOAD_ACQUIRE(&labels[i]) != wanted->words[i])
            return 0;
    return LOAD_ACQUIRE(&entry->key) == key ? key : 0;
}

/* The series' key, or 0. Without the lock, a series that is there may be missed
   while family->changes moves. */
static inline __attribute__((always_inline)) uint64_t
label_table_find(const struct tare_family *family, const struct label_key *wanted)
{
    const struct label_table *table = LOAD_ACQUIRE(&family->table);
    uint64_t mask = LOAD_ACQUIRE(&table->mask);
    for (uint64_t at = wanted->hash;; at++) {
        uint64_t place = LOAD_ACQUIRE(&table->places[at & mask]);
        if (!place)
            return 0;
        uint64_t key = place >> 32 == wanted->hash
                           ? entry_match(entry_at((uint32_t)place), family, wanted)
                           : 0;
        if (key)
            return key;
    }
}

/* These are for the writer. NULL and 0 mean that memory ran out. */
struct label_table *label_table_new(size_t place_count);
uint64_t label_table_add(struct tare_family *family, const struct label_key *labels);
void label_table_remove(struct tare_family *family, uint32_t slot, uint32_t hash);
