/* The counting stream and the sync timer. */
#include "instruments/library.h"
#include "probes/stage/stage_readings.h"
#include "segment/segment.h"

static uint64_t streamed_bytes;
static bool has_streamed;
static uint64_t sync_timer_key; /* without libtare-heap, from the first sync timing */

static ssize_t write_through(void *cookie, const char *bytes, size_t size)
{
    tare_stream_counts *counts = cookie;
    if (fwrite(bytes, 1, size, counts->inner_) != size || fflush(counts->inner_) != 0)
        return 0;
    counts->written_bytes += size;
    __atomic_fetch_add(&streamed_bytes, size, __ATOMIC_RELAXED);
    return (ssize_t)size;
}

static ssize_t read_through(void *cookie, char *bytes, size_t size)
{
    tare_stream_counts *counts = cookie;
    size_t length = fread(bytes, 1, size, counts->inner_);
    counts->read_bytes += length;
    return length == 0 && ferror(counts->inner_) ? -1 : (ssize_t)length;
}

FILE *tare_counting_stream_open(FILE *inner, const char *mode, tare_stream_counts *counts)
{
    if (!inner || !counts || !mode || (strcmp(mode, "r") != 0 && strcmp(mode, "w") != 0)) {
        library_fail("tare_counting_stream_open needs a stream, \"r\" or \"w\", and its counts");
        return NULL;
    }
    *counts = (tare_stream_counts){.inner_ = inner};
    FILE *stream = fopencookie(
        counts, mode, (cookie_io_functions_t){.read = read_through, .write = write_through});
    if (!stream)
        library_fail(OUT_OF_MEMORY);
    else if (*mode == 'w')
        STORE_RELEASE(&has_streamed, true);
    return stream;
}

void read_streamed(struct stage_amounts *totals)
{
    if (LOAD_ACQUIRE(&has_streamed))
        amounts_set(totals, STAGE_OUTPUT, LOAD_RELAXED(&streamed_bytes));
}

tare_sync_timing tare_sync_begin(void)
{
    const struct heap_hooks *hooks = find_heap_hooks();
    if (!hooks && !LOAD_ACQUIRE(&sync_timer_key))
        STORE_RELEASE(&sync_timer_key, tare_timer_new(SYNC_TIMER_NAME, SYNC_TIMER_HELP).id);
    return (tare_sync_timing){.seen_ = hooks ? hooks->syncs_of_thread() : 0,
                              .began_ = monotonic_ns()};
}

uint64_t tare_sync_end(tare_sync_timing timing)
{
    uint64_t elapsed_ns = monotonic_ns() - timing.began_;
    const struct heap_hooks *hooks = find_heap_hooks();
    if (!hooks)
        tare_timer_record((tare_timer){LOAD_ACQUIRE(&sync_timer_key)}, elapsed_ns);
    else if (hooks->syncs_of_thread() == timing.seen_)
        hooks->record_sync(elapsed_ns);
    return elapsed_ns;
}

bool read_syncs(struct distribution *syncs)
{
    const struct heap_hooks *hooks = find_heap_hooks();
    return hooks ? hooks->read_syncs(syncs)
                 : read_timer(LOAD_ACQUIRE(&sync_timer_key), syncs, NULL);
}

bool tare_syncs_read(tare_syncs *syncs)
{
    if (!syncs)
        return library_fail("tare_syncs_read needs a place for the result");
    struct distribution times = {0};
    own_allocations_begin();
    bool known = read_syncs(&times);
    *syncs = (tare_syncs){.count = times.count, .total_ns = times.sum};
    (void)distribution_quantile(&times, 0.5, &syncs->p50_ns);
    (void)distribution_quantile(&times, 0.99, &syncs->p99_ns);
    distribution_free(&times);
    own_allocations_end();
    return known || library_fail("syncs are counted by tare_sync_begin or by libtare-heap, and "
                                 "this process has used neither");
}
