/* A snapshot: everything that some processes have measured so far, as plain
   memory. It holds whole observations, though not one instant across series.

   Nothing here locks: a snapshot belongs to one thread at a time. A function
   that returns bool fails only when memory runs out, unless it says otherwise,
   and leaves its arguments safe to free. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer;
struct pool_chunk;
struct series_index;

enum series_type {
    SERIES_COUNTER,
    SERIES_GAUGE,
    SERIES_HISTOGRAM,
    SERIES_TIMER, /* a histogram of nanoseconds */
    SERIES_GAUGE_HISTOGRAM,
};

/* Which member of a counter's or gauge's `value` holds it. A histogram is unsigned or double. */
enum number_type { NUMBER_UNSIGNED, NUMBER_SIGNED, NUMBER_DOUBLE };

/* How a gauge combines across processes. */
enum gauge_merge { MERGE_SUM, MERGE_MAX, MERGE_MIN };

/* How a process ended. A crash is any end that ran no exit handlers: a signal, or _exit. */
enum process_end { END_UNKNOWN, END_EXIT, END_CRASH, END_EXEC };

/* What JSON calls the values of those four; NULL ends each list. */
extern const char *const series_type_names[];
extern const char *const number_type_names[];
extern const char *const gauge_merge_names[];
extern const char *const process_end_names[];

/* What the series of one name have in common. */
struct snapshot_metric {
    const char *name;
    const char *help; /* "" when there is none */
    enum series_type type;
    enum number_type number;
    enum gauge_merge merge;
    bool derived;    /* made by a probe from its section, which shows the same figures */
    bool exact_name; /* exported with no _total or _seconds added */
    bool in_flight;  /* a gauge histogram of the ages of open requests, in seconds */
    size_t label_count;
    const char *const *label_names; /* in strcmp order */
    size_t bound_count;
    const uint64_t *bounds; /* a gauge histogram's, or the user's own for a histogram or timer */
};

/* The observations in (the bucket's lower edge, upper]. No bucket is wider than 1%. */
struct bucket {
    uint64_t upper;
    uint64_t count;
    uint64_t sum;
};

/* 0.5, 0.9 and 0.99. */
enum { USUAL_QUANTILES = 3 };
extern const double usual_quantiles[USUAL_QUANTILES];

/* A histogram or timer. Totals saturate at UINT64_MAX.

   In a histogram of doubles, which is called real, each sum is a double's bits. Each value (a
   bucket's edge, a bound, the maximum, a quantile) is an ordered word, so values compare alike
   in both sorts. distribution_value and distribution_sum give either sort as a double. */
struct distribution {
    uint64_t count;
    uint64_t sum;
    uint64_t max; /* meaningless while count is 0 */
    size_t bucket_count;
    struct bucket *buckets; /* only those in use, ascending; from malloc */
    /* The usual quantiles as stated by a saved snapshot that has no buckets; else NULL. */
    const uint64_t *stated_quantiles;
    bool real;
};

union number_value {
    uint64_t as_unsigned;
    int64_t as_signed;
    double as_double;
};

struct snapshot_series {
    const struct snapshot_metric *metric;
    /* One NUL-terminated UTF-8 value per label name, back to back; see series_label. */
    const char *labels;
    uint32_t labels_size;
    /* Tells a series from an earlier one of the same name and labels that its
       process removed. Never repeats within a segment. 0 where it is unknown. */
    uint64_t serial;
    union {
        union number_value value;         /* counter, gauge */
        struct distribution distribution; /* histogram, timer */
        uint64_t *counts;                 /* gauge histogram: bound_count + 1, not cumulative */
    };
};

enum {
    SEGMENT_ID_SIZE = 33, /* 32 hex digits and a NUL */
    PROBE_LIMIT = 8,
};

/* One segment's contents, or several merged. It owns everything that it points
   to and may be moved by assignment. All zeroes is an empty process. */
