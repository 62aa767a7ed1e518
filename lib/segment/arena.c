/* Size classes with a free list each, carved from chunks that grow with use. */
#include "segment/arena.h"

#include "base/words.h"
#include "os/pages.h"
#include "segment/layout.h"

enum {
    SMALL_LIMIT = 128, /* classes step by 8 bytes up to here, then by an eighth */
    FIRST_CHUNK = 256,
    LARGEST_CHUNK = 32 << 10,
    REGION_SIZE = 256 << 10,
};

/* Rounds `*size` up to its class, and returns the class. */
static size_t size_class(size_t *size)
{
    if (*size <= SMALL_LIMIT) {
        *size = *size ? round_up(*size, 8) : 8;
        return *size / 8 - 1;
    }
    /* Most of a segment is these, so they are not rounded. */
    if (*size == sizeof(struct bucket_range))
        return ARENA_CLASSES - 1;
    if (*size == sizeof(struct packed_range))
        return ARENA_CLASSES - 2;
    unsigned shift = 60U - (unsigned)__builtin_clzll(*size - 1);
    size_t eighths = ((*size - 1) >> shift) + 1;
    *size = eighths << shift;
    return SMALL_LIMIT / 8 + (size_t)(shift - 4) * 8 + (eighths - 9);
}

static void *carve(struct arena *arena, size_t size)
{
    /* A chunk ends on a multiple of 16, so there is room for this. */
    if (size > SMALL_LIMIT && arena->left % 16 != 0) {
        arena->cursor += 8;
        arena->left -= 8;
    }
    if (size > arena->left) {
        size_t chunk_size = arena->chunk_size ? arena->chunk_size : FIRST_CHUNK;
        if (size > chunk_size / 2)
            return arena->take_chunk(round_up(size, CHUNK_ALIGNMENT));
        unsigned char *chunk = arena->take_chunk(chunk_size);
        if (!chunk)
            return NULL;
        arena->cursor = chunk;
        arena->left = chunk_size;
        arena->chunk_size = chunk_size < LARGEST_CHUNK ? chunk_size * 2 : chunk_size;
    }
    void *block = arena->cursor;
    arena->cursor += size;
    arena->left -= size;
    return block;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > ARENA_BLOCK_LIMIT)
        return NULL;
    uint64_t **list = &arena->free_blocks[size_class(&size)];
    uint64_t *block = *list;
    if (!block)
        return carve(arena, size);
    *list = LOAD_RELAXED((uint64_t **)block);
    for (size_t i = 0; i < size / 8; i++)
        STORE_RELEASE(&block[i], 0);
    return block;
}

void arena_free(struct arena *arena, void *block, size_t size)
{
    if (!block)
        return;
    uint64_t **list = &arena->free_blocks[size_class(&size)];
    STORE_RELEASE((uint64_t **)block, *list);
    *list = block;
}

struct region {
    struct region *previous;
    size_t size;
    size_t used;
};

static struct region *lasting_regions;
static struct region *transient_regions;

static void *take_from_regions(struct region **newest, size_t size)
{
    struct region *region = *newest;
    if (!region || size > region->size - region->used) {
        size_t region_size = round_up(size + CHUNK_ALIGNMENT, REGION_SIZE);
        region = pages_map(region_size);
        if (!region)
            return NULL;
        *region = (struct region){*newest, region_size, CHUNK_ALIGNMENT};
        *newest = region;
    }
    void *chunk = (unsigned char *)region + region->used;
    region->used += size;
    return chunk;
}

void *lasting_chunk(size_t size)
{
    return take_from_regions(&lasting_regions, size);
}

void *transient_chunk(size_t size)
{
    return take_from_regions(&transient_regions, size);
}

void transient_chunks_drop(void)
{
    while (transient_regions) {
        struct region *region = transient_regions;
        transient_regions = region->previous;
        pages_unmap(region, region->size);
    }
}
