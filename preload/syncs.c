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

static uint64_t begin(void)
{
    (void)next_ready();
    return monotonic_ns();
}

static int end(uint64_t began_ns, int result)
{
    syncs_record(monotonic_ns() - began_ns);
    return result;
}

INTERPOSED int fsync(int file)
{
    uint64_t began_ns = begin();
    return end(began_ns, real.fsync(file));
}

INTERPOSED int fdatasync(int file)
{
    uint64_t began_ns = begin();
    return end(began_ns, real.fdatasync(file));
}

INTERPOSED int msync(void *address, size_t length, int flags)
{
    uint64_t began_ns = begin();
    return end(began_ns, real.msync(address, length, flags));
}

INTERPOSED int sync_file_range(int file, off64_t offset, off64_t length, unsigned flags)
{
    uint64_t began_ns = begin();
    return end(began_ns, real.sync_file_range(file, offset, length, flags));
}
