/* The values that `tare run --param` scans. */
#include "commands/options/parameters.h"

#include <inttypes.h>

#include "util/bounds.h"
#include "util/file.h"
#include "util/pattern.h"

#define VARIABLE_PREFIX "TARE_PARAM_"
#define NUMBER "(-?(?:\\d{1,20}+(?:\\.\\d{1,15}+)?|\\.\\d{1,15}+))"

/* Ranges are counted in their last decimal place, so that 0.1 + 0.2 is 0.3. */
__extension__ typedef __int128 fixed;

static int decimal_places(struct span number)
{
    const char *point = number.length ? memchr(number.start, '.', number.length) : NULL;
    return point ? (int)(number.start + number.length - point - 1) : 0;
}

static fixed to_fixed(struct span number, int places)
{
    fixed value = 0;
    for (size_t i = 0; i < number.length; i++)
        if (!strchr("-.", number.start[i]))
            value = value * 10 + (number.start[i] - '0');
    for (int i = decimal_places(number); i < places; i++)
        value *= 10;
    return number.start[0] == '-' ? -value : value;
}

static bool add_range(struct text_list *values, const char *text, struct error *error)
{
    struct match found;
    if (!pattern_find(PATTERN("\\A" NUMBER "\\.\\." NUMBER "(?::" NUMBER ")?\\z"), SPAN_OF(text),
                      &found))
        return fail(error, "\"%s\" is no range; write 1..8, 0..100:10 or 0.1..0.5:0.1", text);
    int places = 0;
    for (size_t i = 1; i <= 3; i++)
        if (decimal_places(found.groups[i]) > places)
            places = decimal_places(found.groups[i]);
    if (places && !found.groups[3].length)
        return fail(error, "a range needs whole numbers or a step, as in 0.1..0.5:0.1");
    fixed one = to_fixed(SPAN_OF("1"), places);
    fixed first = to_fixed(found.groups[1], places);
    fixed last = to_fixed(found.groups[2], places);
    fixed step = found.groups[3].length ? to_fixed(found.groups[3], places) : one;
    if (first > last || step <= 0)
        return fail(error, "a range must rise, by a step above 0, as in 1..8 or 0..100:10");
    if (last / one > UINT64_MAX || -first / one > UINT64_MAX)
        return fail(error, "a range must stay within %" PRIu64, UINT64_MAX);
    if ((last - first) / step >= MOST_CELLS)
        return fail(error, "more than the limit of %d values", MOST_CELLS);
    for (fixed value = first; value <= last; value += step) {
        fixed size = value < 0 ? -value : value;
        *vector_push(values) =
            format_text("%s%" PRIu64 "%s%.*" PRIu64, value < 0 ? "-" : "", (uint64_t)(size / one),
                        places ? "." : "", places, (uint64_t)(size % one));
    }
    return true;
}

/* Cuts the first value off `*rest`. Only before a comma are backslashes special: `\,` is a comma,
   and `\\,` a backslash that ends the value. */
static char *take_value(char **rest)
{
    char *value = *rest;
    char *to = value;
    for (char *at = value; *at; at++) {
        size_t slashes = strspn(at, "\\");
        size_t kept = at[slashes] == ',' ? slashes / 2 : slashes;
        memset(to, '\\', kept);
        to += kept;
        at += slashes;
        if (!*at)
            break;
        if (*at == ',' && slashes % 2 == 0) {
            *to = '\0';
            *rest = at + 1;
            return text_trim(value);
        }
        *to++ = *at;
    }
    *to = '\0';
    *rest = NULL;
    return text_trim(value);
}

static bool add_parameter(struct parameters *parameters, char *text, struct error *error)
{
    char *values = text;
    const char *name = text_trim(strsep(&values, "="));
    if (!values || !*name || !*values || strpbrk(name, "{} "))
        return fail(error, "expected NAME=VALUES, as in n=1,2,4 or n=1..8");
    struct parameter *parameter = vector_push(&parameters->list);
    parameter->placeholder = format_text("{%s}", name);
    parameter->variable = format_text(VARIABLE_PREFIX "%s", name);
    for (const struct parameter *other = parameters->list.items; other < parameter; other++)
        if (text_equals(other->placeholder, parameter->placeholder))
            return fail(error, "%s has values already", name);
    while (values) {
        char *value = take_value(&values);
        char *dots = strstr(value, "..");
        /* A path such as ../data is a value, and no range. */
        if (!dots || dots == value || strspn(value, "-0123456789.:") != strlen(value))
            text_list_add(&parameter->values, value);
        else if (!add_range(&parameter->values, value, error))
            return false;
    }
    parameters->combinations *= parameter->values.count;
    return parameters->combinations <= MOST_CELLS ||
           fail(error, "more than the limit of %d combinations", MOST_CELLS);
}

