/* What other tools' units mean. */
#include "formats/core/foreign_unit.h"

#include <math.h>

#include "formats/core/lines.h"
#include "util/units.h"

/* UNIT_COUNT unless the symbol is one of time or size. */
static enum unit symbol_unit(const char *symbol, struct scale *scale)
{
    /* "Mb" is bits, and "m" or "d" could be anything. */
    bool is_bits = text_ends_with(symbol, "b") && strpbrk(symbol, "KMGT") && !strchr(symbol, 'i');
    if (is_bits || IS_WORD(symbol, "m", "d", "h"))
        return UNIT_COUNT;
    if (IS_WORD(symbol, "second", "seconds", "secs"))
        symbol = "s";
    else if (IS_WORD(symbol, "byte", "bytes"))
        symbol = "B";
    enum unit unit = UNIT_COUNT;
    double size = unit_scale(symbol, &unit);
    if (size == 0)
        return UNIT_COUNT;
    double exponent = round(log10(size));
    bool is_decimal = fabs(log10(size) - exponent) < 1e-9;
    *scale = is_decimal ? (struct scale){(int)exponent, 1} : (struct scale){0, size};
    return unit;
}

struct foreign_unit foreign_unit_parse(const char *label)
{
    const struct foreign_unit unknown = {UNIT_COUNT, UNSCALED, false, strlen(label)};
    struct foreign_unit parsed = unknown;
    const char *slash = strrchr(label, '/');
    OWNED char *numerator = copy_bytes(label, slash ? (size_t)(slash - label) : strlen(label));
    const char *dash = strrchr(numerator, '-');
    /* After a subject, "min" is the least and no minute. */
    if (!dash || !IS_WORD(dash + 1, "min", "s", "b"))
        parsed.unit = symbol_unit(dash ? dash + 1 : numerator, &parsed.scale);
    parsed.subject_length = strlen(numerator);
    if (parsed.unit != UNIT_COUNT)
        parsed.subject_length = dash ? (size_t)(dash - numerator) : 0;
    parsed.per_operation = slash && IS_WORD(slash + 1, "op", "iter");
    if (!slash || parsed.per_operation)
        return parsed;
    struct scale time;
    if (symbol_unit(slash + 1, &time) == UNIT_SECONDS) {
        if (parsed.unit == UNIT_SECONDS)
            return unknown;
        parsed.unit = parsed.unit == UNIT_BYTES ? UNIT_BYTES_PER_SECOND : UNIT_PER_SECOND;
        parsed.scale.exponent -= time.exponent;
        parsed.scale.factor /= time.factor;
    }
    return parsed;
}

char *foreign_unit_name_with(const char *name, enum unit unit)
{
    if (unit == UNIT_COUNT || metric_meaning_of(name).unit == unit)
        return copy_text(name);
    return format_text("%s%s%s", name, *name ? "_" : "", unit_name(unit));
}

char *foreign_unit_metric(const char *label)
{
    struct foreign_unit parsed = foreign_unit_parse(label);
    const char *slash = parsed.per_operation ? NULL : strrchr(label, '/');
    OWNED char *subject = copy_bytes(label, parsed.subject_length);
    if (parsed.unit == UNIT_COUNT) {
        bool is_own = parsed.per_operation && IS_WORD(subject, "allocs", "cycles", "instructions");
        return copy_text(is_own ? subject : label);
    }
    if (!*subject && parsed.per_operation)
        return copy_text(parsed.unit == UNIT_SECONDS ? "wall_seconds" : "alloc_bytes");
    if (parsed.unit == UNIT_BYTES && !parsed.scale.exponent && parsed.scale.factor == 1)
        return copy_text(label);
    /* The label's own unit would be untrue of the value in base units. */
    bool is_rate = parsed.unit == UNIT_PER_SECOND || parsed.unit == UNIT_BYTES_PER_SECOND;
    return format_text("%s%s%s%s", subject, *subject ? "_" : "", unit_name(parsed.unit),
                       slash && !is_rate ? slash : "");
}
