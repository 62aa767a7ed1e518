/* Timers: histograms of nanoseconds, which export in seconds. */
#ifndef TARE_TIMER_H
#define TARE_TIMER_H

#include <tare/family.h>
#include <tare/fast_path.h>

TARE_BEGIN_DECLARATIONS_

typedef struct tare_timer {
    uint64_t id;
} tare_timer;

TARE_API tare_timer tare_timer_new(const char *name, const char *help);
TARE_API tare_timer tare_timer_with(tare_family *family, const char *const *values, size_t count);
TARE_API void tare_timer_record(tare_timer timer, uint64_t elapsed_ns);
TARE_API void tare_timer_record_weighted(tare_timer timer, uint64_t elapsed_ns, uint64_t weight);

/* A timing that has begun. It may end on another thread; drop it to record nothing. */
typedef struct tare_timing {
    tare_timer timer;
    uint64_t began_;
} tare_timing;

TARE_API tare_timing tare_timer_begin(tare_timer timer);

/* Records the time since it began and returns it, in nanoseconds. Ending a timing
   again records nothing and returns 0. */
TARE_API uint64_t tare_timer_end(tare_timing *timing);

/* Times the rest of the block, however it is left: return, break, continue or goto,
   and in C++ an exception. A longjmp or exit records nothing. */
#define TARE_TIME_SCOPE(timer)                                                                     \
    tare_timing TARE_UNIQUE_NAME_(tare_timing_, __COUNTER__)                                       \
        __attribute__((cleanup(tare_timer_end), unused)) = tare_timer_begin(timer)

#ifndef TARE_NO_INLINE
TARE_INLINE_ void tare_timer_record(tare_timer timer, uint64_t elapsed_ns)
{
    if (!tare_record_usual_(timer.id, TARE_KIND_TIMER, elapsed_ns))
        tare_record_slowly_(timer.id, TARE_KIND_TIMER, elapsed_ns);
}
#endif

TARE_END_DECLARATIONS_

#endif
