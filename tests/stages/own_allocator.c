/* An allocator that never frees, linked into a program in place of libc's. */
#include <stddef.h>
#include <string.h>

static _Alignas(16) char arena[8 << 20];
static size_t used;

void *malloc(size_t size)
{
    size_t start = __atomic_fetch_add(&used, (size + 31) / 16 * 16, __ATOMIC_RELAXED);
    return start + size < sizeof arena ? arena + start : NULL;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    return block && old ? memmove(block, old, size) : block;
}

void free(void *block)
{
    (void)block;
}