bool parameters_parse(const struct text_list *flags, struct parameters *parameters,
                      struct error *error)
{
    parameters->combinations = 1;
    VECTOR_EACH (flag, flags) {
        OWNED char *copy = copy_text(*flag);
        if (!add_parameter(parameters, copy, error))
            return fail_within(error, "--param %s", *flag);
    }
    return true;
}

void parameters_free(struct parameters *parameters)
{
    VECTOR_EACH (parameter, &parameters->list) {
        free(parameter->placeholder);
        free(parameter->variable);
        text_list_free(&parameter->values);
    }
    vector_free(&parameters->list);
}

/* The last parameter changes fastest. */
static const char *value_of(const struct parameters *parameters, size_t index, size_t combination)
{
    for (size_t later = index + 1; later < parameters->list.count; later++)
        combination /= parameters->list.items[later].values.count;
    const struct text_list *values = &parameters->list.items[index].values;
    return values->items[combination % values->count];
}

/* A value with a space is often meant as several words, but hardly when it names a file. */
static void warn_if_pasted_file(struct parameter *parameter, const char *value)
{
    if (parameter->warned || !strpbrk(value, " \t'\"$&;|<>()*?`") || access(value, F_OK) != 0)
        return;
    parameter->warned = true;
    print_warning("%s is pasted as it is, so the shell reads the file name \"%s\" as its own "
                  "syntax; \"$%s\" keeps it one word",
                  parameter->placeholder, value, parameter->variable);
}

/* `is_command` leaves the shell its own ${n}. */
static void substitute(struct parameters *parameters, size_t combination, bool is_command,
                       char **text)
{
    if (!*text)
        return;
    struct buffer result = {0};
    for (const char *at = *text; *at;) {
        if (is_command && (text_starts_with(at, "${") || text_starts_with(at, "\\$") ||
                           text_starts_with(at, "$$"))) {
            buffer_append(&result, at, 2);
            at += 2;
            continue;
        }
        size_t i = 0;
        while (i < parameters->list.count &&
               !text_starts_with(at, parameters->list.items[i].placeholder))
            i++;
        if (i == parameters->list.count) {
            buffer_append_char(&result, *at++);
            continue;
        }
        buffer_append_text(&result, value_of(parameters, i, combination));
        if (is_command && (at == *text || !strchr("'\"", at[-1])))
            warn_if_pasted_file(&parameters->list.items[i], value_of(parameters, i, combination));
        at += strlen(parameters->list.items[i].placeholder);
        parameters->list.items[i].used = true;
    }
    free(*text);
    *text = buffer_take(&result);
}

void parameters_apply(struct parameters *parameters, size_t combination, struct contract_cell *cell)
{
    char **commands[] = {&cell->run, &cell->setup, &cell->prepare, &cell->conclude,
                         &cell->teardown};
    for (size_t command = 0; command < COUNT_OF(commands); command++) {
        for (size_t i = 0; *commands[command] && i < parameters->list.count; i++) {
            struct parameter *parameter = &parameters->list.items[i];
            if (!strstr(*commands[command], parameter->variable))
                continue;
            text_pairs_set(&cell->env, parameter->variable, value_of(parameters, i, combination));
            parameter->used = true;
        }
        substitute(parameters, combination, true, commands[command]);
    }
    substitute(parameters, combination, false, &cell->input);
}

void parameters_name(struct parameters *parameters, size_t combination, bool is_command,
                     char **name)
{
    SCOPED(buffer) others = {0};
    for (size_t i = 0; i < parameters->list.count; i++) {
        const char *placeholder = parameters->list.items[i].placeholder;
        const char *found = strstr(*name, placeholder);
        while (is_command && found && found > *name && found[-1] == '$')
            found = strstr(found + 1, placeholder);
        if (!found)
            buffer_printf(&others, "%s%.*s=%s", others.length ? ", " : " (",
                          (int)strlen(placeholder) - 2, placeholder + 1,
                          value_of(parameters, i, combination));
    }
    substitute(parameters, combination, is_command, name);
    OWNED char *start = *name;
    *name = format_text("%s%s%s", start, buffer_text(&others), others.length ? ")" : "");
}

bool parameters_check_used(const struct parameters *parameters, struct error *error)
{
    VECTOR_EACH (parameter, &parameters->list)
        if (!parameter->used)
            return fail(error,
                        "--param: no command has %s in it, nor \"$%s\"; $%s is left to the shell",
                        parameter->placeholder, parameter->variable, parameter->placeholder);
    return true;
}
