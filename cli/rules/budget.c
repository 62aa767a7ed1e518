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
    bool is_slack = text_starts_with(option, "slack:");
    if (is_slack || text_starts_with(option, "limit:")) {
        struct amount *amount = is_slack ? &budget->slack : &budget->limit;
        if (amount->given)
            budget->repeated = is_slack ? "slack" : "limit";
        return parse_amount(strchr(option, ':') + 1, amount, error);
    }
    if (IS_ONE_OF(option, "lower", "higher")) {
        if (budget->better)
            budget->repeated = "direction";
        budget->better = (enum direction)text_find(direction_names, option);
        return true;
    }
    if (!text_equals(option, "exact"))
        return fail(error,
                    "unknown option \"%s\"; there are exact, lower, higher, slack:AMOUNT and "
                    "limit:AMOUNT",
                    option);
    budget->exact = true;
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

char *budget_doubt(const struct budget *budget, const char *metric, enum unit unit,
                   enum direction better)
{
    const struct amount *amounts[] = {&budget->slack, &budget->limit};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (unit == UNIT_SECONDS && amounts[i]->unit == UNIT_COUNT && amounts[i]->value > 0)
            return format_text("the %s of %g on %s has no unit, and is taken as %g seconds; "
                               "write %gs or %gms",
                               i ? "limit" : "slack", amounts[i]->value, budget->metric,
                               amounts[i]->value, amounts[i]->value, amounts[i]->value);
    if (name_is_checksum(metric))
        return format_text("%s looks like a checksum, which a budget lets change one way; to "
                           "require its value, put it under \"expect\" in a contract's cell",
                           metric);
    bool is_certain = budget_is_wildcard(budget) || metric_name_is_reserved(metric);
    if (is_certain && better && budget->better && budget->better != better)
        return format_text("the budget %s says that %s is better, but %s is better for %s, which "
                           "can so get worse and pass",
                           budget->metric, direction_names[budget->better], direction_names[better],
                           metric);
    if (budget->repeated)
        return format_text("a budget on %s gives its %s more than once, and only the last counts",
                           budget->metric, budget->repeated);
    return NULL;
}

void budget_tighten(struct budget *budget, const struct budget *other)
{
    if (other->repeated)
        budget->repeated = other->repeated;
    if (!budget->better && text_equals(budget->metric, other->metric))
        budget->better = other->better;
    if (!isnan(other->max_worse) && !(budget->max_worse <= other->max_worse)) {
        bool had_own = !isnan(budget->max_worse);
        budget->max_worse = other->max_worse;
        budget->exact |= other->exact;
        /* More slack than before would loosen it again. */
        if (!had_own || (other->slack.given && other->slack.value < budget->slack.value))
            budget->slack = other->slack;
    }
    enum direction better =
        budget->better ? budget->better : metric_meaning_of(budget->metric).better;
    if (other->limit.given && (!budget->limit.given || (other->limit.value > budget->limit.value) ==
                                                           (better == BETTER_HIGHER)))
        budget->limit = other->limit;
}

struct budget *budgets_add_copy(struct budgets *budgets, const char *metric, struct budget terms)
{
    terms.metric = copy_text(metric);
    struct budget *budget = vector_push(budgets);
    *budget = terms;
    return budget;
}

/* With all its digits, since it is meant to be copied into a contract. */
static void append_amount(struct buffer *out, const char *key, const struct amount *amount)
{
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB"};
    bool is_size = amount->unit == UNIT_BYTES || amount->unit == UNIT_BYTES_PER_SECOND;
    bool is_rate = amount->unit == UNIT_PER_SECOND || amount->unit == UNIT_BYTES_PER_SECOND;
    double value = amount->value;
    size_t size = 0;
    for (; is_size && size + 1 < COUNT_OF(sizes) && value > 0 && fmod(value, 1024) == 0; size++)
        value /= 1024;
    if (amount->given)
        buffer_printf(out, "%s%s: %.15g%s%s", out->length ? ", " : "", key, value,
                      is_size                        ? sizes[size]
                      : amount->unit == UNIT_SECONDS ? "s"
                                                     : "",
                      is_rate ? "/s" : "");
}

char *budget_describe(const struct budget *budget)
{
    struct buffer text = {0};
    if (!isnan(budget->max_worse))
        buffer_printf(&text, "max_worse: %g%%%s", budget->max_worse * 100,
                      budget->exact ? ", exact: true" : "");
    append_amount(&text, "slack", &budget->slack);
    append_amount(&text, "limit", &budget->limit);
    return buffer_take(&text);
}
