/* The calendar in RFC 3339. */
#include "util/timestamp.h"

#include "util/pattern.h"

struct short_text timestamp_format(time_t when)
{
    struct short_text result = {""};
    struct tm parts;
    if (gmtime_r(&when, &parts))
        (void)strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return result;
}

/* Groups are named as strptime's fields are. Either of `one` and `two` may be the day. */
#define FIELD(name) "(?<" #name ">\\d\\d?+)"
#define YEAR "(?<Y>\\d{4})"
#define MONTH_NAME "(?<b>[a-z]+)"
#define WEEKDAY "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\\s*"
#define OFFSET "(?<z>[-+][\\d:]+)"

#define COLON_TIME FIELD(H) ":" FIELD(M) "(?::" FIELD(S) ")?"
#define COMPACT_TIME "(?<H>\\d\\d|[3-9])(?<M>\\d\\d)(?<S>\\d\\d)"
#define ZONE "\\s*(?:UTC|GMT)?\\s*(?:Z|" OFFSET "(?: UTC)?)?"
#define CLOCK "(?:" COLON_TIME "|" COMPACT_TIME ")(?:[.,]\\d*)?(?:\\s*(?<p>[ap]m))?" ZONE

#define YEAR_FIRST "(?<Y>\\d{4}|\\d{1,3}(?=-))(?<mark>[-/.]) *" FIELD(m) "\\k<mark> *" FIELD(d)
#define COMPACT "(?=\\d{8}T|20\\d{6}\\z)" YEAR "(?<m>\\d\\d)" FIELD(d)
/* "13.1.", "13-Jan-" or "1/13/", after which two digits are enough. */
#define BEFORE_ANY_YEAR                                                                            \
    FIELD(d) "(?:\\. *" FIELD(m) "\\.|-" MONTH_NAME "-)|" FIELD(one) "/ *" FIELD(two) "/"
/* "13-1-", "13 Jan", "Jan 13," or ctime's "Jan 13 15:04:05". */
#define BEFORE_FULL_YEAR                                                                           \
    FIELD(one)                                                                                     \
    "- *" FIELD(two) "-|" FIELD(d) "\\s*" MONTH_NAME "|" MONTH_NAME                                \
                                   "\\s*" FIELD(d) ",?(?:\\s+" CLOCK ")?"
#define YEAR_LAST                                                                                  \
    "(?:" BEFORE_ANY_YEAR ") *(?:" YEAR "|" FIELD(y) ")|(?:" BEFORE_FULL_YEAR ")\\s*" YEAR         \
                                                     "(?:\\s*(?:Z|" OFFSET "))?"
#define DATE                                                                                       \
    "(?iJ)\\A\\s*(?:" WEEKDAY ")?(?:" YEAR_FIRST "|" COMPACT "|" YEAR_LAST                         \
    ")(?!\\d)[T ,_]*+(?:\\s*" CLOCK ")?\\z"

/* Rewrites the date as a layout for strptime and, on a second line, its fields in that order. */
static bool read_calendar(const char *text, enum date_order order, struct tm *parts)
{
#define LAYOUT "${y:+%y:%Y} ${b:+%b:%m} %d ${p:+%I %p:%H} %M %S %z\n${Y:-$y} "
#define REST " ${H:-0} ${p:-} ${M:-0} ${S:-0} \\U${z:-Z}"
    enum { LONGEST_DATE = 200 };
    SCOPED(buffer) plain = {0};
    buffer_append(&plain, text, strnlen(text, LONGEST_DATE));
    bool ok = plain.length < LONGEST_DATE &&
              pattern_replace(PATTERN(DATE), &plain,
                              order == DAY_FIRST ? LAYOUT "${b:-${m:-$two}} ${d:-$one}" REST
                                                 : LAYOUT "${b:-${m:-$one}} ${d:-$two}" REST);
    char *fields = plain.data;
    const char *layout = ok ? strsep(&fields, "\n") : NULL;
    const char *rest = ok ? strptime(fields, layout, parts) : NULL;
    return rest && !*rest;
}

static time_t seconds_of(struct tm *parts)
{
    long offset = parts->tm_gmtoff;
    return timegm(parts) - offset;
}

bool timestamp_parse(const char *text, time_t *when, struct error *error)
{
    struct tm parts = {0};
    if (!pattern_find(
            PATTERN("\\A\\s*+\\d++-\\d++-[T \\d]++:\\d++:[\\d.]++\\s*+(Z|[-+][\\d:]++)\\z"),
            SPAN_OF(text), NULL) ||
        !read_calendar(text, DAY_FIRST, &parts))
        return fail(error, "\"%s\" is not an RFC 3339 time, such as 2026-10-22T23:10:07Z", text);
    *when = seconds_of(&parts);
    return true;
}

bool date_parse(const char *text, struct date *date)
{
    char *end;
    double count = strtod(text, &end);
    count /= count >= 1e12 ? 1000 : 1;
    /* From 2001 to 2096, a span that no duration in seconds or milliseconds reaches. */
    bool is_epoch = !*end && count >= 1e9 && count < 4e9;
    for (enum date_order order = DAY_FIRST; order <= MONTH_FIRST; order++) {
        struct tm parts = {0};
        bool found = read_calendar(text, order, &parts) && parts.tm_year >= 69;
        int day = parts.tm_mday; /* which timegm changes if the month lacks it */
        date->when[order] = is_epoch ? (time_t)count : seconds_of(&parts);
        date->fits[order] = is_epoch || (found && parts.tm_mday == day);
        if (date_starts_with_year(text)) {
            *date = (struct date){{*date->fits, *date->fits}, {*date->when, *date->when}};
            break;
        }
    }
    return date->fits[DAY_FIRST] || date->fits[MONTH_FIRST];
}
