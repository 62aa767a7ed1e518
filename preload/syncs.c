/* fsync and its kin. Every call counts, whether or not it succeeds. */
#include "syncs.h"

#include <errno.h>

#include "account.h"
#include "probes/stage/stage_readings.h"
#include "segment/segment.h"

static uint64_t timer_key;

void syncs_open(void)
{
    STORE_RELEASE(&timer_key, tare_timer_new(SYNC_TIMER_NAME, SYNC_TIMER_HELP).id);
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

#define TIMED_SYNC(name, parameters, arguments)                                                    \
    INTERPOSED int name parameters                                                                 \
    {                                                                                              \
        (void)next_ready();                                                                        \
        uint64_t began_ns = monotonic_ns();                                                        \
        int result = real.name arguments;                                                          \
        syncs_record(monotonic_ns() - began_ns);                                                   \
        return result;                                                                             \
    }

TIMED_SYNC(fsync, (int file), (file))
TIMED_SYNC(fdatasync, (int file), (file))
TIMED_SYNC(msync, (void *address, size_t length, int flags), (address, length, flags))
TIMED_SYNC(sync_file_range, (int file, off64_t offset, off64_t length, unsigned flags),
           (file, offset, length, flags))
