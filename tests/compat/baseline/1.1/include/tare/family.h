/* Families: the series of one name, told apart by the values of their labels.
   A family without labels is also how one series gets options. */
#ifndef TARE_FAMILY_H
#define TARE_FAMILY_H

#include <tare/base.h>

TARE_BEGIN_DECLARATIONS_

/* Lasts as long as the process. Every call takes the NULL of a failed creation. */
typedef struct tare_family tare_family;

typedef enum tare_kind {
    TARE_KIND_COUNTER = 1,
    TARE_KIND_DOUBLE_COUNTER,
    TARE_KIND_GAUGE,
    TARE_KIND_UNSIGNED_GAUGE,
    TARE_KIND_DOUBLE_GAUGE,
    TARE_KIND_HISTOGRAM,
    TARE_KIND_TIMER,
    TARE_KIND_GAUGE_HISTOGRAM,
    TARE_KIND_IN_FLIGHT,
    TARE_KIND_DOUBLE_HISTOGRAM
} tare_kind;

/* How a gauge combines across the processes of one program. */
typedef enum tare_merge { TARE_MERGE_SUM, TARE_MERGE_MAX, TARE_MERGE_MIN } tare_merge;

/* Export the name as it is given, with no _total or _seconds added. */
#define TARE_FAMILY_EXACT_NAME 1U

/* Zero is the default for every member. The arrays are copied. */
typedef struct tare_family_options {
    /* At most 16 names; "le", "gt" and those that start with "__" are reserved. */
    const char *const *labels;
    size_t label_count;
    /* At most 255, strictly ascending. A histogram or timer (in nanoseconds) exports
       these in place of the powers of two; a gauge histogram needs them; an in-flight
       tracker takes them in seconds, in place of tare_bounds_ages. */
    const uint64_t *bounds;
    size_t bound_count;
    /* Past this many series (default 100,000), new values share one series whose labels
       are all "__overflow__", and tare_overflows_total counts the lookups. */
    size_t max_series;
    tare_merge merge;
    __extension__ union {
        uint64_t reserved_[4];
        __extension__ struct {
            uint64_t spare_[2]; /* must be zero */
            /* A double histogram's `bound_count` bounds, in place of `bounds`. */
            const double *double_bounds;
            uint64_t flags; /* TARE_FAMILY_EXACT_NAME */
        };
    };
} tare_family_options;

/* Gives the family of that name, making it if it is new. `help` and `options` may be
   NULL. Fails, with NULL, if a name is reserved or not one that Prometheus takes, if two
   families would be exported under one name, or if the name is in use with another kind,
   other labels or another order of them, other bounds, other flags or another merge. */
TARE_API tare_family *tare_family_new(tare_kind kind, const char *name, const char *help,
                                      const tare_family_options *options);

/* Each instrument has a call such as tare_counter_with(family, values, count), which
   takes one value per label, in the order of `labels`. The first use of some values
   registers their series; later uses take no lock and allocate nothing. Invalid UTF-8
   is replaced, and NULL stands for "". Values of more than 4,096 bytes in all (each
   with its NUL, rounded up to 8) go to the overflow series.

   In C, TARE_LABELS("GET", path) stands for the two arguments `values, count`. */
#ifndef __cplusplus
#define TARE_LABELS(...)                                                                           \
    (const char *const[]){__VA_ARGS__}, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *)
#endif

/* Text that need not end in a NUL. */
typedef struct tare_text {
    const char *bytes;
    size_t length;
} tare_text;

/* As each instrument's _with call, for a family of any kind and values with a length. Gives
   the `id` for a handle of that kind. A NUL in a value is replaced, as invalid UTF-8 is. */
TARE_API uint64_t tare_family_lookup(tare_family *family, const tare_text *values, size_t count);

/* Takes a series out of the output and reuses its memory. False if there was none. */
TARE_API bool tare_family_remove(tare_family *family, const char *const *values, size_t count);

/* Removes every series but the given ones, and registers none. `values` holds `count`
   strings: one for each label of the first series to keep, then of the next, and so on.
   The overflow series stays. Returns the number removed, or -1 on failure. */
TARE_API ptrdiff_t tare_family_retain(tare_family *family, const char *const *values, size_t count);

/* The number of series, without the overflow series. */
TARE_API size_t tare_family_count(const tare_family *family);

/* Calls `visit` with the label values of each series that existed when the call began,
   in no particular order. The values last until `visit` returns. No lock is held, so it
   may use the family. False on failure. */
TARE_API bool tare_family_each(tare_family *family,
                               void (*visit)(const char *const *values, size_t count,
                                             void *context),
                               void *context);

TARE_END_DECLARATIONS_

#endif
