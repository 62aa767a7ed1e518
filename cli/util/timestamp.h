/* The calendar in RFC 3339. */
#pragma once

#include <string.h>
#include <time.h>

#include "base/quantity.h"
#include "util/error.h"

/* "2026-10-22T23:10:07Z" */
struct short_text timestamp_format(time_t when);

/* RFC 3339, with any offset; a fraction of a second is dropped. */
bool timestamp_parse(const char *text, time_t *when, struct error *error);

/* What a text means with its day first, as in 31/01/2024, and with its month first. */
enum date_order { DAY_FIRST, MONTH_FIRST };
struct date {
    bool fits[2];
    time_t when[2];
};

/* A date as tools and spreadsheets write it, with an optional time and zone, or seconds or
   milliseconds since 1970. A time with no zone is taken as UTC. Gives whether an order fits. */
bool date_parse(const char *text, struct date *date);

/* Then the order makes no difference. */
static inline bool date_starts_with_year(const char *text)
{
    return strspn(text, "0123456789") >= 4;
}

static inline bool date_is_ambiguous(const struct date *date)
{
    return date->fits[0] && date->fits[1] && date->when[0] != date->when[1];
}