struct snapshot_process {
    int64_t pid;         /* as the process itself saw it; 0 after a merge of several */
    const char *program; /* NULL only in an empty process */
    bool alive;
    bool marks_exit;          /* whether its segment can tell a crash from an exit */
    enum process_end end;     /* END_UNKNOWN while it is alive */
    char id[SEGMENT_ID_SIZE]; /* unique to the segment; "" after a merge of several */
    const char *path;         /* the segment's file; NULL if it was not read from one */
    uint64_t pid_namespace;   /* inode of its /proc/self/ns/pid; 0 if unknown */
    uint64_t started_unix_ns; /* when the segment was made; 0 if unknown */
    uint64_t read_at_ns;      /* CLOCK_MONOTONIC when it was read, for rates; 0 if from JSON */
    uint64_t clock_lead_ns;   /* added to that, modulo 2^64, it gives the process's own clock */
    /* NULL, or why some series are absent: the segment could not grow, say. */
    const char *incomplete;

    struct snapshot_series *series; /* in no particular order until process_sort */
    size_t series_count;
    size_t series_capacity;

    void *sections[PROBE_LIMIT]; /* the probes' data; see snapshot/probe.h */

    struct pool_chunk *pool;
    struct series_index *index; /* made by process_find */
};

/* All zeroes is an empty snapshot. */
struct snapshot {
    struct snapshot_process *processes;
    size_t process_count;
    size_t process_capacity;
};

/* Both leave their argument empty and ready for use again. */
void snapshot_free(struct snapshot *snapshot);
void process_free(struct snapshot_process *process);

/* Moves `process` to the end of the snapshot and leaves it empty; frees it on failure. */
bool snapshot_append(struct snapshot *snapshot, struct snapshot_process *process);

/* The process with this segment id, or NULL. */
struct snapshot_process *snapshot_find(const struct snapshot *snapshot, const char *id);

/* ---- Building ---- */

/* Zeroed memory and copies that live until process_free. NULL when memory runs out. */
void *process_allocate(struct snapshot_process *process, size_t size);
void *process_copy(struct snapshot_process *process, const void *bytes, size_t size);
const char *process_copy_text(struct snapshot_process *process, const char *text);

/* A deep copy of `metric`, whose label names must be in strcmp order. */
const struct snapshot_metric *process_add_metric(struct snapshot_process *process,
                                                 const struct snapshot_metric *metric);

/* Appends a series of one of this process's metrics, with one value per label
   name, at zero. The pointer lasts until the next series is added. */
struct snapshot_series *process_add_series(struct snapshot_process *process,
                                           const struct snapshot_metric *metric,
                                           const char *const *label_values);

/* The same, for labels that are packed already and that live as long as the process. */
struct snapshot_series *process_add_packed(struct snapshot_process *process,
                                           const struct snapshot_metric *metric, const char *labels,
                                           size_t labels_size);

/* ---- Reading ---- */

/* Orders the series by name, then by labels. */
void process_sort(struct snapshot_process *process);

/* The series of `process` with the name and labels of `like`, which may belong
   to another process, or NULL. Constant time: the first call builds an index. */
struct snapshot_series *process_find(struct snapshot_process *process,
                                     const struct snapshot_series *like);

/* The value of the label metric->label_names[position]. */
const char *series_label(const struct snapshot_series *series, size_t position);

/* Appends `rows_total{table="a"}`, or the bare name, escaped as Prometheus does. */
void series_append_name(const struct snapshot_series *series, struct buffer *out);

/* Appends a counter's or gauge's value, exactly. */
void series_append_value(const struct snapshot_series *series, struct buffer *out);

/* A counter's or gauge's value, rounded to a double. */
double series_number(const struct snapshot_series *series);

/* "counter", "gauge", "histogram", "timer" or "gauge_histogram". */
const char *series_type_name(enum series_type type);

