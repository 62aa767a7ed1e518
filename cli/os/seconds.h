/* The library's clocks, in the seconds that the program counts in. */
#pragma once

#include <time.h>

#include "os/clocks.h"

static inline double monotonic_seconds(void)
{
    return (double)monotonic_ns() / 1e9;
}

static inline time_t unix_seconds(void)
{
    return time(NULL);
}

static inline void sleep_milliseconds(long count)
{
    (void)nanosleep(&(struct timespec){count / 1000, count % 1000 * 1000000}, NULL);
}
