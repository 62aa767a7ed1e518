/* Numbers as people type them: `5 %`, `512 MB`, `1m30s`. */
#pragma once

#include <stdint.h>

#include "base/quantity.h"
#include "util/error.h"

/* A value in base units. A bare number has UNIT_COUNT. */
struct amount {
    bool given;
    double value;
    enum unit unit;
};

/* A number that is not negative, with an optional unit of time (ns to d, several
   in a row), size (kB is 1000 bytes, KiB 1024) or rate (/s, MB/s). */
bool parse_amount(const char *text, struct amount *amount, struct error *error);

/* A time; a bare number is seconds. */
bool parse_duration(const char *text, double *seconds, struct error *error);

/* "5%" gives 0.05. Without the sign only 0 is clear, so the rest is refused. */
bool parse_percent(const char *text, double *fraction, struct error *error);

/* A finite decimal number, and nothing after it. */
bool parse_number(const char *text, double *value, struct error *error);

/* Decimal digits alone. */
bool parse_count(const char *text, uint64_t *count, struct error *error);

/* The seconds or bytes in one `symbol`, as in "ms" or "MiB"; 0 if it is unknown. */
double unit_scale(const char *symbol, enum unit *unit);

/* "count", "seconds", "bytes", "per_second" or "bytes_per_second", and back;
   any other name is UNIT_COUNT. */
const char *unit_name(enum unit unit);
enum unit unit_from_name(const char *name);