/* Whether the metric tells how things are now, rather than adding up over time. */
static inline bool metric_is_level(const struct snapshot_metric *metric)
{
    return metric->type == SERIES_GAUGE || metric->type == SERIES_GAUGE_HISTOGRAM;
}

static inline bool metric_is_distribution(const struct snapshot_metric *metric)
{
    return metric->type == SERIES_HISTOGRAM || metric->type == SERIES_TIMER;
}

static inline bool metric_is_real_histogram(const struct snapshot_metric *metric)
{
    return metric->type == SERIES_HISTOGRAM && metric->number == NUMBER_DOUBLE;
}

/* Whether a counter, or a histogram's count or sum, has hit its limit, and so tells nothing.
   A counter within 2^32 of it has been given a negative number. */
bool series_is_saturated(const struct snapshot_series *series);

/* Adds a gauge of this name, by family, if any series are. So it reaches every exporter, and can
   raise an alert. A segment's reader calls it. JSON leaves it out, and marks each series. */
#define SATURATED_METRIC "tare_saturated_series"
bool process_count_saturated(struct snapshot_process *process);

/* An edge, a bound, the maximum or a quantile of the distribution. */
double distribution_value(const struct distribution *distribution, uint64_t value);

/* Its own sum or that of a bucket; NaN if that is saturated. */
double distribution_sum(const struct distribution *distribution, uint64_t sum);

/* The nearest-rank quantile for `fraction` in [0, 1], within 1% and never outside
   the observed range. False when there is no sample to take it from. */
bool distribution_quantile(const struct distribution *distribution, double fraction,
                           uint64_t *value);

/* False if it came from a saved snapshot that gave totals alone. */
bool distribution_has_buckets(const struct distribution *distribution);

/* The observations that are no greater than `bound`. Exact at a power of two and at
   the user's own bounds; elsewhere it leaves out the bucket that `bound` cuts. */
uint64_t distribution_count_up_to(const struct distribution *distribution, uint64_t bound);

/* ---- Combining ---- */

/* For a distribution of your own, which starts zeroed; a process frees those of its series. */
bool distribution_add(struct distribution *into, const struct distribution *from);
void distribution_subtract(struct distribution *later, const struct distribution *earlier);
void distribution_free(struct distribution *distribution);

/* Whether series of the two can be merged, or exported under one name. */
bool metrics_agree(const struct snapshot_metric *a, const struct snapshot_metric *b);

enum merge_flags {
    MERGE_EVERYTHING = 0,
    /* Leave out gauges and gauge histograms, as for a process that has exited. */
    MERGE_WITHOUT_LEVELS = 1,
    /* Leave out the probes' sections. Their derived series are still merged. */
    MERGE_WITHOUT_SECTIONS = 2,
};

/* Adds `from` to `into`, which keeps no pointer into it. Counters and buckets are
   summed, maxima take the maximum, and gauges combine as each says. Merging into
   an empty process makes a copy. A series that `into` has with another type or
   other bounds is left out, and counted in `*conflicts` unless that is NULL. */
bool process_merge(struct snapshot_process *into, const struct snapshot_process *from,
                   unsigned flags, size_t *conflicts);

/* The same for one series. */
bool process_merge_series(struct snapshot_process *into, const struct snapshot_series *from,
                          size_t *conflicts);

/* Merges every process of `snapshot` into `into`. */
bool snapshot_merge(const struct snapshot *snapshot, unsigned flags, struct snapshot_process *into,
                    size_t *conflicts);

/* Leaves in `later` what happened since `earlier`, a reading of the same process
   (not const, since it gets an index). Levels keep their later values, and a series
   that was made anew in between is kept whole. A histogram's max is exact if it rose
   in the interval, and otherwise within 1%. */
bool process_subtract(struct snapshot_process *later, struct snapshot_process *earlier);

/* The same for each process of `later` whose segment is in `earlier` too. */
bool snapshot_subtract(struct snapshot *later, struct snapshot *earlier);
