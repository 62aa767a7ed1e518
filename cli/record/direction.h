/* Which way is better, as far as the words of a metric's name leave no doubt. */
#pragma once

#include <stdbool.h>

enum direction { BETTER_UNKNOWN, BETTER_LOWER, BETTER_HIGHER };
extern const char *const direction_names[];

/* `by_unit` is what the name's ending or the metric's unit suggests. The other words may turn that
   round, as in `errors_per_second`, or cast doubt on it, as in `free_bytes`. */
enum direction direction_by_words(const char *name, enum direction by_unit);

/* Whether its words make it a time, as in `p99_ms`, whose unit tare leaves as it is. */
bool name_is_time(const char *name);

/* Whether it counts something that went wrong, as `failed` does, though no unit says so. */
bool name_is_trouble(const char *name);

/* Whether the name is that of a checksum, which is right or wrong and never better. */
bool name_is_checksum(const char *name);
