/* Maps the segment, grows it, and hands out its space.

   The file is mapped in extents that never move. An extent is mapped whole, past the
   end of the file, and its space is reserved in steps before it is handed out: a store
   to unreserved space on a full tmpfs would raise SIGBUS in the host. */
#include "segment/segment.h"

#include <errno.h>

#include "os/pages.h"
#include "os/self.h"
#include "os/settings.h"
#include "segment/prune.h"

enum {
    EXTENT_STEP = 1 << 20,
    EXTENT_LIMIT = 32, /* each is as large as all before it, so 16 would reach the limit */
    RESERVE_STEP = 16 << 10,
    /* Private memory that goes with a reserve: this much, and four times its size. */
    PRIVATE_RESERVE = 32 << 20,
};

struct extent {
    unsigned char *bytes;
    uint64_t begin;
    uint64_t reserved_end; /* loaded by readers in other threads */
    uint64_t end;
};

static struct {
    struct extent extents[EXTENT_LIMIT];
    size_t extent_count;
    uint64_t used;
    uint64_t file_end;           /* the file may reach this far, even where reserving failed */
    uint64_t outgrown_at;        /* where the extents of the file end, once it can't grow; else 0 */
    uint64_t early_flags;        /* those set before there was a header */
    struct file_problem problem; /* while there is none, new space comes from the file */
} segment;

/* Go's runtime ends a process without running exit handlers, so its exits look like crashes. */
static bool skips_exit_handlers;

/* At load, since it takes a lock of the loader's that a forked child may find held. */
__attribute__((constructor(101))) static void look_at_runtime(void)
{
    skips_exit_handlers = self_is_go();
}

static struct segment_header *header(void)
{
    return (struct segment_header *)segment.extents[0].bytes;
}

void segment_flag(enum segment_flag flag)
{
    uint64_t *flags = LOAD_ACQUIRE(&segment.extent_count) ? &header()->flags : &segment.early_flags;
    __atomic_fetch_or(flags, flag, __ATOMIC_RELEASE);
}

/* This and the two below set errno if they fail. */
static bool reserve(int file, uint64_t begin, uint64_t end)
{
    segment.file_end = end;
    errno = segment_file_reserve(file, begin, end);
    return errno == 0;
}

/* Appends an extent of the file, or of private memory if `file` is -1, with
   `needed` bytes ready for use. */
static bool add_extent(int file, size_t needed)
{
    size_t count = segment.extent_count;
    uint64_t begin = count ? segment.extents[count - 1].end : 0;
    /* A reader must find a private offset outside the file, not among zeroes within it. */
    if (count && begin < segment.file_end)
        begin = round_up(segment.file_end, EXTENT_STEP);
    size_t size = round_up(needed > begin ? needed : begin, EXTENT_STEP);
    if (count == EXTENT_LIMIT || begin + size > SEGMENT_SIZE_LIMIT) {
        errno = EFBIG;
        return false;
    }
    uint64_t reserved_end = begin + (file < 0 ? size : round_up(needed, RESERVE_STEP));
    void *bytes;
    if (file < 0)
        bytes = pages_map(size);
    else if (reserve(file, begin, reserved_end))
        bytes = pages_map_file(file, begin, size);
    else
        return false;
    if (!bytes)
        return false;
    segment.extents[count] = (struct extent){bytes, begin, reserved_end, begin + size};
    segment.used = begin;
    STORE_RELEASE(&segment.extent_count, count + 1);
    return true;
}

static bool grow_file(int file, size_t needed)
{
    struct extent *last = &segment.extents[segment.extent_count - 1];
    if (segment.used + needed > last->end)
        return add_extent(file, needed);
    uint64_t end = round_up(segment.used + needed + segment.used / 32, RESERVE_STEP);
    end = end < last->end ? end : last->end;
    if (!reserve(file, last->reserved_end, end))
        return false;
    STORE_RELEASE(&last->reserved_end, end);
    return true;
}

static void note_problem(const char *what)
{
    segment.problem.what = what;
    segment.problem.error = errno;
}

static bool borrow_and_grow(size_t needed)
{
    int file = segment_file_borrow();
    if (file < 0)
        return false;
    bool grown = grow_file(file, needed);
    int error = errno;
    segment_file_give_back(file);
    errno = error;
    return grown;
}

static bool grow(size_t needed)
{
    if (segment.problem.what)
        return add_extent(-1, needed);
    errno = 0;
    if (!pages_are_reserved() && borrow_and_grow(needed))
        return true;
    note_problem(errno ? "the segment could not grow" : "the segment's reserve is used up");
    segment_flag(SEGMENT_OUTGROWN);
    STORE_RELEASE(&segment.outgrown_at, segment.extents[segment.extent_count - 1].end);
    return add_extent(-1, needed);
}

static bool has_room(size_t size)
{
    return size <= segment.extents[segment.extent_count - 1].reserved_end - segment.used;
}

struct file_problem segment_reserve(size_t size)
{
    struct file_problem problem = segment.problem;
    errno = EFBIG;
    bool fits = size <= SEGMENT_SIZE_LIMIT;
    if (!problem.what && !has_room(size) && !(fits && borrow_and_grow(size)))
        problem = (struct file_problem){"can't reserve that much room", errno, problem.folder};
    if (!pages_reserve(PRIVATE_RESERVE + (fits ? 4 * size : 0)) && !problem.what)
        problem = (struct file_problem){"can't reserve private memory", errno, ""};
    return problem;
}

