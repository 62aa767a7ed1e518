/* The malloc family. C++ `new`, strdup, reallocarray and the rest of libc come through these. */
#include <errno.h>

#include "account.h"

static inline void *taken(void *block, size_t requested)
{
    return account_take_quickly(block, requested) ? block : account_take(block, requested);
}

/* 0 for a block that is not glibc's. */
static size_t size_to_free(void *block)
{
    return real.allocator_is_libc ? real.malloc_usable_size(block) : 0;
}

INTERPOSED void *malloc(size_t size)
{
    return taken(real.malloc(size), size);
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
        account_free(usable);
    real.free(block);
}

INTERPOSED void free(void *block)
{
    if (account_free_quickly(block))
        real.free(block);
    else
        free_slowly(block);
}

/* One allocation of the whole new size, as valgrind counts it. A size of 0 only frees. */
INTERPOSED void *realloc(void *block, size_t size)
{
    if (!next_ready())
        return NULL;
    size_t usable = size_to_free(block);
    void *moved = real.realloc(block, size);
    if (usable && (moved || size == 0) && !account_return_room(usable))
        account_free(usable);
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
