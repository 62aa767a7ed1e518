/* The heap as libtare sees it: through libtare-heap, or by sampling the allocator. */
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "instruments/library.h"
#include "probes/stage/stage_readings.h"

#pragma weak tare_heap_hooks_

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
#define HAS_MALLINFO2 1
#else
#define HAS_MALLINFO2 0
#endif

#define NO_STATISTICS "the allocator gives no statistics: only glibc's does, from 2.33"

enum { USUAL_INTERVAL_NS = 10000000, LEAST_INTERVAL_NS = 100000, SECOND_NS = 1000000000 };

struct tare_heap_sampler {
    pthread_t thread;
    pid_t owner;
    sem_t stop;
    uint64_t interval_ns;
    uint64_t peak_bytes;
};

/* Under the stages' lock, so that no sample from before a stage's begin lands after it. */
static size_t sampler_count;
static uint64_t sampled_peak;

const struct heap_hooks *find_heap_hooks(void)
{
    return tare_heap_hooks_ ? tare_heap_hooks_(HEAP_HOOKS_VERSION) : NULL;
}

/* Under another allocator glibc's has no arena, not even after a malloc. */
static bool read_allocator(uint64_t *held_bytes)
{
#if HAS_MALLINFO2
    struct mallinfo2 info = mallinfo2();
    if (info.arena == 0) {
        void *volatile block = malloc(1);
        free(block);
        info = mallinfo2();
    }
    *held_bytes = info.uordblks + info.hblkhd;
    return info.arena != 0;
#else
    (void)held_bytes;
    return false;
#endif
}

static bool read_held(uint64_t *bytes)
{
    const struct heap_hooks *hooks = find_heap_hooks();
    struct heap_totals totals;
    if (!hooks || !hooks->read(&totals, false))
        return read_allocator(bytes);
    *bytes = totals.held_bytes;
    return true;
}

bool tare_heap_held(uint64_t *bytes)
{
    if (!bytes)
        return library_fail("tare_heap_held needs a place for the result");
    own_allocations_begin();
    bool known = read_held(bytes);
    own_allocations_end();
    return known || library_fail(NO_STATISTICS);
}

enum heap_source read_heap(struct heap_totals *totals)
{
    const struct heap_hooks *hooks = find_heap_hooks();
    if (hooks && hooks->read(totals, true))
        return HEAP_EXACT;
    if (!sampler_count || !read_allocator(&totals->held_bytes))
        return HEAP_UNKNOWN;
    totals->peak_bytes = sampled_peak > totals->held_bytes ? sampled_peak : totals->held_bytes;
    sampled_peak = totals->held_bytes;
    return HEAP_SAMPLED;
}

void heap_samplers_forget(void)
{
    sampler_count = 0;
}

static bool take_sample(tare_heap_sampler *sampler)
{
    uint64_t held;
    if (!read_held(&held))
        return false;
    if (held > sampler->peak_bytes)
        sampler->peak_bytes = held;
    if (held > sampled_peak)
        sampled_peak = held;
    return true;
}

/* A wait that a change of the date upsets only moves one sample. */
static void *keep_sampling(void *argument)
{
    tare_heap_sampler *sampler = argument;
    for (;;) {
        struct timespec due;
        clock_gettime(CLOCK_REALTIME, &due);
        uint64_t nanoseconds = (uint64_t)due.tv_nsec + sampler->interval_ns % SECOND_NS;
        due.tv_sec += (time_t)(sampler->interval_ns / SECOND_NS + nanoseconds / SECOND_NS);
        due.tv_nsec = (long)(nanoseconds % SECOND_NS);
        if (sem_timedwait(&sampler->stop, &due) == 0)
            return NULL;
        stages_lock();
        (void)take_sample(sampler);
        stages_unlock();
    }
}

/* The thread is born with every signal blocked, so that it never takes one of the host's. */
static bool start_sampling(tare_heap_sampler *sampler, uint64_t interval_ns)
{
    sampler->owner = getpid();
    sampler->interval_ns = interval_ns;
    if (!take_sample(sampler))
        return library_fail(NO_STATISTICS);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sem_init(&sampler->stop, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&sampler->thread, NULL, keep_sampling, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause == 0 || library_fail("can't start the heap sampler's thread");
}

tare_heap_sampler *tare_heap_sampler_start(uint64_t interval_ns)
{
    if (interval_ns && interval_ns < LEAST_INTERVAL_NS) {
        library_fail("a heap sampler's interval is in nanoseconds, and at least %d",
                     LEAST_INTERVAL_NS);
        return NULL;
    }
    stages_lock();
    tare_heap_sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler) {
        library_fail(OUT_OF_MEMORY);
    } else if (start_sampling(sampler, interval_ns ? interval_ns : USUAL_INTERVAL_NS)) {
        sampler_count++;
    } else {
        free(sampler);
        sampler = NULL;
    }
    stages_unlock();
    return sampler;
}

uint64_t tare_heap_sampler_stop(tare_heap_sampler *sampler)
{
    if (!sampler)
        return 0;
    bool has_thread = sampler->owner == getpid();
    if (has_thread) {
        own_allocations_begin();
        sem_post(&sampler->stop);
        pthread_join(sampler->thread, NULL);
        own_allocations_end();
    }
    stages_lock();
    (void)take_sample(sampler);
    sampler_count -= has_thread;
    uint64_t peak_bytes = sampler->peak_bytes;
    sem_destroy(&sampler->stop);
    free(sampler);
    stages_unlock();
    return peak_bytes;
}
