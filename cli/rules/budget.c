/* Budgets: their defaults, their form on the command line, and their sense. */
#include "rules/budget.h"

#include <math.h>

struct budget *budgets_add(struct budgets *budgets, const char *metric)
{
    struct budget *budget = vector_push(budgets);
    budget->metric = metric_expand_short_name(metric);
    budget->max_worse = NAN;
    budget->spread_multiplier = 3;
    budget->max_spread = 0.10;
    return budget;
}

const struct budget *budgets_find(const struct budgets *budgets, const char *metric)
{
    const struct budget *best = NULL;
    VECTOR_EACH (budget, budgets) {
        if (text_equals(budget->metric, metric))
            return budget;
        if (wildcard_matches(budget->metric, metric) &&
            (!best || strlen(budget->metric) > strlen(best->metric)))
            best = budget;
    }
    return best;
}

void budgets_free(struct budgets *budgets)
{
    VECTOR_EACH (budget, budgets)
        free(budget->metric);
    vector_free(budgets);
}

static bool read_option(struct budget *budget, const char *option, struct error *error)
{
    if (text_starts_with(option, "slack:"))
        return parse_amount(option + strlen("slack:"), &budget->slack, error);
    if (text_starts_with(option, "limit:"))
        return parse_amount(option + strlen("limit:"), &budget->limit, error);
    if (text_equals(option, "exact"))
        budget->exact = true;
    else if (text_equals(option, "lower") || text_equals(option, "higher"))
        budget->better = (enum direction)text_find(direction_names, option);
    else
        return fail(error,
                    "unknown option \"%s\"; there are exact, lower, higher, slack:AMOUNT and "
                    "limit:AMOUNT",
                    option);
    return true;
}

static bool read_terms(struct budget *budget, char *terms, struct error *error)
{
    char *comma = strchr(terms, ',');
    if (comma && comma > terms && strchr("0123456789", comma[-1]) && comma[1] >= '0' &&
        comma[1] <= '9')
        return fail(error, "write decimals with a point, as in 2.5%%");
    const char *first = text_trim(strsep(&terms, ","));
    bool ok = text_starts_with(first, "limit:") ? read_option(budget, first, error)
                                                : parse_percent(first, &budget->max_worse, error);
    while (ok && terms)
        ok = read_option(budget, text_trim(strsep(&terms, ",")), error);
    return ok;
}

static bool read_flag(struct budgets *budgets, char *text, struct error *error)
{
    char *equals = strrchr(text, '=');
    if (equals)
        *equals = '\0';
    const char *metric = text_trim(text);
    if (!equals || !*metric)
        return fail(error, "expected METRIC=PERCENT, as in wall=5%%");
    struct budget *budget = budgets_add(budgets, metric);
    for (const struct budget *other = budgets->items; other < budget; other++)
        if (text_equals(other->metric, budget->metric))
            return fail(error, "%s has a budget already", budget->metric);
    return read_terms(budget, equals + 1, error) && budget_check_by_name(budget, error);
}

bool budgets_add_flag(struct budgets *budgets, const char *text, struct error *error)
{
    OWNED char *copy = copy_text(text);
    return read_flag(budgets, copy, error) || fail_within(error, "--budget %s", text);
}

static bool check_unit(const struct amount *amount, const char *what, const char *metric,
                       enum unit unit, struct error *error)
{
    if (!amount->given || amount->unit == UNIT_COUNT || amount->unit == unit)
        return true;
    if (unit == UNIT_COUNT)
        return fail(error, "the %s is in %s, but %s is a plain number", what,
                    unit_name(amount->unit), metric);
    return fail(error, "the %s is in %s, but %s is in %s", what, unit_name(amount->unit), metric,
                unit_name(unit));
}

bool budget_check(const struct budget *budget, const char *metric, enum unit unit,
                  struct error *error)
{
    bool timing = unit == UNIT_SECONDS || unit == UNIT_PER_SECOND || unit == UNIT_BYTES_PER_SECOND;
    if (timing && budget->max_worse == 0 && budget->slack.value == 0 && !budget->exact)
        return fail(error,
                    "a budget of 0 on %s can't pass: noise makes half the runs of an unchanged "
                    "program slower; allow some room, such as 2%%",
                    metric);
    return check_unit(&budget->slack, "slack", metric, unit, error) &&
           check_unit(&budget->limit, "limit", metric, unit, error);
}

bool budget_check_by_name(const struct budget *budget, struct error *error)
{
    struct metric_meaning meaning = metric_meaning_of(budget->metric);
    if (meaning.unit == UNIT_COUNT && meaning.source != SOURCE_PROCESS &&
        meaning.source != SOURCE_HEAP)
        return true;
    return budget_check(budget, budget->metric, meaning.unit, error);
}