bool segment_is_full_for(const void *anchor)
{
    uint64_t outgrown_at = LOAD_ACQUIRE(&segment.outgrown_at);
    return outgrown_at && segment_offset_of(anchor) < outgrown_at;
}

void *segment_allocate_for(const void *anchor, struct arena *arena, size_t size)
{
    void *block = arena_allocate(arena, size);
    if (!block || !segment_is_full_for(anchor) || segment_is_full_for(block))
        return block;
    arena_free(arena, block, size);
    return NULL;
}

void *segment_take(size_t size)
{
    if (!has_room(size) && !grow(size))
        return NULL;
    const struct extent *last = &segment.extents[segment.extent_count - 1];
    void *place = last->bytes + (segment.used - last->begin);
    segment.used += size;
    return place;
}

uint64_t segment_offset_of(const void *place)
{
    for (size_t i = LOAD_ACQUIRE(&segment.extent_count); i-- > 0;) {
        const struct extent *extent = &segment.extents[i];
        uint64_t distance = (uintptr_t)place - (uintptr_t)extent->bytes;
        if (distance < extent->end - extent->begin)
            return extent->begin + distance;
    }
    return 0;
}

static const struct extent *extent_of(uint64_t offset)
{
    const struct extent *extent = &segment.extents[LOAD_ACQUIRE(&segment.extent_count) - 1];
    while (extent->begin > offset)
        extent--;
    return extent;
}

void *segment_at(uint64_t offset)
{
    const struct extent *extent = extent_of(offset);
    return offset ? extent->bytes + (offset - extent->begin) : NULL;
}

static void seek_own(struct segment_view *view, uint64_t offset)
{
    const struct extent *extent = extent_of(offset);
    view->bytes = extent->bytes;
    view->begin = extent->begin;
    view->end = LOAD_ACQUIRE(&extent->reserved_end);
    if (view->end > view->size)
        view->size = view->end;
}

struct segment_view segment_own_view(void)
{
    struct segment_view view = {.seek = seek_own};
    seek_own(&view, UINT64_MAX);
    return view;
}

static bool map_new_file(uint64_t id, bool kept)
{
    int file = segment_file_create(id, kept, segments_prune, &segment.problem);
    if (file < 0)
        return false;
    if (add_extent(file, sizeof(struct segment_header))) {
        segment_file_give_back(file);
        return true;
    }
    note_problem("can't make room for a segment");
    segment_file_discard(file);
    return false;
}

struct segment_header *segment_create(void)
{
    uint64_t id[2];
    random_words(id);
    bool kept = setting_is_on("TARE_KEEP");
    segment.file_end = 0;
    STORE_RELEASE(&segment.outgrown_at, 0);
    if (!map_new_file(id[0], kept) && !add_extent(-1, sizeof(struct segment_header)))
        return NULL;

    struct segment_header *made = segment_take(round_up(sizeof *made, CHUNK_ALIGNMENT));
    made->version = SEGMENT_VERSION;
    made->id[0] = id[0];
    made->id[1] = id[1];
    made->pid = self_pid();
    made->pid_namespace = self_pid_namespace();
    made->started_unix_ns = unix_ns();
    if (monotonic_offset_ns(&made->clock_offset_ns))
        segment_flag(SEGMENT_HAS_CLOCK_OFFSET);
    if (!skips_exit_handlers)
        segment_flag(SEGMENT_MARKS_EXIT);
    const char *program = setting_program();
    words_store(made->program, program, strnlen(program, PROGRAM_SIZE - 1));
    __atomic_fetch_or(&made->flags, LOAD_ACQUIRE(&segment.early_flags) | (kept ? SEGMENT_KEPT : 0),
                      __ATOMIC_RELEASE);
    STORE_RELEASE(&made->magic, SEGMENT_MAGIC);
    return made;
}

static struct file_problem file_problem(void)
{
    struct file_problem problem = segment.problem;
    int file = segment_file_borrow();
    if (file < 0)
        return (struct file_problem){"can't reach the segment to grow it", errno, problem.folder};
    if (segment_file_is_removed(file))
        problem.what = "the segment has been removed";
    segment_file_give_back(file);
    return problem;
}

struct file_problem segment_problem(void)
{
    struct file_problem problem =
        segment.problem.what || pages_are_reserved() ? segment.problem : file_problem();
    uint64_t flags = LOAD_ACQUIRE(&header()->flags);
    if (!problem.what && segment_file_lacks_group())
        problem.what = "the segment is private, since TARE_GROUP is not a group of this user's";
    else if (!problem.what && flags & (SEGMENT_LOST_DATA | SEGMENT_COARSE))
        problem =
            (struct file_problem){flags & SEGMENT_LOST_DATA ? LOST_DATA_TEXT : COARSE_TEXT, 0, ""};
    return problem;
}

void segment_abandon(void)
{
    size_t count = segment.extent_count;
    STORE_RELEASE(&segment.extent_count, 0);
    STORE_RELEASE(&segment.early_flags, 0);
    for (size_t i = 0; i < count; i++)
        pages_unmap(segment.extents[i].bytes, segment.extents[i].end - segment.extents[i].begin);
    segment_file_abandon();
}
