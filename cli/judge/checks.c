/* Checks that spare a user a run, or a verdict, that a mistake has made worthless. */
#include "judge/judge.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "rules/steady.h"
#include "util/pattern.h"

static bool are_all_counts(const struct budgets *budgets)
{
    VECTOR_EACH (budget, budgets)
        if (!metric_is_instructions(budget->metric))
            return false;
    return true;
}

bool check_rounds_suffice(const struct contract *contract, double tests, struct error *error)
{
    if (!contract->rule->rounds_needed || !contract->gate_performance || tests < 1)
        return true;
    size_t needed = contract->rule->rounds_needed(tests / contract->alpha);
    bool only_counts = are_all_counts(&contract->budgets);
    VECTOR_EACH (cell, &contract->cells)
        only_counts &= are_all_counts(&cell->budgets) && !cell->parse;
    if (only_counts)
        needed = steady_pairs(tests / contract->alpha);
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

bool judge_check_counted(const struct record *record, const struct contract *contract,
                         struct error *error)
{
    const struct budget *budget = budgets_find(&contract->budgets, "instructions");
    bool parses = false;
    VECTOR_EACH (cell, &contract->cells) {
        budget = budget ? budget : budgets_find(&cell->budgets, "instructions");
        parses |= cell->parse != NULL;
    }
    if (!budget || budget_is_wildcard(budget))
        return true;
    VECTOR_EACH (trial, &record->trials)
        if (trial->failure || trial_counted_by(record, trial))
            return true;
    return !record->trials.count ||
           fail(error, "no trial has a count of instructions: %s",
                parses ? "a framework repeats a benchmark for as long as it likes, so a count of "
                         "its run says nothing; list the benchmarks with --cells-from, and run "
                         "each a fixed number of times, unparsed"
                       : "measure again with the budget, or with tare run --instructions, which "
                         "use the package valgrind where there are no hardware counters");
}

/* A column headed `wall_ms` is read as `wall_seconds`, which is no near spelling of it. */
static const char *find_in_other_unit(const struct record *record, const char *name)
{
    struct match parts;
    if (!pattern_find(PATTERN("\\A(.+?)(?|_([a-zA-Z]++)| ?[([](\\w++)[])])\\z"), SPAN_OF(name),
                      &parts))
        return NULL;
    OWNED char *one = format_text("1%.*s", (int)parts.groups[2].length, parts.groups[2].start);
    struct amount amount;
    if (!parse_amount(one, &amount, &(struct error){""}))
        return NULL;
    OWNED char *wanted =
        format_text("%.*s_%s", (int)parts.groups[1].length, name, unit_name(amount.unit));
    VECTOR_EACH (metric, &record->metrics)
        if (!strcasecmp(metric->name, wanted))
            return metric->name;
    return NULL;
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
            source == SOURCE_HEAP ||
            record_find_metric(record, record_metric_behind(record, budget->metric)))
            continue;
        struct suggestion suggestion = {.typed = budget->metric};
        VECTOR_EACH (metric, &record->metrics)
            suggestion_offer(&suggestion, metric->name);
        metric_offer_built_in_names(&suggestion);
        if (!suggestion.nearest)
            suggestion.nearest = find_in_other_unit(record, budget->metric);
        return fail(error, "unknown metric \"%s\"%s", budget->metric,
                    suggestion.nearest
                        ? suggestion_hint(&suggestion).text
                        : "; \"metrics\" in the output of tare run --json lists them");
    }
    return true;
}
