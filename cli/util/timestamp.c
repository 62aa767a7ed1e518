/* The program's two clocks. */
#include "util/timestamp.h"

#include <string.h>

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct short_text timestamp_format(time_t when)
{
    struct short_text result = {""};
    struct tm parts;
    if (gmtime_r(&when, &parts))
        (void)strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return result;
}

bool timestamp_parse(const char *text, time_t *when, struct error *error)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest) /* as `date --rfc-3339=seconds` prints it */
        rest = strptime(text, "%Y-%m-%d %H:%M:%S", &parts);
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    rest = rest ? strptime(rest, "%z", &parts) : NULL;
    if (!rest || *rest)
        return fail(error, "\"%s\" is not an RFC 3339 time, such as 2026-10-22T23:10:07Z", text);
    long offset = parts.tm_gmtoff;
    *when = timegm(&parts) - offset;
    return true;
}
