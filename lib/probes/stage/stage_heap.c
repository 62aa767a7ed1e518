/* The heap as libtare sees it: through libtare-heap, or by sampling the allocator. */
#include <stdlib.h>

#include "instruments/library.h"
#include "os/self.h"
#include "os/threads.h"
#include "probes/stage/stage_readings.h"

#pragma weak tare_heap_hooks_

#define NO_STATISTICS                                                                              \
    "the heap gives no statistics: only glibc's does, from 2.33, and not in a Go program"

enum { USUAL_INTERVAL_NS = 10000000, LEAST_INTERVAL_NS = 100000 };

struct tare_heap_sampler {
    struct ticker ticker;
    uint64_t owner; /* a forked child has no thread */
    uint64_t peak_bytes;
};

/* Under the stages' lock, so that no sample from before a stage's begin lands after it. */
static size_t sampler_count;
static uint64_t sampled_peak;

const struct heap_hooks *find_heap_hooks(void)
{
    return tare_heap_hooks_ ? tare_heap_hooks_(HEAP_HOOKS_VERSION) : NULL;
}

static bool read_held(uint64_t *bytes)
{
    const struct heap_hooks *hooks = find_heap_hooks();
    struct heap_totals totals;
    if (!hooks || !hooks->read(&totals, false))
        return self_read_allocator(bytes);
    *bytes = totals.held_bytes;
    return true;
}

bool tare_heap_held(uint64_t *bytes)
{
    if (!bytes)
        return library_fail("tare_heap_held needs a place for the result");
    own_allocations_begin();
    bool known = !self_is_go() && read_held(bytes);
    own_allocations_end();
    return known || library_fail(NO_STATISTICS);
}

enum heap_source read_heap(struct heap_totals *totals)
{
    const struct heap_hooks *hooks = find_heap_hooks();
    if (hooks && hooks->read(totals, true))
        return HEAP_EXACT;
    if (!sampler_count || !self_read_allocator(&totals->held_bytes))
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

static void sample_on_tick(void *sampler)
{
    HOLD_LOCK(stages);
    (void)take_sample(sampler);
}

tare_heap_sampler *tare_heap_sampler_start(uint64_t interval_ns)
{
    if (interval_ns && interval_ns < LEAST_INTERVAL_NS) {
        library_fail("a heap sampler's interval is in nanoseconds, and at least %d",
                     LEAST_INTERVAL_NS);
        return NULL;
    }
    bool is_go = self_is_go(); /* not under our lock, since it takes the loader's */
    HOLD_LOCK(stages);
    tare_heap_sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler) {
        library_fail(OUT_OF_MEMORY);
    } else if (is_go || !take_sample(sampler)) {
        library_fail(NO_STATISTICS);
    } else if (!ticker_start(&sampler->ticker, interval_ns ? interval_ns : USUAL_INTERVAL_NS,
                             sample_on_tick, sampler)) {
        library_fail("can't start the heap sampler's thread");
    } else {
        sampler->owner = self_pid();
        sampler_count++;
        return sampler;
    }
    free(sampler);
    return NULL;
}

uint64_t tare_heap_sampler_stop(tare_heap_sampler *sampler)
{
    if (!sampler)
        return 0;
    bool has_thread = sampler->owner == self_pid();
    if (has_thread) {
        own_allocations_begin();
        ticker_stop(&sampler->ticker);
        own_allocations_end();
    }
    HOLD_LOCK(stages);
    (void)take_sample(sampler);
    sampler_count -= has_thread;
    uint64_t peak_bytes = sampler->peak_bytes;
    free(sampler);
    return peak_bytes;
}
