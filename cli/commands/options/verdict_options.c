/* The flags that shape a verdict, and printing it. */
#include "commands/options/verdict_options.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/utf8.h"
#include "contract/in_force.h"
#include "report/text/text.h"
#include "util/ci_log.h"
#include "util/file.h"

enum { INCONCLUSIVE_AS_PASS, INCONCLUSIVE_AS_FAIL };

#define AT(field) offsetof(struct verdict_options, field)

const struct flag verdict_flags[] = {
    {"budget", "METRIC=5%", FLAG_LIST, AT(budgets),
     .help = "how much worse a metric may get; repeatable"},
    {"add-budget", "METRIC=5%", FLAG_LIST, AT(added_budgets),
     .help = "the same, but keep the contract's or default budgets", .rare = true},
    {"accept", "PATTERN", FLAG_LIST, AT(accept),
     .help = "let a regression through, as in 'wall=50% REASON'", .rare = true},
    {"allow-missing", NULL, FLAG_SWITCH, AT(allow_missing),
     .help = "don't reject names that the candidate lost", .rare = true},
    {"all-metrics", NULL, FLAG_SWITCH, AT(all_metrics),
     .help = "show the metrics that have no budget too", .rare = true},
    {0},
};

const struct flag conclusion_flags[] = {
    {"inconclusive", "pass|fail", FLAG_CHOICE, AT(inconclusive),
     .help = "exit 0 or 1, not 3, when undecided",
     .choices = (const char *const[]){"pass", "fail", NULL}},
    {"json", NULL, FLAG_SWITCH, AT(json), .help = "print the verdict as JSON"},
    {0},
};

static bool same_amount(const struct amount *a, const struct amount *b)
{
    return a->given == b->given && a->value == b->value;
}

static bool same_budgets(const struct budgets *given, const struct budgets *own)
{
    bool same = given->count == own->count;
    for (size_t i = 0; same && i < own->count; i++) {
        const struct budget *a = &given->items[i];
        const struct budget *b = &own->items[i];
        same = text_equals(a->metric, b->metric) && a->max_worse == b->max_worse &&
               a->better == b->better && a->exact == b->exact &&
               a->spread_multiplier == b->spread_multiplier && a->max_spread == b->max_spread &&
               same_amount(&a->slack, &b->slack) && same_amount(&a->limit, &b->limit);
    }
    return same;
}

static enum direction find_direction(const struct contract *contract, const struct budget *budget)
{
    enum direction better = contract_direction(contract, budget);
    VECTOR_EACH (cell, &contract->cells)
        VECTOR_EACH (own, &cell->budgets)
            if (!better && text_equals(budget->metric, own->metric))
                better = own->better;
    return better;
}

/* `cell` has the budgets, or is NULL for the contract's. */
static void note_dropped(const struct budgets *own, const struct contract_cell *cell,
                         const struct budgets *given, struct contract *contract)
{
    VECTOR_EACH (budget, own) {
        const struct budget *heir = budgets_find(given, budget->metric);
        if (heir && !budget_drops_terms(heir, budget) &&
            (text_equals(heir->metric, budget->metric) || !(heir->max_worse > budget->max_worse)))
            continue;
        OWNED char *terms = budget_describe(budget);
        *vector_push(&contract->notices) = format_text(
            "--budget drops the contract's budget %s {%s}%s%s; --add-budget would keep it",
            budget->metric, terms, cell ? " in the cell " : "", cell ? cell->id : "");
    }
}

