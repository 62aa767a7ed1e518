/* In-flight trackers. The program marks each request's start and end, and the reader
   turns the open ones into a gauge histogram of their ages, in seconds rounded up. No
   thread samples them, so stuck requests show even when the process is hung. */
#ifndef TARE_IN_FLIGHT_H
#define TARE_IN_FLIGHT_H

#include <tare/family.h>

TARE_BEGIN_DECLARATIONS_

typedef struct tare_in_flight {
    uint64_t id;
} tare_in_flight;

/* The bounds are in seconds, and are copied. NULL and 0 choose tare_bounds_ages. */
TARE_API tare_in_flight tare_in_flight_new(const char *name, const char *help,
                                           const uint64_t *bounds, size_t bound_count);
TARE_API tare_in_flight tare_in_flight_with(tare_family *family, const char *const *values,
                                            size_t count);

/* An open request. It may end on another thread. */
typedef struct tare_request {
    tare_in_flight tracker;
    uint64_t place_;
    uint64_t began_;
} tare_request;

/* Takes a lock only at a thread's first use, and to make room for more requests.
   A tracker has room for at least a million at once. */
TARE_API tare_request tare_in_flight_begin(tare_in_flight tracker);

/* Ending a request again, or one that the parent of this process began, does nothing. */
TARE_API void tare_in_flight_end(tare_request *request);

/* Keeps a request open for the rest of the block. */
#define TARE_IN_FLIGHT_SCOPE(tracker)                                                              \
    tare_request TARE_UNIQUE_NAME_(tare_request_, __COUNTER__)                                     \
        __attribute__((cleanup(tare_in_flight_end), unused)) = tare_in_flight_begin(tracker)

TARE_END_DECLARATIONS_

#endif
