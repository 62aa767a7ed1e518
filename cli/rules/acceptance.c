/* Acceptances: their one-line form, and what they match. */
#include "rules/acceptance.h"

#include <math.h>

#include "util/pattern.h"
#include "util/units.h"

/* A cell's name may hold `=` too, as in n=50, so only a percent sign tells a bound. */
bool acceptance_parse(const char *text, struct acceptance *acceptance, struct error *error)
{
    struct match parts;
    *acceptance = (struct acceptance){.max_worse = NAN};
    if (!pattern_find(PATTERN("(?s)\\A(.+?) ?= ?\\+?([-\\d.,]++ ?%)[\\s,;:]*+(.*+)"), SPAN_OF(text),
                      &parts)) {
        acceptance->pattern = copy_text(text);
        return true;
    }
    acceptance->pattern = copy_bytes(parts.groups[1].start, parts.groups[1].length);
    if (parts.groups[3].length)
        acceptance->reason = copy_bytes(parts.groups[3].start, parts.groups[3].length);
    OWNED char *bound = copy_bytes(parts.groups[2].start, parts.groups[2].length);
    return parse_percent(bound, &acceptance->max_worse, error);
}

char *acceptance_describe(const struct acceptance *acceptance)
{
    struct buffer text = {0};
    if (isnan(acceptance->max_worse))
        buffer_append_text(&text, "with no bound");
    else
        buffer_printf(&text, "up to %g%%", acceptance->max_worse * 100);
    if (acceptance->reason)
        buffer_printf(&text, ": %s", acceptance->reason);
    return buffer_take(&text);
}

void acceptance_free(struct acceptance *acceptance)
{
    free(acceptance->pattern);
    free(acceptance->reason);
}

static double allowance(const struct acceptance *acceptance)
{
    return isnan(acceptance->max_worse) ? INFINITY : acceptance->max_worse;
}

bool acceptances_add(struct acceptances *list, struct acceptance acceptance)
{
    VECTOR_EACH (other, list) {
        if (text_equals(other->pattern, acceptance.pattern) &&
            allowance(other) == allowance(&acceptance)) {
            acceptance_free(&acceptance);
            return false;
        }
    }
    *vector_push(list) = acceptance;
    return true;
}

const struct acceptance *acceptances_find(const struct acceptances *list, const char *cell,
                                          const char *benchmark, const char *metric)
{
    const struct acceptance *widest = NULL;
    VECTOR_EACH (each, list) {
        OWNED char *both = format_text("%s/%s", cell, metric);
        if ((wildcard_matches(each->pattern, metric) || wildcard_matches(each->pattern, cell) ||
             wildcard_matches(each->pattern, benchmark) || wildcard_matches(each->pattern, both)) &&
            (!widest || allowance(each) > allowance(widest)))
            widest = each;
    }
    return widest;
}