static bool replace_budgets(const struct text_list *flags, struct contract *contract, bool *changed,
                            struct error *error)
{
    struct budgets budgets = {0};
    bool ok = true;
    VECTOR_EACH (flag, flags)
        ok = ok && budgets_add_flag(&budgets, *flag, error);
    /* A flag that doesn't say which way is better keeps what the contract said. */
    VECTOR_EACH (budget, &budgets)
        budget->better = find_direction(contract, budget);
    note_dropped(&contract->budgets, NULL, &budgets, contract);
    *changed = !same_budgets(&budgets, &contract->budgets);
    VECTOR_EACH (cell, &contract->cells) {
        *changed |= cell->has_budgeted || cell->budgets.count;
        note_dropped(&cell->budgets, cell, &budgets, contract);
        if (contract->bytes.data && contract_has_default_budgets(contract, cell) &&
            !budgets_find(&budgets, "wall_seconds"))
            *vector_push(&contract->notices) = format_text(
                "--budget drops the default budgets of the cell %s; --add-budget would keep them",
                cell->id);
        cell->has_budgeted = cell->default_budgets = false;
        text_list_free(&cell->budgeted);
        budgets_free(&cell->budgets);
    }
    budgets_free(&contract->budgets);
    contract->budgets = budgets;
    return ok;
}

bool verdict_options_apply(const struct verdict_options *options, struct contract *contract,
                           struct error *error)
{
    bool changed = false;
    if (options->budgets.count && !replace_budgets(&options->budgets, contract, &changed, error))
        return false;
    SCOPED(budgets) added = {0};
    VECTOR_EACH (flag, &options->added_budgets)
        if (!budgets_add_flag(&added, *flag, error))
            return false;
    VECTOR_EACH (budget, &added) {
        budget->better = find_direction(contract, budget);
        contract_add_budget(contract, budget);
        changed = true;
    }
    VECTOR_EACH (flag, &options->accept) {
        struct acceptance acceptance;
        if (!acceptance_parse(*flag, &acceptance, error)) {
            acceptance_free(&acceptance);
            return fail_within(error, "--accept %s", *flag);
        }
        changed |= contract_accept(contract, acceptance);
    }
    changed |= options->allow_missing && !contract->allow_missing;
    contract->allow_missing |= options->allow_missing;
    contract->amended |= changed && contract->bytes.data;
    return true;
}

void verdict_options_explain(const struct contract *contract, struct buffer *out)
{
    SCOPED(text_list) warnings = {0};
    contract_write_budgets(contract, out);
    contract_list_lost_budgets(contract, &warnings);
    contract_list_doubts(contract, &warnings);
    VECTOR_EACH (notice, &contract->notices)
        text_list_add(&warnings, *notice);
    VECTOR_EACH (warning, &warnings) {
        buffer_append_text(out, "Warning: ");
        buffer_append_printable(out, *warning);
        buffer_append_text(out, ".\n");
    }
    ci_log_defuse(out);
}

enum exit_code verdict_conclude(const struct verdict *verdict,
                                const struct verdict_options *options, struct error *error)
{
    struct buffer out = {0};
    if (options->json)
        verdict_to_json(verdict, &out);
    else
        verdict_write_text(verdict, options->all_metrics, &out);
    if (!options->json)
        ci_log_defuse(&out);
    if (!print_output(&out, error))
        return EXIT_ERROR;
    if (verdict->outcome != OUTCOME_INCONCLUSIVE)
        return verdict->outcome == OUTCOME_PASS ? EXIT_PASS : EXIT_FAIL;
    if (!options->inconclusive.given)
        return EXIT_INCONCLUSIVE;
    if (options->inconclusive.value == INCONCLUSIVE_AS_FAIL)
        return EXIT_FAIL;
    if (verdict->could_fail)
        return EXIT_PASS;
    print_warning("--inconclusive pass does not apply: this run could not have failed");
    return EXIT_INCONCLUSIVE;
}

/* A summary that can't be written must not turn a verdict into an error. */
static void append_job_summary(const struct verdict *verdict)
{
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    if (!path || !*path)
        return;
    SCOPED(buffer) page = {0};
    buffer_append_char(&page, '\n');
    verdict_write_markdown(verdict, &page);
    if (page.failed)
        out_of_memory();
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    bool written = file >= 0 && write_all(file, page.data, page.length);
    if ((file >= 0 && close(file) != 0) || !written)
        print_warning("can't add to the job summary, %s: %s", path, strerror(errno));
}

enum exit_code verdict_conclude_run(const struct verdict *verdict,
                                    const struct verdict_options *options, struct error *error)
{
    append_job_summary(verdict);
    return verdict_conclude(verdict, options, error);
}
