/* Pages, from mmap or from a reserve that was mapped beforehand. */
#include "os/pages.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/words.h"

/* Taken from its start. Only the pages that were taken last can be given back. */
static struct {
    bool in_use;
    unsigned char *next;
    unsigned char *end;
} reserve;

static size_t whole_pages(size_t size)
{
    size_t page = getauxval(AT_PAGESZ);
    return (size + page - 1) / page * page;
}

static void *map_private(size_t size, int flags)
{
    void *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* One touched word must not cost a huge page. */
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

bool pages_are_reserved(void)
{
    return LOAD_ACQUIRE(&reserve.in_use);
}

void pages_end_reserve(void)
{
    if (reserve.next != reserve.end)
        munmap(reserve.next, (size_t)(reserve.end - reserve.next));
    reserve.next = reserve.end = NULL;
    STORE_RELEASE(&reserve.in_use, false);
}

bool pages_reserve(size_t size)
{
    size = whole_pages(size);
    unsigned char *pages = map_private(size, MAP_NORESERVE);
    if (pages) {
        pages_end_reserve();
        reserve.next = pages;
        reserve.end = pages + size;
    }
    STORE_RELEASE(&reserve.in_use, true);
    return pages != NULL;
}

void *pages_map(size_t size)
{
    if (!pages_are_reserved())
        return map_private(size, 0);
    size = whole_pages(size);
    if (size > (size_t)(reserve.end - reserve.next))
        return NULL;
    reserve.next += size;
    return reserve.next - size;
}

void *pages_map_file(int file, uint64_t offset, size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    return pages == MAP_FAILED ? NULL : pages;
}

void pages_unmap(void *pages, size_t size)
{
    if (!pages_are_reserved()) {
        munmap(pages, size);
    } else if ((unsigned char *)pages + whole_pages(size) == reserve.next) {
        pages_empty(pages, size);
        reserve.next = pages;
    }
}

void pages_empty(void *pages, size_t size)
{
    if (!pages_are_reserved()) {
        madvise(pages, size, MADV_DONTNEED);
        return;
    }
    /* A page that was never written stays free. */
    for (uint64_t *word = pages; word < (uint64_t *)pages + words_for(size); word++)
        if (LOAD_RELAXED(word))
            STORE_RELEASE(word, 0);
}
