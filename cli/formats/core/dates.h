/* Dates as tools and spreadsheets write them. */
#ifndef TARE_FORMATS_CORE_DATES_H
#define TARE_FORMATS_CORE_DATES_H

#include <stdbool.h>
#include <time.h>

/* How to read 01/02/2024. */
enum date_order { DAY_FIRST, MONTH_FIRST };

/* A date with an optional time and zone, or seconds or milliseconds since 1970. A time
   with no zone is taken as UTC. */
bool date_parse(const char *text, enum date_order order, time_t *when);

#endif
