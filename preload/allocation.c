/* The malloc family. C++ `new`, strdup, reallocarray and the rest of libc come through these. */
#include <errno.h>

#include "account.h"

static inline void *taken(void *block, size_t requested)
{
    uint64_t *words = thread.words;
    if (__builtin_expect(block && words, 1))
        account_take_in(words, block, requested);
    else if (block)
        account_take_slowly(block, requested);
    return block;
}

/* 0 for a block that is not glibc's, whose header means nothing to us. */
static inline size_t size_to_free(void *block)
{
    return block && real.allocator_is_libc ? usable_size(block) : 0;
}

static inline void freed(size_t usable)
{
    if (thread.words)
        account_free_in(thread.words, usable);
    else
        account_free_slowly(usable);
}

INTERPOSED void *malloc(size_t size)
{
    return next_ready() ? taken(real.malloc(size), size) : NULL;
}

INTERPOSED void *calloc(size_t count, size_t size)
{
    return next_ready() ? taken(real.calloc(count, size), count * size) : NULL;
}

__attribute__((noinline)) static void free_slowly(void *block)
{
    if (!block || !next_ready())
        return;
    size_t usable = size_to_free(block);
    if (usable)
        freed(usable);
    real.free(block);
}

/* A thread has words only if the allocator is glibc's. */
INTERPOSED void free(void *block)
{
    uint64_t *words = thread.words;
    if (__builtin_expect(!block || !words, 0)) {
        free_slowly(block);
        return;
    }
    account_free_in(words, usable_size(block));
    real.free(block);
}

/* One allocation of the whole new size, as valgrind counts it. A size of 0 only frees. */
INTERPOSED void *realloc(void *block, size_t size)
{
    if (!next_ready())
        return NULL;
    size_t usable = size_to_free(block);
    void *moved = real.realloc(block, size);
    if (usable && (moved || size == 0))
        freed(usable);
    return taken(moved, size);
}

INTERPOSED void *aligned_alloc(size_t alignment, size_t size)
{
    return next_ready() ? taken(real.aligned_alloc(alignment, size), size) : NULL;
}

INTERPOSED void *memalign(size_t alignment, size_t size)
{
    return next_ready() ? taken(real.memalign(alignment, size), size) : NULL;
}

INTERPOSED int posix_memalign(void **block, size_t alignment, size_t size)
{
    int cause = next_ready() ? real.posix_memalign(block, alignment, size) : ENOMEM;
    if (cause == 0)
        (void)taken(*block, size);
    return cause;
}

INTERPOSED void *valloc(size_t size)
{
    return next_ready() ? taken(real.valloc(size), size) : NULL;
}

INTERPOSED void *pvalloc(size_t size)
{
    return next_ready() ? taken(real.pvalloc(size), size) : NULL;
}
