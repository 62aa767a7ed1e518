/* Histograms of any 64-bit values, with quantiles within 1% and an exact count, sum
   and maximum. Recording takes a lock only to make room: at a thread's first use, and for a
   value of a new size. Threads share one set of buckets, and a thread that keeps a series
   busy gets a set of its own. */
#ifndef TARE_HISTOGRAM_H
#define TARE_HISTOGRAM_H

#include <tare/family.h>
#include <tare/fast_path.h>

TARE_BEGIN_DECLARATIONS_

typedef struct tare_histogram {
    uint64_t id;
} tare_histogram;

TARE_API tare_histogram tare_histogram_new(const char *name, const char *help);
TARE_API tare_histogram tare_histogram_with(tare_family *family, const char *const *values,
                                            size_t count);

/* The sum stops at UINT64_MAX. Inline in C and C++, and exported for other languages. */
TARE_API void tare_histogram_record(tare_histogram histogram, uint64_t value);

/* As `weight` records of the value, which readers see arrive together. */
TARE_API void tare_histogram_record_weighted(tare_histogram histogram, uint64_t value,
                                             uint64_t weight);

/* A histogram of finite doubles. Quantiles are within 1% for magnitudes from 2^-64 to 2^64. */
typedef struct tare_double_histogram {
    uint64_t id;
} tare_double_histogram;

/* The bounds are the `le` values to export: at most 255, strictly ascending, and copied. A last
   one of +Inf is implied, and may be given. NULL and 0 choose powers of two. */
TARE_API tare_double_histogram tare_double_histogram_new(const char *name, const char *help,
                                                         const double *bounds, size_t bound_count);
TARE_API tare_double_histogram tare_double_histogram_with(tare_family *family,
                                                          const char *const *values, size_t count);

/* NaN and the infinities are left out, and counted in tare_rejected_total. */
TARE_API void tare_double_histogram_record(tare_double_histogram histogram, double value);

#ifndef TARE_NO_INLINE
TARE_INLINE_ void tare_histogram_record(tare_histogram histogram, uint64_t value)
{
    if (!tare_record_usual_(histogram.id, TARE_KIND_HISTOGRAM, value))
        tare_record_slowly_(histogram.id, TARE_KIND_HISTOGRAM, value);
}
#endif

TARE_END_DECLARATIONS_

#endif
