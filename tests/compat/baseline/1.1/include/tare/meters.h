/* The pieces of a stage, each on its own. Any thread may make these calls, though not from a
   signal handler. After a false or a NULL, tare_last_error says why. */
#ifndef TARE_METERS_H
#define TARE_METERS_H

#include <stdio.h>

#include <tare/timer.h>

TARE_BEGIN_DECLARATIONS_

typedef struct tare_stream_counts {
    uint64_t written_bytes;
    uint64_t read_bytes;
    FILE *inner_;
} tare_stream_counts;

/* A stream that passes everything to and from `inner`, and counts it in `*counts`, which must
   outlive it. `mode` is "r" or "w". It has a buffer, so bytes count as they are flushed or read
   ahead, and flushing it flushes `inner`. A read waits for no more than it was asked for. It can't
   seek. fclose leaves `inner` open. What is written during a stage is that stage's output.
   Opening zeroes the counts, unless another open stream has them: the two then add up. */
TARE_API FILE *tare_counting_stream_open(FILE *inner, const char *mode, tare_stream_counts *counts);

/* Times a flush of the caller's own as one sync. Both calls belong on one thread. With
   libtare-heap, the syncs that it saw in between count in its place, so none counts twice. */
typedef struct tare_sync_timing {
    uint64_t began_, seen_;
} tare_sync_timing;

TARE_API tare_sync_timing tare_sync_begin(void);
/* Gives the nanoseconds that it took, and keeps errno. */
TARE_API uint64_t tare_sync_end(tare_sync_timing timing);

typedef struct tare_syncs {
    uint64_t count;
    uint64_t total_ns, p50_ns, p99_ns; /* meaningless while count is 0 */
} tare_syncs;

/* All the process's syncs so far. False if neither a sync timer nor libtare-heap counts them. */
TARE_API bool tare_syncs_read(tare_syncs *syncs);

/* The heap in use now: from libtare-heap, or else from the allocator's statistics, which can
   take milliseconds on a fragmented heap. False under an allocator other than glibc's, and
   in a Go program. */
TARE_API bool tare_heap_held(uint64_t *bytes);

/* A thread, with every signal blocked, that reads the held heap at that interval, which is at
   least 100,000 ns; 0 is 10 ms. While one runs, stages without libtare-heap get a peak and a
   held heap, marked as sampled. NULL where tare_heap_held would fail. */
typedef struct tare_heap_sampler tare_heap_sampler;
TARE_API tare_heap_sampler *tare_heap_sampler_start(uint64_t interval_ns);

/* Takes a last sample, frees the sampler, and gives the greatest; 0 for NULL. */
TARE_API uint64_t tare_heap_sampler_stop(tare_heap_sampler *sampler);

typedef struct tare_rss {
    uint64_t total_bytes;
    uint64_t anon_bytes;
    uint64_t file_bytes;
    uint64_t shmem_bytes;
    uint64_t peak_bytes; /* the kernel's high-water mark, which stages may have reset */
} tare_rss;

/* The resident set now. False without /proc. */
TARE_API bool tare_rss_read(tare_rss *rss);

TARE_END_DECLARATIONS_

#endif
