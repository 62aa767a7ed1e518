/* The counting stream and the sync timer. */
#include <stdlib.h>

#include "instruments/library.h"
#include "os/files.h"
#include "probes/stage/stage_readings.h"
#include "segment/segment.h"

static uint64_t streamed_bytes;
static bool has_streamed;
static uint64_t sync_timer_key; /* without libtare-heap, from the first sync timing */

struct counting_stream {
    FILE *inner;
    tare_stream_counts *counts;
    struct counting_stream *older;
};

static struct counting_stream *open_streams; /* under the stages' lock */

static ssize_t write_through(void *cookie, const char *bytes, size_t size)
{
    const struct counting_stream *stream = cookie;
    if (fwrite(bytes, 1, size, stream->inner) != size || fflush(stream->inner) != 0)
        return COOKIE_WRITE_FAILED;
    __atomic_fetch_add(&stream->counts->written_bytes, size, __ATOMIC_RELAXED);
    __atomic_fetch_add(&streamed_bytes, size, __ATOMIC_RELAXED);
    return (ssize_t)size;
}

static ssize_t read_through(void *cookie, char *bytes, size_t size)
{
    const struct counting_stream *stream = cookie;
    size_t length = stream_read_some(stream->inner, bytes, size);
    __atomic_fetch_add(&stream->counts->read_bytes, length, __ATOMIC_RELAXED);
    return length == 0 && ferror(stream->inner) ? -1 : (ssize_t)length;
}

static int forget_stream(void *cookie)
{
    HOLD_LOCK(stages);
    struct counting_stream **place = &open_streams;
    while (*place != cookie)
        place = &(*place)->older;
    *place = (*place)->older;
    free(cookie);
    return 0;
}

/* Counts start from zero, unless an open stream is adding to them. */
static struct counting_stream *remember_stream(FILE *inner, tare_stream_counts *counts)
{
    HOLD_LOCK(stages);
    const struct counting_stream *sharer = open_streams;
    while (sharer && sharer->counts != counts)
        sharer = sharer->older;
    struct counting_stream *stream = malloc(sizeof *stream);
    if (stream) {
        *stream = (struct counting_stream){inner, counts, open_streams};
        open_streams = stream;
    }
    if (!sharer)
        *counts = (tare_stream_counts){0};
    return stream;
}

FILE *tare_counting_stream_open(FILE *inner, const char *mode, tare_stream_counts *counts)
{
    if (!inner || !counts || !mode || (strcmp(mode, "r") != 0 && strcmp(mode, "w") != 0)) {
        library_fail("tare_counting_stream_open needs a stream, \"r\" or \"w\", and its counts");
        return NULL;
    }
    cookie_io_functions_t calls = {read_through, write_through, .close = forget_stream};
    struct counting_stream *cookie = remember_stream(inner, counts);
    FILE *stream = cookie ? fopencookie(cookie, mode, calls) : NULL;
    if (cookie && !stream)
        forget_stream(cookie);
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
