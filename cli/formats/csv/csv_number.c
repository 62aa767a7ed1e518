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

/* A space or an apostrophe, such as parts thousands. */
#define GAP "(?:[ \t']|\u00a0|\u202f|\u2009|\u2019)"
#define NUMBER                                                                                     \
    "\\A" GAP "*+(?:(-|\u2212)|\\+)?([\\d.,]++(" GAP                                               \
    "\\d{3}(?!\\d)[\\d.,]*+)*+)([eE][-+]?\\d{1,4}(?!\\d))?" GAP "*+"
enum { GROUP_MINUS = 1, GROUP_DIGITS, GROUP_GAP, GROUP_POWER };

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
    struct match match;
    if (!pattern_find(PATTERN(NUMBER), SPAN_OF(field), &match))
        return false;
    struct span power = match.groups[GROUP_POWER];
    char *digits = stpcpy(number->text, match.groups[GROUP_MINUS].length ? "-" : "");
    char *to = digits;
    for (const char *at = match.groups[GROUP_DIGITS].start;
         at < span_end(match.groups[GROUP_DIGITS]); at++) {
        if (to == number->text + sizeof number->text - sizeof "e+9999")
            return false;
        if (isdigit((unsigned char)*at) || *at == '.' || *at == ',')
            *to++ = *at;
    }
    number->marks =
        (fits(digits, '.', ',') ? MARK_POINT : 0U) | (fits(digits, ',', '.') ? MARK_COMMA : 0U);
    /* Beside an exponent or other groups, a lone mark can only be the decimal one. */
    if ((power.length || match.groups[GROUP_GAP].length) && csv_number_is_ambiguous(number))
        number->marks = strchr(digits, '.') ? MARK_POINT : MARK_COMMA;
    memcpy(to, power.start, power.length);
    return number->marks && parse_symbol(span_end(match.groups[0]), number);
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
