/* A ring of banks in which each bank is a block that is replaced when it is too small. */
#include "instruments/published.h"

#include "segment/segment.h"

static void free_block(struct arena *arena, struct published_block *block)
{
    if (block)
        arena_free(arena, block, sizeof *block + block->capacity);
}

bool published_replace(struct arena *arena, struct series_record *record, const void *bytes,
                       size_t size)
{
    struct published_ring *ring = segment_at(record->rest[0]);
    if (!ring) {
        ring = segment_allocate_for(record, arena, sizeof *ring);
        if (!ring)
            return false;
        STORE_RELEASE(&record->rest[0], segment_offset_of(ring));
    }
    uint64_t next = ring->sequence + 1;
    uint64_t *bank = &ring->blocks[next % BANK_COUNT];
    struct published_block *block = segment_at(*bank);
    if (!block || block->capacity < size) {
        /* Doubling keeps the blocks that a growing value leaves behind in proportion. */
        size_t capacity =
            round_up(block && size < block->capacity * 2 ? block->capacity * 2 : size, 8);
        struct published_block *larger =
            segment_allocate_for(record, arena, sizeof *larger + capacity);
        if (!larger)
            return false;
        STORE_RELEASE(&larger->capacity, capacity);
        STORE_RELEASE(bank, segment_offset_of(larger));
        free_block(arena, block);
        block = larger;
    }
    STORE_RELEASE(&block->size, size);
    words_store(block->bytes, bytes, size);
    STORE_RELEASE(&ring->sequence, next);
    return true;
}

bool published_patch(struct arena *arena, struct series_record *record, const uint64_t *words,
                     size_t size, struct published_changes *changes)
{
    struct published_ring *ring = segment_at(record->rest[0]);
    struct published_block *block =
        ring ? segment_at(ring->blocks[(ring->sequence + 1) % BANK_COUNT]) : NULL;
    if (block) {
        uint64_t stale = 0;
        for (size_t i = 0; i < BANK_COUNT; i++)
            stale |= changes->pieces[i];
        for (; stale; stale &= stale - 1) {
            size_t first = (size_t)__builtin_ctzll(stale) * (PIECE_SIZE / 8);
            for (size_t i = first; i < first + PIECE_SIZE / 8 && i < size / 8; i++)
                STORE_RELEASE(&block->bytes[i], words[i]);
        }
        STORE_RELEASE(&ring->sequence, ring->sequence + 1);
    } else if (!published_replace(arena, record, words, size)) {
        return false;
    }
    changes->next = (changes->next + 1) % BANK_COUNT;
    changes->pieces[changes->next] = 0;
    return true;
}

const struct published_block *published_current(const struct series_record *record)
{
    const struct published_ring *ring = segment_at(record->rest[0]);
    return ring ? segment_at(ring->blocks[ring->sequence % BANK_COUNT]) : NULL;
}

void published_free(struct arena *arena, struct series_record *record)
{
    struct published_ring *ring = segment_at(record->rest[0]);
    for (size_t i = 0; ring && i < BANK_COUNT; i++)
        free_block(arena, segment_at(ring->blocks[i]));
    arena_free(arena, ring, sizeof *ring);
}
