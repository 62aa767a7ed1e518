/* A reader's window on a segment: the one place where an offset becomes a pointer,
   and so the one place that checks it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct segment_view {
    const unsigned char *bytes; /* of offset `begin`; aligned to 8 */
    uint64_t begin;
    uint64_t end;
    uint64_t size; /* of the whole segment, as far as is known */
    bool of_file;  /* rather than of the writer's own memory */
    /* Moves or widens the window to hold `offset` if it can, since a live segment
       grows. NULL where the window is all there is. */
    void (*seek)(struct segment_view *view, uint64_t offset);
};

static inline bool view_holds(const struct segment_view *view, uint64_t offset, uint64_t size)
{
    return offset >= view->begin && offset <= view->end && size <= view->end - offset;
}

/* NULL unless all `size` bytes at `offset` can be loaded as words. */
static inline const void *view_at(struct segment_view *view, uint64_t offset, uint64_t size)
{
    if (!view_holds(view, offset, size) && view->seek)
        view->seek(view, offset);
    if (offset % 8 != 0 || !view_holds(view, offset, size))
        return NULL;
    return view->bytes + (offset - view->begin);
}
