/* Numbers as machines read them. */
#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/c_locale.h"

void buffer_append_u64(struct buffer *buffer, uint64_t value)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    buffer_append(buffer, digits + start, sizeof digits - start);
}

void buffer_append_i64(struct buffer *buffer, int64_t value)
{
    if (value < 0)
        buffer_append_char(buffer, '-');
    buffer_append_u64(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void buffer_append_double(struct buffer *buffer, double value)
{
    if (!isfinite(value)) {
        buffer_append_text(buffer, isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
        return;
    }
    if (fabs(value) < 1e15 && value == (double)(int64_t)value) {
        buffer_append_i64(buffer, (int64_t)value);
        return;
    }
    char text[32];
    locale_t saved = c_locale_enter();
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    c_locale_leave(saved);
    buffer_append_text(buffer, text);
}
