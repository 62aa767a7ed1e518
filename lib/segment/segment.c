/* Makes and grows the segment file without keeping a descriptor.

   The file is mapped in extents that never move. An extent is mapped whole, past the
   end of the file, and its space is reserved in steps before it is handed out: a store
   to unreserved space on a full tmpfs would raise SIGBUS in the host. */
#include "segment/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "segment/arena.h"
#include "segment/folder.h"

enum {
    EXTENT_STEP = 1 << 20,
    EXTENT_LIMIT = 32, /* each is as large as all before it, so 16 would reach the limit */
    RESERVE_STEP = 16 << 10,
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
    bool in_file; /* whether new space comes from the file */
    pid_t owner;  /* who made the file; 0 if there is none */
    bool exiting;
    dev_t device;
    ino_t inode;
    char folder[PATH_MAX];
    char name[64];
} segment;

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

void random_words(uint64_t words[2])
{
    if (getrandom(words, 16, GRND_NONBLOCK) == 16)
        return;
    words[0] = clock_ns(CLOCK_REALTIME) ^ (uintptr_t)words << 16;
    words[1] = monotonic_ns() ^ (uint64_t)getpid() << 40;
}

static struct segment_header *header(void)
{
    return (struct segment_header *)segment.extents[0].bytes;
}

void segment_flag(enum segment_flag flag)
{
    if (LOAD_ACQUIRE(&segment.extent_count) > 0)
        __atomic_fetch_or(&header()->flags, flag, __ATOMIC_RELEASE);
}

static bool reserve(int file, uint64_t begin, uint64_t end)
{
    /* Past this limit the kernel would end the host with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur)
        return false;
    int result;
    do
        result = posix_fallocate(file, (off_t)begin, (off_t)(end - begin));
    while (result == EINTR);
    return result == 0;
}

/* Appends an extent of the file, or of private memory if `file` is -1, with
   `needed` bytes ready for use. */
static bool add_extent(int file, size_t needed)
{
    size_t count = segment.extent_count;
    uint64_t begin = count ? segment.extents[count - 1].end : 0;
    size_t size = round_up(needed > begin ? needed : begin, EXTENT_STEP);
    if (count == EXTENT_LIMIT || begin + size > SEGMENT_SIZE_LIMIT)
        return false;
    uint64_t reserved_end = begin + (file < 0 ? size : round_up(needed, RESERVE_STEP));
    void *bytes;
    if (file < 0)
        bytes = pages_map(size);
    else if (reserve(file, begin, reserved_end))
        bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)begin);
    else
        return false;
    if (!bytes || bytes == MAP_FAILED)
        return false;
    segment.extents[count] = (struct extent){bytes, begin, reserved_end, begin + size};
    segment.used = begin;
    STORE_RELEASE(&segment.extent_count, count + 1);
    return true;
}

