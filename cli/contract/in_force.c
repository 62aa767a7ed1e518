/* Works out, before any trial, what a contract's budgets come to. */
#include "contract/in_force.h"

#include <math.h>

#include "base/table.h"
#include "base/utf8.h"

/* Wildcards are compared with every other budget, so past this the rest are not looked for. */
enum { MOST_WARNINGS = 100 };

bool budget_drops_terms(const struct budget *winner, const struct budget *loser)
{
    return (isnan(winner->max_worse) && !isnan(loser->max_worse)) ||
           (!winner->limit.given && loser->limit.given);
}

/* `cell` has the winner, or is NULL where the contract has. */
static void check_pair(const struct contract_cell *cell, const struct budget *winner,
                       const struct budget *loser, struct text_list *warnings)
{
    /* A looser budget for that very metric is deliberate; a wildcard may not know of it. */
    bool swallows = !wildcard_matches(loser->metric, winner->metric);
    if (winner == loser || warnings->count >= MOST_WARNINGS ||
        !(budget_drops_terms(winner, loser) || (swallows && winner->max_worse > loser->max_worse)))
        return;
    struct budget both = *winner;
    if (swallows || isnan(both.max_worse))
        budget_tighten(&both, loser);
    if (!both.limit.given)
        both.limit = loser->limit;
    OWNED char *lost = budget_describe(loser);
    OWNED char *kept = budget_describe(&both);
    OWNED char *place = cell ? format_text("in the cell %s, ", cell->id) : copy_text("");
    const char *metric = swallows ? loser->metric : winner->metric;
    *vector_push(warnings) = format_text(
        "%sthe budget %s {%s} no longer applies to %s, since %s for %s comes first; to keep both, "
        "write %s: {%s}%s",
        place, loser->metric, lost, metric, cell ? "the cell's own" : "the one", winner->metric,
        metric, kept, cell ? " in the cell" : "");
}

/* Each that a more exact one in the same list comes before. */
static void check_within(const struct contract_cell *cell, const struct budgets *budgets,
                         struct text_list *warnings)
{
    VECTOR_EACH (loser, budgets) {
        if (!budget_is_wildcard(loser))
            continue;
        VECTOR_EACH (winner, budgets)
            if (wildcard_matches(loser->metric, winner->metric))
                check_pair(cell, winner, loser, warnings);
    }
}

void contract_list_lost_budgets(const struct contract *contract, struct text_list *warnings)
{
    check_within(NULL, &contract->budgets, warnings);
    VECTOR_EACH (cell, &contract->cells) {
        check_within(cell, &cell->budgets, warnings);
        VECTOR_EACH (own, &cell->budgets) {
            const struct budget *loser = budgets_find(&contract->budgets, own->metric);
            if (loser && contract_cell_uses(cell, loser) && contract_cell_uses(cell, own))
                check_pair(cell, own, loser, warnings);
            if (!budget_is_wildcard(own))
                continue;
            VECTOR_EACH (other, &contract->budgets)
                if (other != loser && budgets_find(&cell->budgets, other->metric) == own &&
                    contract_cell_uses(cell, other))
                    check_pair(cell, own, other, warnings);
        }
    }
}

static void list_doubts(const struct budgets *budgets, struct text_list *warnings)
{
    VECTOR_EACH (budget, budgets) {
        struct metric_meaning meaning = metric_meaning_of(budget->metric);
        OWNED char *doubt = budget_doubt(budget, budget->metric, meaning.unit, meaning.better);
        if (doubt && warnings->count < MOST_WARNINGS && !text_list_has(warnings, doubt))
            text_list_add(warnings, doubt);
    }
}

void contract_list_doubts(const struct contract *contract, struct text_list *warnings)
{
    list_doubts(&contract->budgets, warnings);
    VECTOR_EACH (cell, &contract->cells)
        list_doubts(&cell->budgets, warnings);
}

enum direction contract_direction(const struct contract *contract, const struct budget *budget)
{
    const struct budget *shared =
        budget->better ? budget : budgets_find(&contract->budgets, budget->metric);
    return shared && text_equals(shared->metric, budget->metric) ? shared->better : BETTER_UNKNOWN;
}

/* `before` is the budget that has applied to that name so far, or NULL. With `needs_entry` false,
   the list is only tightened. */
