/* The program's two clocks: elapsed time, and the calendar in RFC 3339. */
#ifndef TARE_UTIL_TIMESTAMP_H
#define TARE_UTIL_TIMESTAMP_H

#include <time.h>

#include "base/quantity.h"
#include "util/error.h"

double monotonic_seconds(void);

/* "2026-10-22T23:10:07Z" */
struct short_text timestamp_format(time_t when);

/* RFC 3339, with any offset; a fraction of a second is dropped. */
bool timestamp_parse(const char *text, time_t *when, struct error *error);

#endif
