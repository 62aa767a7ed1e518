/* Histograms of any 64-bit values, with quantiles within 1% and an exact count, sum
   and maximum. Each thread records to buckets of its own, with no lock. */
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

#ifndef TARE_NO_INLINE
TARE_INLINE_ void tare_histogram_record(tare_histogram histogram, uint64_t value)
{
    if (!tare_record_usual_(histogram.id, TARE_KIND_HISTOGRAM, value))
        tare_histogram_record_weighted(histogram, value, 1);
}
#endif

TARE_END_DECLARATIONS_

#endif