static void add_to(struct budgets *budgets, const struct budget *before, bool needs_entry,
                   const struct budget *added)
{
    const struct budget *found = budgets_find(budgets, added->metric);
    if (needs_entry && !(found && text_equals(found->metric, added->metric))) {
        struct budget terms = before ? *before : *added;
        terms.better = added->better ? added->better : terms.better;
        (void)budgets_add_copy(budgets, added->metric, terms);
    }
    VECTOR_EACH (budget, budgets)
        if (wildcard_matches(added->metric, budget->metric))
            budget_tighten(budget, added);
}

void contract_add_budget(struct contract *contract, const struct budget *given)
{
    /* One with a limit takes the place of a benchmark's default budget, so it needs its terms. */
    struct budget whole = *given;
    const struct budget *added = &whole;
    VECTOR_EACH (cell, &contract->cells)
        if (whole.limit.given && contract_has_default_budgets(contract, cell) &&
            IS_ONE_OF(whole.metric, "wall_seconds", "allocs", "alloc_bytes"))
            whole.max_worse = fmin(whole.max_worse, DEFAULT_MAX_WORSE);
    bool is_shared = !contract->cells.count;
    VECTOR_EACH (cell, &contract->cells) {
        cell->default_budgets = contract_has_default_budgets(contract, cell);
        is_shared |= !cell->has_budgeted;
        add_to(&cell->budgets, contract_find_budget(contract, cell, added->metric),
               cell->has_budgeted || budgets_find(&cell->budgets, added->metric), added);
    }
    add_to(&contract->budgets, budgets_find(&contract->budgets, added->metric), is_shared, added);
}

static void add_row(struct table *table, const struct contract *contract,
                    const struct budget *budget, const char *where)
{
    enum direction given = contract_direction(contract, budget);
    enum direction better = given ? given : metric_meaning_of(budget->metric).better;
    OWNED char *terms = budget_describe(budget);
    table_add_all(table, budget->metric, terms);
    if (budget_is_wildcard(budget) && !given)
        table_add(table, "each metric's own direction");
    else if (!better)
        table_add(table, name_is_checksum(budget->metric) ? "no direction: use \"expect\""
                                                          : "its name gives no direction");
    else
        table_printf(table, "%s is better%s", direction_names[better],
                     given || metric_name_is_reserved(budget->metric) ? "" : ", by its name");
    table_add(table, where);
}

/* NULL where it applies in none. */
static char *describe_reach(const struct contract *contract, const struct budget *budget)
{
    enum { MOST_NAMED = 5 };
    SCOPED(buffer) names = {0};
    size_t count = 0;
    VECTOR_EACH (cell, &contract->cells)
        if (contract_cell_uses(cell, budget) && !budgets_find(&cell->budgets, budget->metric) &&
            ++count <= MOST_NAMED)
            buffer_printf(&names, "%s%s", count > 1 ? ", " : "in ", cell->id);
    if (count == contract->cells.count)
        return copy_text(count > 1 ? "in every cell" : "");
    if (count > MOST_NAMED)
        buffer_printf(&names, " and %zu more", count - MOST_NAMED);
    return count ? buffer_take(&names) : NULL;
}

void contract_write_budgets(const struct contract *contract, struct buffer *out)
{
    struct table table = {.alignment = "llll"};
    buffer_append_text(out, contract->gate_performance
                                ? "Budgets in force:\n"
                                : "Budgets, which are reported but not gated:\n");
    VECTOR_EACH (budget, &contract->budgets) {
        OWNED char *where = describe_reach(contract, budget);
        if (where)
            add_row(&table, contract, budget, where);
    }
    VECTOR_EACH (cell, &contract->cells) {
        OWNED char *where =
            contract->cells.count > 1 ? format_text("in %s", cell->id) : copy_text("");
        bool has_any = cell->budgets.count;
        VECTOR_EACH (budget, &cell->budgets)
            add_row(&table, contract, budget, where);
        VECTOR_EACH (budget, &contract->budgets)
            has_any |= contract_cell_uses(cell, budget);
        if (contract_has_default_budgets(contract, cell))
            table_add_all(&table, "main metric, allocations", "max_worse: 5%",
                          "each metric's own direction", where);
        else if (!has_any)
            table_add_all(&table, "none", "", "", where);
    }
    SCOPED(buffer) rows = {0};
    table_finish(&table, &rows);
    for (char *rest = rows.data, *row; (row = strsep(&rest, "\n")) && *row;)
        buffer_printf(out, "  %s\n", text_trim(row));
    VECTOR_EACH (acceptance, &contract->accept) {
        OWNED char *terms = acceptance_describe(acceptance);
        OWNED char *line = format_text("Accepting %s %s", acceptance->pattern, terms);
        buffer_append_printable(out, line);
        buffer_append_char(out, '\n');
    }
}