/* -1 unless the path still leads to the file that we made. */
static int reopen(void)
{
    int folder = open(segment.folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    int file =
        openat(folder, segment.name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    close(folder);
    struct stat status;
    if (file >= 0 && (fstat(file, &status) != 0 || status.st_dev != segment.device ||
                      status.st_ino != segment.inode)) {
        close(file);
        return -1;
    }
    return file;
}

static bool grow_file(size_t needed)
{
    int file = reopen();
    if (file < 0)
        return false;
    struct extent *last = &segment.extents[segment.extent_count - 1];
    bool grown;
    if (segment.used + needed <= last->end) {
        uint64_t end = round_up(segment.used + needed + segment.used / 32, RESERVE_STEP);
        end = end < last->end ? end : last->end;
        grown = reserve(file, last->reserved_end, end);
        if (grown)
            STORE_RELEASE(&last->reserved_end, end);
    } else {
        grown = add_extent(file, needed);
    }
    close(file);
    return grown;
}

static bool grow(size_t needed)
{
    if (segment.in_file) {
        if (grow_file(needed))
            return true;
        segment.in_file = false;
        segment_flag(SEGMENT_OUTGROWN);
    }
    return add_extent(-1, needed);
}

void *segment_take(size_t size)
{
    if (segment.used + size > segment.extents[segment.extent_count - 1].reserved_end && !grow(size))
        return NULL;
    const struct extent *last = &segment.extents[segment.extent_count - 1];
    void *place = last->bytes + (segment.used - last->begin);
    segment.used += size;
    return place;
}

uint64_t segment_offset_of(const void *place)
{
    for (size_t i = segment.extent_count; i-- > 0;) {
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

/* The lock belongs to the open file description, which the mapping keeps alive. So it
   lasts until this process exits or execs, whatever the host does with descriptors. */
static bool lock_and_map(int file, gid_t group)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    struct stat status;
    bool shared = group != NO_GROUP && fchown(file, (uid_t)-1, group) == 0;
    if (fcntl(file, F_OFD_SETLK, &lock) != 0 || fchmod(file, shared ? 0640 : 0600) != 0 ||
        fstat(file, &status) != 0)
        return false;
    segment.device = status.st_dev;
    segment.inode = status.st_ino;
    return add_extent(file, sizeof(struct segment_header));
}

static bool create_file(uint64_t id, bool kept)
{
    if (setting_is_on("TARE_OFF") || !folder_path(segment.folder, sizeof segment.folder))
        return false;
    gid_t group = folder_group();
    int folder = folder_open(segment.folder, group, true);
    if (folder < 0)
        return false;
    int file = -1;
    /* After the exit handler has run, nothing would remove a new file. */
    if (kept || !LOAD_ACQUIRE(&segment.exiting) || folder_has_collector(folder)) {
        if (!kept)
            folder_prune(folder);
        snprintf(segment.name, sizeof segment.name, "%d-%016" PRIx64 SEGMENT_SUFFIX, (int)getpid(),
                 id);
        file = openat(folder, segment.name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    bool made = file >= 0 && lock_and_map(file, group);
    if (file >= 0) {
        if (!made)
            unlinkat(folder, segment.name, 0);
        close(file);
    }
    close(folder);
    return made;
}

static void name_program(uint64_t *place)
{
    const char *name = secure_getenv("TARE_PROGRAM");
    if (!name || !*name)
        name = program_invocation_short_name;
    if (!name || !*name)
        name = "unknown";
    words_store(place, name, strnlen(name, PROGRAM_SIZE - 1));
}

struct segment_header *segment_create(void)
{
    uint64_t id[2];
    random_words(id);
    bool kept = setting_is_on("TARE_KEEP");
    segment.in_file = create_file(id[0], kept);
    if (!segment.in_file && !add_extent(-1, sizeof(struct segment_header)))
        return NULL;

    struct segment_header *made = segment_take(round_up(sizeof *made, CHUNK_ALIGNMENT));
    struct stat namespace;
    made->version = SEGMENT_VERSION;
    made->id[0] = id[0];
    made->id[1] = id[1];
    made->pid = (uint64_t)getpid();
    made->pid_namespace = stat("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0;
    made->started_unix_ns = clock_ns(CLOCK_REALTIME);
    name_program(made->program);
    if (kept)
        segment_flag(SEGMENT_KEPT);
    STORE_RELEASE(&made->magic, SEGMENT_MAGIC);
    STORE_RELEASE(&segment.owner, segment.in_file ? getpid() : 0);
    return made;
}

void segment_abandon(void)
{
    size_t count = segment.extent_count;
    STORE_RELEASE(&segment.extent_count, 0);
    for (size_t i = 0; i < count; i++)
        munmap(segment.extents[i].bytes, segment.extents[i].end - segment.extents[i].begin);
    segment.owner = 0;
}

void segment_finish(void)
{
    STORE_RELEASE(&segment.exiting, true);
    /* A child made without fork's handlers must not remove its parent's file. */
    if (LOAD_ACQUIRE(&segment.owner) != getpid() || LOAD_ACQUIRE(&header()->flags) & SEGMENT_KEPT)
        return;
    int folder = open(segment.folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    if (!folder_has_collector(folder))
        unlinkat(folder, segment.name, 0);
    close(folder);
}
