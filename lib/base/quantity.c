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

static struct scaled_quantity scale_duration(double seconds)
{
    double size = fabs(seconds);
    if (size >= 36000)
        return (struct scaled_quantity){seconds / 3600, 3600, " h", ""};
    if (size >= 999.5)
        return (struct scaled_quantity){seconds / 60, 60, " min", ""};
    if (size >= 0.9995 || size == 0)
        return (struct scaled_quantity){seconds, 1, " s", ""};
    if (size >= 0.9995e-3)
        return (struct scaled_quantity){seconds * 1e3, 1e-3, " ms", ""};
    if (size >= 0.9995e-6)
        return (struct scaled_quantity){seconds * 1e6, 1e-6, " µs", ""};
    return (struct scaled_quantity){seconds * 1e9, 1e-9, " ns", ""};
}

static bool is_shown_whole(double value, enum unit unit)
{
    return unit != UNIT_SECONDS && fabs(value) < (unit == UNIT_COUNT ? 1e5 : 1000) &&
           (value == floor(value) || fabs(value) >= 100);
}

struct scaled_quantity scale_quantity(double value, enum unit unit)
{
    static const char *const decimal[] = {"", "k", "M", "G", "T", "P", "E", NULL};
    static const char *const binary[] = {" B",   " KiB", " MiB", " GiB",
                                         " TiB", " PiB", " EiB", NULL};
    if (unit == UNIT_SECONDS)
        return scale_duration(value);
    bool is_size = unit == UNIT_BYTES || unit == UNIT_BYTES_PER_SECOND;
    bool is_rate = unit == UNIT_PER_SECOND || unit == UNIT_BYTES_PER_SECOND;
    const char *const *symbol = is_size ? binary : decimal;
    double step = is_size ? 1024 : 1000;
    double scale = 1;
    for (bool whole = is_shown_whole(value, unit); !whole && fabs(value) >= 999.5 && symbol[1];
         symbol++) {
        value /= step;
        scale *= step;
    }
    return (struct scaled_quantity){value, scale, *symbol, is_rate ? "/s" : ""};
}

struct short_text format_quantity(double value, enum unit unit)
{
    if (!isfinite(value))
        return print("%s", isnan(value) ? "-" : value > 0 ? "inf" : "-inf");
    struct scaled_quantity shown = scale_quantity(value, unit);
    double size = fabs(shown.number);
    if (size != 0 && (size < 0.1 || size >= 1e5))
        return print("%.3g%s%s", shown.number, shown.symbol, shown.rate);
    bool whole = is_shown_whole(value, unit) || size == 0 || size >= 99.95;
    int decimals = whole ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3;
    return print("%.*f%s%s", decimals, shown.number, shown.symbol, shown.rate);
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
