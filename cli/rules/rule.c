/* The table of rules, and what holds under all of them: exact budgets and limits. */
#include "rules/rule.h"

#include <math.h>

extern const struct rule unpaired_rule;
const struct rule measuring_rule = {.name = "none", .design = DESIGN_RANDOMIZED};

/* The first of each design is its default. */
static const struct rule *const rules[] = {&paired_rule, &spread_rule, &unpaired_rule,
                                           &measuring_rule, NULL};

bool rule_find(const char *name, const struct rule **rule, struct error *error)
{
    const char *names[COUNT_OF(rules)] = {0};
    for (size_t i = 0; rules[i]; i++)
        names[i] = rules[i]->name;
    unsigned choice = 0;
    bool found = text_choose(name, names, &choice, error);
    *rule = rules[choice];
    return found;
}

const struct rule *rule_for_design(enum design design)
{
    for (const struct rule *const *rule = rules; *rule; rule++)
        if ((*rule)->design == design)
            return *rule;
    return &measuring_rule;
}

bool rule_check_can_gate(const struct rule *rule, struct error *error)
{
    struct phrase names = {""};
    for (size_t i = 0; rules[i]; i++)
        if (rule_can_gate(rules[i]))
            names = phrase("%s%s%s", names.text, *names.text ? " or " : "", rules[i]->name);
    return rule_can_gate(rule) ||
           fail(error, "a gate's rule is %s, not %s", names.text, rule->name);
}

bool rule_apply(const struct rule *rule, const struct test *test, struct result *result)
{
    result->interval[0] = result->interval[1] = result->p_value = NAN;
    result->spreads[SIDE_REFERENCE] = result->spreads[SIDE_CANDIDATE] = NAN;
    result->samples[SIDE_REFERENCE] = test->counts[SIDE_REFERENCE];
    result->samples[SIDE_CANDIDATE] = test->counts[SIDE_CANDIDATE];
    result->allowed_change = result->budget ? result->budget->max_worse : 0;
    result->status = !result->budget            ? STATUS_NOT_BUDGETED
                     : result_is_tested(result) ? STATUS_INCONCLUSIVE
                                                : STATUS_WITHIN_BUDGET;
    bool could_fail = rule->apply(test, result);
    if (result->exact)
        result->span[0] = result->span[1] = result->worse_change;
    if (result->exact && result->budget && !isnan(result->allowed_change)) {
        if (result_medians_exceed(result, result->allowed_change))
            result->status = STATUS_MATERIAL_REGRESSION;
        else if (result->worse_change < 0)
            result->status = STATUS_IMPROVED;
    }
    result->over_limit =
        result->budget && result->budget->limit.given &&
        result_is_past(result, result->medians[SIDE_CANDIDATE], result->budget->limit.value);
    return could_fail;
}
