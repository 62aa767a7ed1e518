/* fsync and its kin. Every call counts, whether or not it succeeds. */
#undef _FORTIFY_SOURCE
#include "syncs.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <tare/counter.h>

#include "account.h"
#include "probes/stage/stage_readings.h"
#include "segment/segment.h"

static uint64_t timer_key, untimed_key;
static bool has_synced_file; /* until one is opened, a write costs no question */

void syncs_open(void)
{
    STORE_RELEASE(&timer_key, tare_timer_new(SYNC_TIMER_NAME, SYNC_TIMER_HELP).id);
    STORE_RELEASE(&untimed_key,
                  tare_counter_new(UNTIMED_COUNTER_NAME, "Syncs that were only queued.").id);
}

void syncs_record(uint64_t elapsed_ns)
{
    int saved_errno = errno;
    tare_heap_exclude_(1);
    if (!LOAD_ACQUIRE(&timer_key))
        heap_start();
    tare_timer_record((tare_timer){LOAD_ACQUIRE(&timer_key)}, elapsed_ns);
    thread.syncs++;
    tare_heap_exclude_(-1);
    errno = saved_errno;
}

bool syncs_read(struct distribution *syncs)
{
    return read_timer(LOAD_ACQUIRE(&timer_key), syncs, NULL);
}

uint64_t syncs_of_thread(void)
{
    return thread.syncs;
}

static long end(bool is_sync, uint64_t began_ns, long result)
{
    if (is_sync)
        syncs_record(monotonic_ns() - began_ns);
    return result;
}

#define SYNC(type, name, parameters, is_sync, ...)                                                 \
    INTERPOSED type name parameters                                                                \
    {                                                                                              \
        (void)next_ready();                                                                        \
        bool counts = is_sync;                                                                     \
        uint64_t began_ns = counts ? monotonic_ns() : 0;                                           \
        return (type)end(counts, began_ns, real.name(__VA_ARGS__));                                \
    }

SYNC(int, fsync, (int file), true, file)
SYNC(int, fdatasync, (int file), true, file)
SYNC(int, syncfs, (int file), true, file)
SYNC(int, msync, (void *address, size_t length, int flags), true, address, length, flags)
SYNC(int, sync_file_range, (int file, off64_t offset, off64_t length, unsigned flags), true, file,
     offset, length, flags)

INTERPOSED void sync(void)
{
    (void)next_ready();
    uint64_t began_ns = monotonic_ns();
    real.sync();
    (void)end(true, began_ns, 0);
}

/* It counts, but the time that it takes is not the sync's. */
static bool note_queued(void)
{
    tare_heap_exclude_(1);
    tare_counter_add((tare_counter){LOAD_ACQUIRE(&untimed_key)}, 1);
    tare_heap_exclude_(-1);
    return true;
}

SYNC(int, aio_fsync, (int kind, struct aiocb *request), note_queued(), kind, request)
SYNC(int, aio_fsync64, (int kind, struct aiocb64 *request), note_queued(), kind, request)

/* Every argument is a register, so reading more than were passed is harmless. */
INTERPOSED long syscall(long number, ...)
{
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    (void)next_ready();
    bool counts = number == SYS_fsync || number == SYS_fdatasync || number == SYS_syncfs ||
                  number == SYS_sync || number == SYS_msync;
#ifdef SYS_sync_file_range
    counts |= number == SYS_sync_file_range;
#endif
    uint64_t began_ns = counts ? monotonic_ns() : 0;
    return end(counts, began_ns,
               real.syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]));
}

/* A write to a file that was opened with O_SYNC or O_DSYNC ends in a sync. */
static bool syncs_writes(int file)
{
    int flags = LOAD_RELAXED(&has_synced_file) ? fcntl(file, F_GETFL) : 0;
    return flags > 0 && (flags & O_DSYNC);
}

SYNC(ssize_t, write, (int file, const void *bytes, size_t size), syncs_writes(file), file, bytes,
     size)
SYNC(ssize_t, writev, (int file, const struct iovec *parts, int count), syncs_writes(file), file,
     parts, count)

#define WRITES_AT(width)                                                                           \
    SYNC(ssize_t, pwrite##width, (int file, const void *bytes, size_t size, off##width##_t at),    \
         syncs_writes(file), file, bytes, size, at)                                                \
    SYNC(ssize_t, pwritev##width,                                                                  \
         (int file, const struct iovec *parts, int count, off##width##_t at), syncs_writes(file),  \
         file, parts, count, at)
#define WRITE_WITH_FLAGS(name, offset_type)                                                        \
    SYNC(ssize_t, name,                                                                            \
         (int file, const struct iovec *parts, int count, offset_type at, int flags),              \
         (flags & (RWF_SYNC | RWF_DSYNC)) || syncs_writes(file), file, parts, count, at, flags)

WRITES_AT()
WRITES_AT(64)
WRITE_WITH_FLAGS(pwritev2, off_t)
WRITE_WITH_FLAGS(pwritev64v2, off64_t)

static void note_flags(int flags)
{
    (void)next_ready();
    if (flags & O_DSYNC)
        __atomic_store_n(&has_synced_file, true, __ATOMIC_RELAXED);
}

#define OPEN(name, fortified, parameters, ...)                                                     \
    INTERPOSED int name(UNWRAP parameters, int flags, ...)                                         \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0;                         \
        va_end(rest);                                                                              \
        note_flags(flags);                                                                         \
        return real.name(__VA_ARGS__, flags, mode);                                                \
    }                                                                                              \
    INTERPOSED int fortified(UNWRAP parameters, int flags)                                         \
    {                                                                                              \
        note_flags(flags);                                                                         \
        return real.fortified(__VA_ARGS__, flags);                                                 \
    }
#define UNWRAP(...) __VA_ARGS__

OPEN(open, __open_2, (const char *path), path)
OPEN(open64, __open64_2, (const char *path), path)
OPEN(openat, __openat_2, (int folder, const char *path), folder, path)
OPEN(openat64, __openat64_2, (int folder, const char *path), folder, path)
