/* Numbers as spreadsheets write them. */
#include "formats/csv/csv_number.h"

#include <ctype.h>

#include "formats/core/lines.h"

#define DIGITS "0123456789"

bool csv_is_absent(const char *field)
{
    if (isdigit((unsigned char)*field))
        return false;
    return IS_WORD(field, "", "-", "--", "na", "n/a", "#n/a", "null", "none", "nil", "\u2013",
                   "\u2014", "#div/0!", "#value!", "#ref!", "#num!") ||
           (!strpbrk(field, DIGITS) && decimal_length(field) == strlen(field));
}

/* The length of a space or an apostrophe, such as parts thousands. */
static size_t gap_length(const char *at)
{
    static const char *const gaps[] = {" ", "\t", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (text_starts_with(at, gaps[i]))
            return strlen(gaps[i]);
    return 0;
}

static const char *skip_gaps(const char *at)
{
    while (!isdigit((unsigned char)*at) && gap_length(at))
        at += gap_length(at);
    return at;
}

/* Whether the digits are a number with that decimal mark, and the other between thousands. */
static bool fits(const char *at, char decimal, char grouping)
{
    size_t digits = strspn(at, DIGITS);
    if (at[digits] == grouping && (digits < 1 || digits > 3 || *at == '0'))
        return false;
    for (at += digits; *at == grouping; at += 4)
        if (strspn(at + 1, DIGITS) != 3)
            return false;
    if (*at == decimal) {
        digits += strspn(at + 1, DIGITS);
        at += 1 + strspn(at + 1, DIGITS);
    }
    return digits && !*at;
}

static bool parse_symbol(const char *symbol, struct csv_number *number)
{
    if (!*symbol)
        return true;
    if (text_equals(symbol, "%")) {
        number->scale.exponent = -2;
        return true;
    }
    struct foreign_unit unit = foreign_unit_parse(symbol);
    number->unit = unit.unit;
    number->scale = unit.scale;
    /* "12b" is sooner a commit's hash than a size. */
    return unit.unit != UNIT_COUNT && !text_equals(symbol, "b") &&
           (!unit.subject_length || text_starts_with(symbol, "ops/"));
}

bool csv_number_parse(const char *field, struct csv_number *number)
{
    *number = (struct csv_number){.scale = UNSCALED};
    const char *at = skip_gaps(field);
    char *to = number->text;
    const char *last = number->text + sizeof number->text - sizeof "e+9999";
    if (*at == '-' || text_starts_with(at, "\u2212"))
        *to++ = '-';
    at += *at == '-' || *at == '+' ? 1 : to > number->text ? strlen("\u2212") : 0;
    const char *digits = to;
    bool has_gaps = false;
    while (to < last && *at) {
        if (isdigit((unsigned char)*at) || *at == '.' || *at == ',') {
            *to++ = *at++;
        } else if (to > digits && gap_length(at) && strspn(at + gap_length(at), DIGITS) == 3) {
            at += gap_length(at);
            has_gaps = true;
        } else {
            break;
        }
    }
    number->marks =
        (fits(digits, '.', ',') ? MARK_POINT : 0U) | (fits(digits, ',', '.') ? MARK_COMMA : 0U);
    const char *power = *at == 'e' || *at == 'E' ? at + 1 + (at[1] == '-' || at[1] == '+') : "";
    size_t power_digits = strspn(power, DIGITS);
    /* Beside an exponent or other groups, a lone mark can only be the decimal one. */
    if ((power_digits || has_gaps) && csv_number_is_ambiguous(number))
        number->marks = strchr(digits, '.') ? MARK_POINT : MARK_COMMA;
    if (power_digits && power_digits <= 4) {
        memcpy(to, at, (size_t)(power - at) + power_digits);
        at = power + power_digits;
    }
    return number->marks && parse_symbol(skip_gaps(at), number);
}

bool csv_is_number(const char *field)
{
    struct csv_number number;
    return csv_number_parse(field, &number);
}

bool csv_number_is_ambiguous(const struct csv_number *number)
{
    return number->marks == (MARK_POINT | MARK_COMMA) && strpbrk(number->text, ".,");
}

void csv_number_settle(struct csv_number *number, unsigned mark)
{
    char grouping = mark == MARK_COMMA ? '.' : ',';
    char *to = number->text;
    for (const char *from = number->text; *from; from++)
        if (*from != grouping)
            *to++ = (char)(*from == ',' ? '.' : *from);
    *to = '\0';
}
