/* Decimal numbers that change unit by moving the point. */
#include "formats/core/decimal.h"

#include <math.h>
#include <stdio.h>

/* Past any double, and far from overflowing an int. */
enum { MOST_EXPONENT = 100000 };

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static const char *skip_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

static const char *skip_sign(const char *at)
{
    return at + (*at == '-' || *at == '+');
}

size_t decimal_length(const char *text)
{
    static const char *const words[] = {"nan", "infinity", "inf"};
    const char *start = skip_sign(text);
    const char *end = skip_digits(start);
    if (*end == '.' && (end > start || is_digit(end[1])))
        end = skip_digits(end + 1);
    for (size_t i = 0; end == start && i < COUNT_OF(words); i++)
        if ((*start | ' ') == *words[i] && strncasecmp(start, words[i], strlen(words[i])) == 0)
            return (size_t)(start - text) + strlen(words[i]);
    if (end == start)
        return 0;
    if ((*end == 'e' || *end == 'E') && is_digit(*skip_sign(end + 1)))
        end = skip_digits(skip_sign(end + 1));
    return (size_t)(end - text);
}

/* A number without its sign: `digits` times ten to the `exponent`. */
struct parts {
    uint64_t digits;
    bool overflowed;
    long exponent;
    long written_exponent;
    const char *digits_end;
};

static struct parts split(const char *at, const char *end)
{
    struct parts parts = {0};
    for (bool fraction = false; at < end && (is_digit(*at) || *at == '.'); at++) {
        if (*at == '.') {
            fraction = true;
            continue;
        }
        parts.overflowed |= __builtin_mul_overflow(parts.digits, 10U, &parts.digits);
        parts.overflowed |= __builtin_add_overflow(parts.digits, *at - '0', &parts.digits);
        parts.exponent -= fraction;
    }
    parts.digits_end = at;
    if (at < end)
        parts.written_exponent =
            (long)fmax(-MOST_EXPONENT, fmin(MOST_EXPONENT, (double)strtol(at + 1, NULL, 10)));
    parts.exponent += parts.written_exponent;
    return parts;
}

struct value decimal_read(const char *text, size_t length, struct scale scale)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const char *start = skip_sign(text);
    bool negative = *text == '-';
    if (!is_digit(*start) && *start != '.')
        return (struct value){.real = NAN};
    struct parts parts = split(start, text + length);
    long exponent = parts.exponent + scale.exponent;
    if (!parts.overflowed && exponent == 0 && scale.factor == 1) {
        if (!negative || !parts.digits)
            return (struct value){0, VALUE_UNSIGNED, .unsigned_integer = parts.digits};
        if (parts.digits - 1 <= INT64_MAX)
            return (struct value){0, VALUE_SIGNED, .signed_integer = (int64_t)-parts.digits};
    }
    double size;
    /* Both operands are exact, so the one rounding gives the nearest double. */
    if (!parts.overflowed && parts.digits <= 1ULL << 53 &&
        labs(exponent) < (long)COUNT_OF(powers)) {
        size = exponent < 0 ? (double)parts.digits / powers[-exponent]
                            : (double)parts.digits * powers[exponent];
    } else {
        OWNED char *moved = format_text("%.*se%ld", (int)(parts.digits_end - start), start,
                                        parts.written_exponent + scale.exponent);
        size = strtod(moved, NULL);
    }
    return (struct value){.real = (negative ? -size : size) * scale.factor};
}

/* Appends `digits` times ten to the `exponent`, in full unless that takes many zeroes. */
static void append_scaled(struct buffer *out, uint64_t digits, long exponent)
{
    enum { MOST_ZEROES = 12, MOST_WHOLE_DIGITS = 18 /* more may overflow a reader's integer */ };
    for (; digits && digits % 10 == 0 && exponent < 0; exponent++)
        digits /= 10;
    char text[24];
    long whole = snprintf(text, sizeof text, "%ju", (uintmax_t)digits) + exponent;
    if (!digits) {
        buffer_append_char(out, '0');
    } else if (whole > MOST_WHOLE_DIGITS || whole < -MOST_ZEROES) {
        buffer_printf(out, "%se%ld", text, exponent);
    } else if (exponent >= 0) {
        buffer_append_text(out, text);
        buffer_repeat(out, '0', (size_t)exponent);
    } else if (whole > 0) {
        buffer_printf(out, "%.*s.%s", (int)whole, text, text + whole);
    } else {
        buffer_append_text(out, "0.");
        buffer_repeat(out, '0', (size_t)-whole);
        buffer_append_text(out, text);
    }
}

void decimal_append(struct buffer *out, const struct value *value, int exponent)
{
    size_t start = out->length;
    buffer_append_value(out, value);
    if (!exponent || out->failed)
        return;
    /* By way of a double, the last of 17 digits could change. */
    const char *number = skip_sign(out->data + start);
    struct parts parts = split(number, out->data + out->length);
    buffer_truncate(out, (size_t)(number - out->data));
    append_scaled(out, parts.digits, parts.exponent - exponent);
}
