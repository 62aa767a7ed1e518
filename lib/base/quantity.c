/* Numbers as people read them. */
#include "base/quantity.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/c_locale.h"

__attribute__((format(printf, 1, 2))) static struct short_text print(const char *format, ...)
{
    struct short_text result;
    va_list arguments;
    va_start(arguments, format);
    locale_t saved = c_locale_enter();
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    c_locale_leave(saved);
    va_end(arguments);
    return result;
}

static struct short_text three_digits(double value, const char *scale, const char *suffix)
{
    double size = fabs(value);
    if (size != 0 && (size < 0.1 || size >= 1e5))
        return print("%.3g%s%s", value, scale, suffix);
    int decimals = size == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3;
    return print("%.*f%s%s", decimals, value, scale, suffix);
}

static struct short_text scaled(double value, double step, const char *const *scales,
                                const char *suffix)
{
    bool plain = step == 1000 && !*suffix;
    if (fabs(value) < (plain ? 1e5 : 1000) && (value == floor(value) || fabs(value) >= 100))
        return print("%.0f%s%s", value, *scales, suffix);
    for (; fabs(value) >= 999.5 && scales[1]; scales++)
        value /= step;
    return three_digits(value, *scales, suffix);
}

static struct short_text duration(double seconds)
{
    double size = fabs(seconds);
    if (size >= 36000)
        return three_digits(seconds / 3600, " h", "");
    if (size >= 999.5)
        return three_digits(seconds / 60, " min", "");
    if (size >= 0.9995 || size == 0)
        return three_digits(seconds, " s", "");
    if (size >= 0.9995e-3)
        return three_digits(seconds * 1e3, " ms", "");
    if (size >= 0.9995e-6)
        return three_digits(seconds * 1e6, " µs", "");
    return three_digits(seconds * 1e9, " ns", "");
}

struct short_text format_quantity(double value, enum unit unit)
{
    static const char *const decimal[] = {"", "k", "M", "G", "T", "P", "E", NULL};
    static const char *const binary[] = {" B",   " KiB", " MiB", " GiB",
                                         " TiB", " PiB", " EiB", NULL};
    if (!isfinite(value))
        return print("%s", isnan(value) ? "-" : value > 0 ? "inf" : "-inf");
    if (unit == UNIT_SECONDS)
        return duration(value);
    const char *suffix = unit == UNIT_PER_SECOND || unit == UNIT_BYTES_PER_SECOND ? "/s" : "";
    if (unit == UNIT_BYTES || unit == UNIT_BYTES_PER_SECOND)
        return scaled(value, 1024, binary, suffix);
    return scaled(value, 1000, decimal, suffix);
}

struct short_text format_change(double fraction)
{
    if (!isfinite(fraction))
        return print("%s", isnan(fraction) ? "-" : fraction > 0 ? "+inf" : "-inf");
    double size = fabs(fraction);
    if (size == 0)
        return print("0%%");
    if (size < 0.00005)
        return print("0.00%%");
    if (size >= 1e4)
        return print("%+.2g%%", fraction * 100);
    return print("%+.*f%%", size >= 0.9995 ? 0 : size >= 0.00995 ? 1 : 2, fraction * 100);
}

struct short_text format_percent(double fraction)
{
    return isnan(fraction) ? print("-") : print("%.*g%%", fraction < 9.99 ? 3 : 6, fraction * 100);
}
