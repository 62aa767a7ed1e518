/* The library's allocator, for the segment and for private memory alike.

   It never calls malloc, so recording is safe inside an allocator and never shows in
   a program's heap figures. Freed blocks are reused but stay mapped, so a reader that
   takes no lock may load stale words from them and find out afterwards. The caller locks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    ARENA_CLASSES = 170,
    ARENA_BLOCK_LIMIT = 64 << 20,
    /* Chunks share no cache line, nor a pair that is fetched together. */
    CHUNK_ALIGNMENT = 128,
};

struct arena {
    /* Gives zeroed memory, aligned and sized to CHUNK_ALIGNMENT, or NULL. */
    void *(*take_chunk)(size_t size);
    unsigned char *cursor;
    size_t left;
    size_t chunk_size;
    size_t writer_count; /* the histograms' stripes in it, which histogram_writer.c counts */
    uint64_t *free_blocks[ARENA_CLASSES];
};

/* Zeroed, and aligned to 8, or to 16 if it is over 128 bytes. NULL without memory. */
void *arena_allocate(struct arena *arena, size_t size);

/* `size` is what was asked for. NULL is ignored. */
void arena_free(struct arena *arena, void *block, size_t size);

/* Private memory for an arena: one kind lasts as long as the process, and the
   other until transient_chunks_drop, which a forked child calls. */
void *lasting_chunk(size_t size);
void *transient_chunk(size_t size);
void transient_chunks_drop(void);

static inline size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}
