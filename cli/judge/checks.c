/* Checks that spare a user a run, or a verdict, that a mistake has made worthless. */
#include "judge/judge.h"

#include <inttypes.h>
#include <math.h>

bool check_rounds_suffice(const struct contract *contract, double tests, struct error *error)
{
    if (!contract->rule->rounds_needed || !contract->gate_performance || tests < 1)
        return true;
    size_t needed = contract->rule->rounds_needed(tests / contract->alpha);
    return needed <= contract->rounds.most ||
           fail(error,
                "with at most %" PRIu64 " round%s no budget could ever fail: %.0f test%s need%s at "
                "least %zu rounds",
                contract->rounds.most, plural(contract->rounds.most), tests, plural((size_t)tests),
                tests == 1 ? "s" : "", needed);
}

static bool needs_test(const struct budget *budget)
{
    return !budget->exact && !isnan(budget->max_worse);
}

bool judge_check_can_fail(const struct contract *contract, struct error *error)
{
    size_t most = 0;
    VECTOR_EACH (cell, &contract->cells) {
        size_t tests = contract_has_default_budgets(contract, cell);
        VECTOR_EACH (budget, &cell->budgets)
            tests += needs_test(budget);
        VECTOR_EACH (budget, &contract->budgets)
            tests += needs_test(budget) && !budgets_find(&cell->budgets, budget->metric) &&
                     contract_cell_uses(cell, budget);
        if (tests > most)
            most = tests;
    }
    return check_rounds_suffice(contract, (double)contract->cells.count * (double)most, error);
}

bool judge_check_metric_names(const struct record *record, const struct contract *contract,
                              struct error *error)
{
    bool any_completed = false;
    VECTOR_EACH (trial, &record->trials)
        any_completed |= !trial->failure;
    VECTOR_EACH (budget, &contract->budgets) {
        enum metric_source source = metric_meaning_of(budget->metric).source;
        if (!any_completed || budget_is_wildcard(budget) || source == SOURCE_PROCESS ||
            source == SOURCE_HEAP || record_find_metric(record, budget->metric))
            continue;
        struct suggestion suggestion = {.typed = budget->metric};
        VECTOR_EACH (metric, &record->metrics)
            suggestion_offer(&suggestion, metric->name);
        metric_offer_built_in_names(&suggestion);
        return fail(error, "unknown metric \"%s\"%s", budget->metric,
                    suggestion.nearest
                        ? suggestion_hint(&suggestion).text
                        : "; \"metrics\" in the output of tare run --json lists them");
    }
    return true;
}
