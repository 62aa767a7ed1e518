/* Gauges: one value that goes up and down, shared by all threads. No add or sub is lost.
   Getting the value of a failed or removed gauge gives 0. */
#ifndef TARE_GAUGE_H
#define TARE_GAUGE_H

#include <tare/family.h>
#include <tare/fast_path.h>

TARE_BEGIN_DECLARATIONS_

/* Stops at INT64_MIN and INT64_MAX. Once threads collide in adding to it, each adds to a part
   of its own, so this is the gauge for a count that many threads change. A get or set then sums
   the parts one by one, and so is exact only while no other thread is adding. */
typedef struct tare_gauge {
    uint64_t id;
} tare_gauge;

TARE_API tare_gauge tare_gauge_new(const char *name, const char *help);
TARE_API tare_gauge tare_gauge_with(tare_family *family, const char *const *values, size_t count);
TARE_API void tare_gauge_set(tare_gauge gauge, int64_t value);
TARE_API void tare_gauge_add(tare_gauge gauge, int64_t amount);
TARE_API void tare_gauge_sub(tare_gauge gauge, int64_t amount);
TARE_API int64_t tare_gauge_get(tare_gauge gauge);

/* Stops at zero and UINT64_MAX. */
typedef struct tare_unsigned_gauge {
    uint64_t id;
} tare_unsigned_gauge;

TARE_API tare_unsigned_gauge tare_unsigned_gauge_new(const char *name, const char *help);
TARE_API tare_unsigned_gauge tare_unsigned_gauge_with(tare_family *family,
                                                      const char *const *values, size_t count);
TARE_API void tare_unsigned_gauge_set(tare_unsigned_gauge gauge, uint64_t value);
TARE_API void tare_unsigned_gauge_add(tare_unsigned_gauge gauge, uint64_t amount);
TARE_API void tare_unsigned_gauge_sub(tare_unsigned_gauge gauge, uint64_t amount);
TARE_API uint64_t tare_unsigned_gauge_get(tare_unsigned_gauge gauge);

/* Holds any double, NaN and the infinities too. */
typedef struct tare_double_gauge {
    uint64_t id;
} tare_double_gauge;

TARE_API tare_double_gauge tare_double_gauge_new(const char *name, const char *help);
TARE_API tare_double_gauge tare_double_gauge_with(tare_family *family, const char *const *values,
                                                  size_t count);
TARE_API void tare_double_gauge_set(tare_double_gauge gauge, double value);
TARE_API void tare_double_gauge_add(tare_double_gauge gauge, double amount);
TARE_API void tare_double_gauge_sub(tare_double_gauge gauge, double amount);
TARE_API double tare_double_gauge_get(tare_double_gauge gauge);

/* A series such as build_info{version="2.1"}: a gauge that is 1, and that stays 1 when a
   program's processes are merged. `labels` and `values` each hold `count` strings. */
TARE_API bool tare_info_set(const char *name, const char *help, const char *const *labels,
                            const char *const *values, size_t count);

TARE_API void tare_gauge_change_slowly_(tare_gauge gauge, int64_t amount, bool subtracts);

#ifndef TARE_NO_INLINE
TARE_INLINE_ void tare_gauge_add(tare_gauge gauge, int64_t amount)
{
    if (!tare_change_in_lane_(gauge.id, TARE_WORD_(amount)))
        tare_gauge_change_slowly_(gauge, amount, false);
}

TARE_INLINE_ void tare_gauge_sub(tare_gauge gauge, int64_t amount)
{
    if (!tare_change_in_lane_(gauge.id, -TARE_WORD_(amount)))
        tare_gauge_change_slowly_(gauge, amount, true);
}
#endif

TARE_END_DECLARATIONS_

#endif
