/* Pages, from mmap. */
#include "os/pages.h"

#include <sys/mman.h>

void *pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* One touched word must not cost a huge page. */
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

void *pages_map_file(int file, uint64_t offset, size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    return pages == MAP_FAILED ? NULL : pages;
}

void pages_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

void pages_empty(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTNEED);
}
