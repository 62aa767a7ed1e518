/* The values that `tare run --param` scans. */
#include "commands/options/parameters.h"

#include <inttypes.h>

#include "util/bounds.h"
#include "util/units.h"

static bool add_range(struct text_list *values, char *text, char *dots, struct error *error)
{
    uint64_t first;
    uint64_t last;
    uint64_t step = 1;
    char *colon = strchr(dots, ':');
    *dots = '\0';
    if (colon)
        *colon = '\0';
    if (!parse_count(text, &first, error) || !parse_count(dots + 2, &last, error) ||
        (colon && !parse_count(colon + 1, &step, error)))
        return false;
    if (first > last || !step)
        return fail(error, "a range must rise, by a step above 0, as in 1..8 or 0..100:10");
    if ((last - first) / step >= MOST_CELLS)
        return fail(error, "more than the limit of %d values", MOST_CELLS);
    for (uint64_t i = 0; i <= (last - first) / step; i++)
        *vector_push(values) = format_text("%" PRIu64, first + i * step);
    return true;
}

static bool add_parameter(struct parameters *parameters, char *text, struct error *error)
{
    char *values = text;
    const char *name = text_trim(strsep(&values, "="));
    if (!values || !*name || !*values || strpbrk(name, "{} "))
        return fail(error, "expected NAME=VALUES, as in n=1,2,4 or n=1..8");
    struct parameter *parameter = vector_push(&parameters->list);
    parameter->placeholder = format_text("{%s}", name);
    for (const struct parameter *other = parameters->list.items; other < parameter; other++)
        if (text_equals(other->placeholder, parameter->placeholder))
            return fail(error, "%s has values already", name);
    while (values) {
        char *value = text_trim(strsep(&values, ","));
        char *dots = strstr(value, "..");
        /* A path such as ../data is a value, and no range. */
        if (!dots || dots == value || strspn(value, "-0123456789.:") != strlen(value))
            text_list_add(&parameter->values, value);
        else if (!add_range(&parameter->values, value, dots, error))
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

void parameters_substitute(struct parameters *parameters, size_t combination, char **text)
{
    if (!*text)
        return;
    struct buffer result = {0};
    for (const char *at = *text; *at;) {
        size_t i = 0;
        while (i < parameters->list.count &&
               !text_starts_with(at, parameters->list.items[i].placeholder))
            i++;
        if (i == parameters->list.count) {
            buffer_append_char(&result, *at++);
            continue;
        }
        buffer_append_text(&result, value_of(parameters, i, combination));
        at += strlen(parameters->list.items[i].placeholder);
        parameters->list.items[i].used = true;
    }
    free(*text);
    *text = buffer_take(&result);
}

void parameters_name(struct parameters *parameters, size_t combination, char **name)
{
    SCOPED(buffer) others = {0};
    for (size_t i = 0; i < parameters->list.count; i++) {
        const char *placeholder = parameters->list.items[i].placeholder;
        if (!strstr(*name, placeholder))
            buffer_printf(&others, "%s%.*s=%s", others.length ? ", " : " (",
                          (int)strlen(placeholder) - 2, placeholder + 1,
                          value_of(parameters, i, combination));
    }
    parameters_substitute(parameters, combination, name);
    OWNED char *start = *name;
    *name = format_text("%s%s%s", start, buffer_text(&others), others.length ? ")" : "");
}

bool parameters_check_used(const struct parameters *parameters, struct error *error)
{
    VECTOR_EACH (parameter, &parameters->list)
        if (!parameter->used)
            return fail(error, "--param: no command has %s in it", parameter->placeholder);
    return true;
}
