/* Numbers as people type them. */
#include "util/units.h"

#include <ctype.h>
#include <math.h>

#include "util/text.h"

static const struct {
    const char *symbol;
    enum unit unit;
    double scale;
} symbols[] = {
    {"ps", UNIT_SECONDS, 1e-12}, {"ns", UNIT_SECONDS, 1e-9},  {"us", UNIT_SECONDS, 1e-6},
    {"µs", UNIT_SECONDS, 1e-6},  {"μs", UNIT_SECONDS, 1e-6},  {"ms", UNIT_SECONDS, 1e-3},
    {"s", UNIT_SECONDS, 1},      {"sec", UNIT_SECONDS, 1},    {"m", UNIT_SECONDS, 60},
    {"min", UNIT_SECONDS, 60},   {"h", UNIT_SECONDS, 3600},   {"d", UNIT_SECONDS, 86400},
    {"B", UNIT_BYTES, 1},        {"kB", UNIT_BYTES, 1e3},     {"MB", UNIT_BYTES, 1e6},
    {"GB", UNIT_BYTES, 1e9},     {"TB", UNIT_BYTES, 1e12},    {"KiB", UNIT_BYTES, 0x1p10},
    {"MiB", UNIT_BYTES, 0x1p20}, {"GiB", UNIT_BYTES, 0x1p30}, {"TiB", UNIT_BYTES, 0x1p40},
};

static const char *const unit_names[] = {
    [UNIT_COUNT] = "count",
    [UNIT_SECONDS] = "seconds",
    [UNIT_BYTES] = "bytes",
    [UNIT_PER_SECOND] = "per_second",
    [UNIT_BYTES_PER_SECOND] = "bytes_per_second",
};

const char *unit_name(enum unit unit)
{
    return unit_names[unit];
}

enum unit unit_from_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(unit_names); i++)
        if (text_equals(name, unit_names[i]))
            return (enum unit)i;
    return UNIT_COUNT;
}

double unit_scale(const char *symbol, enum unit *unit)
{
    /* "M" could be minutes, megabytes or millions. */
    for (size_t i = 0; i < COUNT_OF(symbols) && !text_equals(symbol, "M"); i++) {
        if (strcasecmp(symbol, symbols[i].symbol) == 0) {
            *unit = symbols[i].unit;
            return symbols[i].scale;
        }
    }
    return 0;
}

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text) || text_starts_with(text, "\u00a0"))
        text += isspace((unsigned char)*text) ? 1 : strlen("\u00a0");
    return text;
}

/* Reads a decimal number and the space around it; NULL if there is none. */
static const char *scan_number(const char *text, double *value)
{
    text = skip_spaces(text);
    char *end;
    *value = strtod(text, &end);
    size_t length = (size_t)(end - text);
    bool decimal = length > 0 && strspn(text, "+-.0123456789eE") >= length;
    return decimal && isfinite(*value) ? skip_spaces(end) : NULL;
}

bool parse_number(const char *text, double *value, struct error *error)
{
    const char *rest = scan_number(text, value);
    return (rest && !*rest) || fail(error, "\"%s\" is not a number", text);
}

bool parse_count(const char *text, uint64_t *count, struct error *error)
{
    const char *start = skip_spaces(text);
    char *end;
    errno = 0;
    *count = strtoull(start, &end, 10);
    if (!isdigit((unsigned char)*start) || *skip_spaces(end))
        return fail(error, "\"%s\" is not a whole number of 0 or more", text);
    return errno == 0 || fail(error, "%s is too large", text);
}

bool parse_percent(const char *text, double *fraction, struct error *error)
{
    double value;
    const char *rest = scan_number(text, &value);
    if (!rest || value < 0 || (*rest && (*rest != '%' || *skip_spaces(rest + 1))))
        return fail(error, "\"%s\" is not a percentage; write it like 5%% or 2.5%%", text);
    if (!*rest && value != 0)
        return fail(error, "%g is ambiguous: write %g%% or %g%%", value, value, value * 100);
    *fraction = value / 100;
    return true;
}

/* Takes one number with its unit off `*text`. */
static bool take_part(const char **text, struct amount *part, struct error *error)
{
    const char *rest = scan_number(*text, &part->value);
    if (!rest || part->value < 0 || *rest == ',')
        return fail(error, "expected a number of 0 or more, with a point for decimals");
    OWNED char *symbol = copy_bytes(rest, strcspn(rest, "0123456789/ \t"));
    *text = skip_spaces(rest + strlen(symbol));
    part->unit = UNIT_COUNT;
    double scale = *symbol ? unit_scale(symbol, &part->unit) : 1;
    if (scale == 0)
        return fail(error,
                    "unknown unit \"%s\"; use ns, us, ms, s, m, h, B, kB, MB, GB, KiB, MiB or GiB",
                    symbol);
    /* Dividing gives the double nearest to 20 ms; multiplying by 1e-3 may not. */
    part->value = scale < 1 ? part->value / round(1 / scale) : part->value * scale;
    return true;
}

bool parse_amount(const char *text, struct amount *amount, struct error *error)
{
    const char *rest = text;
    if (!take_part(&rest, amount, error))
        return fail_within(error, "\"%s\"", text);
    while (amount->unit == UNIT_SECONDS && isdigit((unsigned char)*rest)) {
        struct amount part;
        if (!take_part(&rest, &part, error))
            return fail_within(error, "\"%s\"", text);
        if (part.unit != UNIT_SECONDS)
            return fail(error, "\"%s\": each part of a time needs its unit, as in 1m30s", text);
        amount->value += part.value;
    }
    if (amount->unit != UNIT_SECONDS && text_starts_with(rest, "/s")) {
        amount->unit = amount->unit == UNIT_BYTES ? UNIT_BYTES_PER_SECOND : UNIT_PER_SECOND;
        rest = skip_spaces(rest + 2);
    }
    if (*rest || !isfinite(amount->value))
        return fail(error, "\"%s\" is not an amount; write it like 250ms, 512MiB or 1000/s", text);
    amount->given = true;
    return true;
}

bool parse_duration(const char *text, double *seconds, struct error *error)
{
    struct amount amount;
    if (!parse_amount(text, &amount, error))
        return false;
    if (amount.unit != UNIT_SECONDS && amount.unit != UNIT_COUNT)
        return fail(error, "\"%s\" is not a time; write it like 30s or 1m30s", text);
    *seconds = amount.value;
    return true;
}
