/* Dates as tools and spreadsheets write them. */
#include "formats/core/dates.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

static const char *skip_zone(const char *text, struct tm *parts)
{
    text += strspn(text, " ");
    if (strncmp(text, "UTC", 3) == 0 || strncmp(text, "GMT", 3) == 0)
        text += 3;
    const char *rest = strptime(text, "%z", parts);
    if (*text == 'z')
        return text + 1;
    return !rest ? text : strcmp(rest, " UTC") == 0 ? "" : rest;
}

/* Reads the time of day and the zone, if any, up to the text's end. */
static bool parse_clock(const char *text, struct tm *parts)
{
    static const char *const clocks[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", "%H%M%S"};
    text += strspn(text, "Tt ,_");
    for (size_t i = 0; *text && i < COUNT_OF(clocks); i++) {
        struct tm tried = *parts;
        const char *rest = strptime(text, clocks[i], &tried);
        if (rest && (*rest == '.' || *rest == ','))
            rest += 1 + strspn(rest + 1, "0123456789");
        if (rest && !*skip_zone(rest, &tried)) {
            *parts = tried;
            return true;
        }
    }
    return !*text;
}

static bool parse_as(const char *text, const char *layout, time_t *when)
{
    struct tm parts = {0};
    const char *rest = strptime(text, layout, &parts);
    /* %Y would take the 24 of 24/01/02 as a year. */
    if (!rest || isdigit((unsigned char)*rest) || parts.tm_year < 69 || !parse_clock(rest, &parts))
        return false;
    long offset = parts.tm_gmtoff;
    int day = parts.tm_mday;
    *when = timegm(&parts) - offset;
    return parts.tm_mday == day;
}

/* From 2001 to 2096, a span that no duration in seconds or milliseconds reaches. */
static bool parse_epoch(const char *text, time_t *when)
{
    char *end;
    double count = strtod(text, &end);
    if (count >= 1e12)
        count /= 1000;
    if (*end || !(count >= 1e9 && count < 4e9))
        return false;
    *when = (time_t)count;
    return true;
}

bool date_parse(const char *text, enum date_order order, time_t *when)
{
    static const char *const clear[] = {"%Y-%m-%d",
                                        "%Y/%m/%d",
                                        "%Y.%m.%d",
                                        "%d.%m.%Y",
                                        "%d.%m.%y",
                                        "%d %b %Y",
                                        "%d-%b-%Y",
                                        "%d-%b-%y",
                                        "%b %d, %Y",
                                        "%b %d %Y",
                                        "%a, %d %b %Y",
                                        "%a, %b %d, %Y",
                                        "%a %b %d %H:%M:%S %Y %z",
                                        "%a %b %d %H:%M:%S UTC %Y",
                                        "%a %b %d %H:%M:%S %Y"};
    static const char *const ordered[][3] = {
        [DAY_FIRST] = {"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"},
        [MONTH_FIRST] = {"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"},
    };
    for (size_t i = 0; i < COUNT_OF(clear); i++)
        if (parse_as(text, clear[i], when))
            return true;
    for (size_t i = 0; i < COUNT_OF(ordered[order]); i++)
        if (parse_as(text, ordered[order][i], when))
            return true;
    bool is_compact = strspn(text, "0123456789") == strlen("20240102") &&
                      (text[8] == 'T' || (!text[8] && strncmp(text, "20", 2) == 0));
    return is_compact ? parse_as(text, "%Y%m%d", when) : parse_epoch(text, when);
}
