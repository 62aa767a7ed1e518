/* Snapshots of this process or of others: walk one, or write it as JSON or for Prometheus.
   Values are read with no lock, so threads that record don't wait for that. */
#ifndef TARE_SNAPSHOT_H
#define TARE_SNAPSHOT_H

#include <stdio.h>

#include <tare/family.h>

TARE_BEGIN_DECLARATIONS_

/* One thread at a time may use a snapshot. Every call takes the NULL of a failure. */
typedef struct tare_snapshot tare_snapshot;

/* Copies everything that this process has measured. NULL on failure. */
TARE_API tare_snapshot *tare_snapshot_take(void);
TARE_API void tare_snapshot_free(tare_snapshot *snapshot);

/* The same for the process of a segment file, live or dead. A damaged one is an error, but one
   that is truncated while it is read raises SIGBUS, as it does in its own process. */
TARE_API tare_snapshot *tare_snapshot_read_segment(const char *path);

/* The same for a process in the segment folder, by its PID as it sees that itself. */
TARE_API tare_snapshot *tare_snapshot_read_process(int64_t pid);

/* The sum of a program's processes in the segment folder, for a host that serves one page for
   all its workers. NULL stands for this process's program. One that has ended adds its totals
   but not its gauges, for as long as its segment is there. */
TARE_API tare_snapshot *tare_snapshot_read_program(const char *program);

typedef enum tare_format {
    TARE_FORMAT_JSON,
    TARE_FORMAT_PROMETHEUS,  /* text/plain; version=0.0.4 */
    TARE_FORMAT_OPENMETRICS, /* application/openmetrics-text; version=1.0.0 */
    /* The same, but gauge histograms have OpenMetrics' own type in place of gauges
       labelled gt and le. */
    TARE_FORMAT_OPENMETRICS_NATIVE
} tare_format;

/* The snapshot as NUL-terminated text, and its length in `*length` unless that is NULL.
   The snapshot owns the text until this is called again. NULL on failure. */
TARE_API const char *tare_snapshot_text(tare_snapshot *snapshot, tare_format format,
                                        size_t *length);

/* Writes the same text to the stream and flushes it. False on failure. */
TARE_API bool tare_snapshot_write(tare_snapshot *snapshot, tare_format format, FILE *stream);

/* One series. What it points to lasts as long as the snapshot. */
typedef struct tare_series {
    const char *name;
    const char *help;
    tare_kind kind;
    size_t label_count;
    const char *label_names[16]; /* in strcmp order */
    const char *label_values[16];
    /* Of a counter or gauge: the member for its kind is exact, and `as_double` is always set. */
    uint64_t as_unsigned;
    int64_t as_signed;
    double as_double;
    /* Of a histogram or timer; `count` also of a gauge histogram or in-flight tracker. */
    uint64_t count;
    /* A double histogram has 0 in these two; its sum is `as_double`. */
    uint64_t sum;
    uint64_t max;
    size_t bucket_count;
    uint64_t reserved_[4];
} tare_series;

/* Fills `series` and returns true for each position from 0 until there are no more. */
TARE_API bool tare_snapshot_series(const tare_snapshot *snapshot, size_t position,
                                   tare_series *series);

/* A bucket of the series at `position`: its greatest value, and its own count. They
   ascend; a histogram or timer has only those in use. False past the last. */
TARE_API bool tare_snapshot_bucket(const tare_snapshot *snapshot, size_t position, size_t bucket,
                                   uint64_t *upper, uint64_t *count);

/* The nearest-rank quantile of a histogram or timer, for `fraction` from 0 to 1.
   False if it has no sample. */
TARE_API bool tare_snapshot_quantile(const tare_snapshot *snapshot, size_t position,
                                     double fraction, uint64_t *value);

/* These two do the same for a double histogram, which the two above refuse. The quantile at 1
   is the maximum. */
TARE_API bool tare_snapshot_double_bucket(const tare_snapshot *snapshot, size_t position,
                                          size_t bucket, double *upper, uint64_t *count);
TARE_API bool tare_snapshot_double_quantile(const tare_snapshot *snapshot, size_t position,
                                            double fraction, double *value);

TARE_END_DECLARATIONS_

#endif
