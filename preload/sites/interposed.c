/* The malloc family, in front of whichever allocator the program loads. */
#include <errno.h>

#include "next.h"
#include "sites.h"

INTERPOSED void *malloc(size_t size)
{
    return sites_take(real.malloc(size), size);
}

INTERPOSED void *calloc(size_t count, size_t size)
{
    return next_ready() ? sites_take(real.calloc(count, size), count * size) : NULL;
}

INTERPOSED void free(void *block)
{
    sites_forget(block);
    if (next_ready())
        real.free(block);
}

INTERPOSED void *realloc(void *block, size_t size)
{
    sites_forget(block);
    return next_ready() ? sites_take(real.realloc(block, size), size) : NULL;
}

INTERPOSED void *aligned_alloc(size_t alignment, size_t size)
{
    return next_ready() ? sites_take(real.aligned_alloc(alignment, size), size) : NULL;
}

INTERPOSED void *memalign(size_t alignment, size_t size)
{
    return next_ready() ? sites_take(real.memalign(alignment, size), size) : NULL;
}

INTERPOSED int posix_memalign(void **block, size_t alignment, size_t size)
{
    int cause = next_ready() ? real.posix_memalign(block, alignment, size) : ENOMEM;
    if (cause == 0)
        (void)sites_take(*block, size);
    return cause;
}
