/* Decides what is judged in a cohort. */
#include "judge/agenda.h"

#include "contract/in_force.h"
#include "judge/cell_samples.h"
#include "util/pattern.h"

enum {
    IN_REFERENCE = 1 << SIDE_REFERENCE, /* in the first pair */
    IN_CANDIDATE = 1 << SIDE_CANDIDATE,
    IN_BOTH = IN_REFERENCE | IN_CANDIDATE,
    IN_MEMBER = 4,    /* in any trial of the member in hand */
    IN_BENCHMARK = 8, /* in any benchmark of the cohort in hand */
};

/* Identical runs differ by about 400 KiB. */
#define RSS_SLACK_BYTES (512.0 * 1024)

static const struct budget benchmark_default = {.metric = (char[]){"*"},
                                                .max_worse = DEFAULT_MAX_WORSE,
                                                .spread_multiplier = 3,
                                                .max_spread = 0.10};

struct draft {
    struct drafter *drafter;
    const struct cohort *cohort;
    struct verdict *verdict;
    struct agenda *agenda;
    struct metric_indices in_cohort; /* may repeat */
    bool by_default;                 /* benchmarks get the default budgets */
};

void drafter_free(struct drafter *drafter)
{
    free(drafter->seen);
    free(drafter->settled);
    free(drafter->measured_first);
    name_table_free(&drafter->warned);
}

/* Lists a member's metrics in the record's order, and marks where each was seen. */
static void list_metrics(const struct draft *draft, const struct member *member,
                         struct metric_indices *metrics)
{
    uint8_t *seen = draft->drafter->seen;
    bool pooled = draft->verdict->contract->rule->pooled;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < member->counts[side]; i++) {
            if (i > 0 && draft->verdict->in_progress)
                break;
            if (!member->trials[side][i])
                continue;
            VECTOR_EACH (value, &member->trials[side][i]->values) {
                if (!(seen[value->metric] & IN_MEMBER))
                    *vector_push(metrics) = value->metric;
                seen[value->metric] |= (uint8_t)(IN_MEMBER | (i == 0 || pooled ? 1 << side : 0));
            }
        }
    }
    metric_indices_sort(metrics);
}

static bool counts_allocations(const char *metric)
{
    return text_equals(metric, "allocs") || text_equals(metric, "alloc_bytes");
}

/* A benchmark's time where it has one, else the first thing that it reports. */
static const struct metric *main_metric(const struct record *record,
                                        const struct metric_indices *metrics)
{
    const struct metric *first = NULL;
    VECTOR_EACH (index, metrics) {
        const struct metric *metric = &record->metrics.items[*index];
        if (text_equals(metric->name, "wall_seconds"))
            return metric;
        bool of_process = metric_is_rss(metric->name) || text_starts_with(metric->name, "service");
        if (!first && metric->better && !of_process && !counts_allocations(metric->name))
            first = metric;
    }
    return first;
}

static void warn_once(const struct draft *draft, char *warning)
{
    size_t known = draft->drafter->warned.entries.count;
    if (name_table_intern(&draft->drafter->warned, warning) == known)
        text_list_add(&draft->verdict->warnings, warning);
    free(warning);
}

static bool fail_direction(const char *metric, struct error *error)
{
    if (name_is_checksum(metric))
        return fail(error,
                    "%s looks like a checksum, which is right or wrong and never better; in place "
                    "of a budget, give its value in a contract's cell, as in expect: {%s: 12345}",
                    metric, metric);
    return fail(error,
                "tare can't know which way is better for %s; add \",lower\" or \",higher\" to its "
                "--budget, or \"better:\" to it in the contract; a value that must not change "
                "belongs under \"expect\"",
                metric);
}

bool agenda_check_guess(const struct verdict *verdict, const struct result *result,
                        struct error *error)
{
    const struct budget *budget = result->budget;
    if (!budget || contract_direction(verdict->contract, budget) || result->over_limit ||
        result->status == STATUS_MATERIAL_REGRESSION ||
        !record_guess_is_doubtful(verdict->record, result->metric))
        return true;
    struct result turned = *result;
    turned.better = result->better == BETTER_LOWER ? BETTER_HIGHER : BETTER_LOWER;
    return (!budget->limit.given && !result_medians_exceed(&turned, budget->max_worse)) ||
           fail_direction(result->metric->name, error);
}

static bool attach_budget(const struct draft *draft, const struct budget *budget,
                          struct result *result, struct error *error)
{
    const struct metric *metric = result->metric;
    enum direction given = contract_direction(draft->verdict->contract, budget);
    enum direction better = given ? given : metric->better;
    if (better == BETTER_UNKNOWN && !budget_is_wildcard(budget))
        return fail_direction(metric->name, error);
    if (better == BETTER_UNKNOWN) {
        warn_once(draft, format_text("the budget %s leaves out %s, for which tare can't know "
                                     "which way is better",
                                     budget->metric, metric->name));
        return true;
    }
    if (better == BETTER_HIGHER && budget->max_worse >= 1 && !budget->limit.given)
        warn_once(draft, format_text("the budget on %s can't fail: it lets it fall to 0; half "
                                     "as much is 50%% worse",
                                     metric->name));
    char *doubt = budget_doubt(budget, metric->name, unit_from_name(metric->unit), metric->better);
    if (doubt)
        warn_once(draft, doubt);
    result->budget = budget;
    result->better = better;
    result->exact = budget->exact || metric->exact;
    result->slack = budget->slack.given                             ? budget->slack.value
                    : metric_is_rss(metric->name) && !result->exact ? RSS_SLACK_BYTES
                                                                    : 0;
    return metric->exact || budget_check(budget, metric->name, unit_from_name(metric->unit), error);
}

/* Whether cells are benchmarks, of which only some need report a budgeted metric. */
static bool is_suite(const struct draft *draft)
{
    return draft->cohort->cell->parse || draft->cohort->cell->listed_name ||
           draft->verdict->contract->rule->pooled;
}

static void handle_one_sided(const struct draft *draft, const struct member *member,
                             const struct metric *metric, const struct budget *budget,
                             enum side side, bool whole_cell)
{
    struct verdict *verdict = draft->verdict;
    bool lost = side == SIDE_REFERENCE;
    bool may_be_new = whole_cell || budget_is_wildcard(budget) || draft->cohort->cell->is_new;
    bool is_rejected = lost ? !verdict->contract->allow_missing : !may_be_new;
    if (!whole_cell)
        *vector_push(&verdict->one_sided) =
            (struct one_sided){member->name, metric->name, side, is_rejected};
    if (is_rejected)
        verdict_reject_missing(verdict, member->name, metric->name,
                               format_text("the %s lacks it%s%s", side_names[!side],
                                           metric->absent ? ": " : "",
                                           metric->absent ? metric->absent : ""));
}

/* The tests were fixed at the first pair, and this metric came later. Outside a suite, a budget
   that names it is rejected as unmeasured anyway. */
static void handle_late(const struct draft *draft, const struct member *member,
                        const struct metric *metric, const struct budget *budget)
{
    if (budget_is_wildcard(budget) || draft->verdict->contract->allow_missing)
        warn_once(draft, format_text("%s is not gated in %s, whose first pair lacks it",
                                     metric->name, member->name));
    else if (is_suite(draft))
        verdict_reject_missing(draft->verdict, member->name, metric->name,
                               copy_text("round 1 lacks it"));
}

/* The budget of that very name on a statistic of the metric, or NULL. */
static const struct budget *find_tail_budget(const struct draft *draft, const struct metric *metric,
                                             enum statistic statistic)
{
    OWNED char *name = format_text("%s%s", metric->name, statistic_suffixes[statistic]);
    const struct budget *budget =
        record_find_metric(draft->verdict->record, name)
            ? NULL
            : contract_find_budget(draft->verdict->contract, draft->cohort->cell, name);
    return budget && !budget_is_wildcard(budget) ? budget : NULL;
}

static bool has_tail_budget(const struct budgets *budgets)
{
    VECTOR_EACH (budget, budgets)
        if (metric_statistic(budget->metric))
            return true;
    return false;
}

/* Adds an item for each budget on a statistic of the metric, whose own item is the last. */
static bool draft_tails(const struct draft *draft, unsigned where, bool whole_cell,
                        struct error *error)
{
    if (!has_tail_budget(&draft->verdict->contract->budgets) &&
        !has_tail_budget(&draft->cohort->cell->budgets))
        return true;
    size_t own = draft->agenda->count - 1;
    const struct member *member = draft->agenda->items[own].member;
    const struct metric *metric = draft->agenda->items[own].result.metric;
    for (enum statistic statistic = STATISTIC_P90; statistic < STATISTIC_COUNT; statistic++) {
        const struct budget *budget = find_tail_budget(draft, metric, statistic);
        if (!budget)
            continue;
        draft->agenda->items[own].has_tail_budget = true;
        if (where == IN_BOTH) {
            struct agenda_item *item = vector_push(draft->agenda);
            *item =
                (struct agenda_item){member, .result = {.metric = metric, .statistic = statistic}};
            if (!attach_budget(draft, budget, &item->result, error))
                return false;
        } else if (where) {
            handle_one_sided(draft, member, metric, budget,
                             where == IN_REFERENCE ? SIDE_REFERENCE : SIDE_CANDIDATE, whole_cell);
        } else {
            handle_late(draft, member, metric, budget);
        }
    }
    return true;
}

/* A server that fails fast looks faster, so the errors that a tool reports are gated even where
   nobody gave them a budget. A lone run on a side leaves no test to make but the plain one. */
static const struct budget *budget_for_errors(const struct member *member,
                                              const struct record *record,
                                              const struct metric *metric, const struct rule *rule)
{
    static char any[] = "*";
    static const struct budget tested = {.metric = any,
                                         .max_worse = 0.05,
                                         .better = BETTER_LOWER,
                                         .spread_multiplier = 3,
                                         .max_spread = 0.10};
    static const struct budget plain = {.metric = any,
                                        .max_worse = 0.05,
                                        .better = BETTER_LOWER,
                                        .exact = true,
                                        .spread_multiplier = 3,
                                        .max_spread = 0.10};
    if (metric->source != SOURCE_BENCHMARK ||
        !pattern_find(
            PATTERN("(?i)\\A(?:(?:(?:num|n|total)_)?(?:errors|failed|failures)|failed_checks|"
                    "(?:error|failure|fail)_count)\\z"),
            SPAN_OF(metric->name), NULL))
        return NULL;
    bool is_lone = rule->pooled &&
                   (member->counts[SIDE_REFERENCE] == 1 || member->counts[SIDE_CANDIDATE] == 1);
    for (size_t i = 0; i < member->counts[SIDE_CANDIDATE]; i++) {
        const struct trial *trial = member->trials[SIDE_CANDIDATE][i];
        if (trial && trial_get(trial, metric_index(record, metric)) > 0)
            return is_lone ? &plain : &tested;
    }
    return NULL;
}

static bool draft_member(struct draft *draft, const struct member *member, struct error *error)
{
    const struct record *record = draft->verdict->record;
    const struct cohort *cohort = draft->cohort;
    uint8_t *seen = draft->drafter->seen;
    OWNED struct metric_indices metrics = {0};
    list_metrics(draft, member, &metrics);
    unsigned sides = 0;
    VECTOR_EACH (index, &metrics)
        sides |= seen[*index] & IN_BOTH;
    /* The time of a whole suite is not what a budget on its benchmarks' time means. */
    bool is_suite_run = member == cohort->members.items && !cohort->cell->listed_name;
    bool whole_cell = (is_suite(draft) && sides == IN_REFERENCE) ||
                      ((is_suite(draft) || cohort->cell->is_new) && sides == IN_CANDIDATE);
    if (whole_cell)
        *vector_push(&draft->verdict->one_sided) = (struct one_sided){
            member->name, NULL, sides == IN_REFERENCE ? SIDE_REFERENCE : SIDE_CANDIDATE, false};
    bool by_default = draft->by_default && !is_suite_run;
    const struct metric *main = main_metric(record, &metrics);
    bool ok = true;
    VECTOR_EACH (index, &metrics) {
        const struct metric *metric = &record->metrics.items[*index];
        const struct budget *budget =
            contract_find_budget(draft->verdict->contract, cohort->cell, metric->name);
        bool is_looser = !budget || (budget->max_worse > DEFAULT_MAX_WORSE && !budget->limit.given);
        if (is_looser && by_default && (metric == main || counts_allocations(metric->name)))
            budget = &benchmark_default;
        if (!budget)
            budget = budget_for_errors(member, record, metric, draft->verdict->contract->rule);
        bool is_benchmarks = is_suite_run && (seen[*index] & IN_BENCHMARK);
        if (is_benchmarks)
            budget = NULL;
        unsigned where = seen[*index] & IN_BOTH;
        seen[*index] &= IN_BENCHMARK;
        const char *const *shown = draft->verdict->contract->dialect.shown_metrics;
        if (!budget && shown && text_find(shown, metric->name) == NAME_NOT_FOUND)
            continue;
        struct agenda_item *item = vector_push(draft->agenda);
        *item =
            (struct agenda_item){member, .result = {.metric = metric, .better = metric->better}};
        if (budget && where == IN_BOTH)
            ok = ok && attach_budget(draft, budget, &item->result, error);
        else if (budget && where)
            handle_one_sided(draft, member, metric, budget,
                             where == IN_REFERENCE ? SIDE_REFERENCE : SIDE_CANDIDATE, whole_cell);
        else if (budget)
            handle_late(draft, member, metric, budget);
        ok = ok && (is_benchmarks || draft_tails(draft, where, whole_cell, error));
        if (where)
            *vector_push(&draft->in_cohort) = *index;
    }
    return ok;
}

static void mark_benchmark_metrics(const struct draft *draft, bool mark)
{
    const struct cohort *cohort = draft->cohort;
    const struct record *record = draft->verdict->record;
    for (size_t i = 1; i < cohort->members.count; i++)
        VECTOR_EACH (index, &cohort->members.items[i].cell->trials)
            VECTOR_EACH (value, &record->trials.items[*index].values)
                draft->drafter->seen[value->metric] = mark ? IN_BENCHMARK : 0;
}

static const char *why_unmeasured(const struct verdict *verdict, const char *name)
{
    name = record_metric_behind(verdict->record, name);
    VECTOR_EACH (metric, &verdict->record->metrics)
        if (metric->absent && wildcard_matches(name, metric->name))
            return metric->absent;
    if (strchr(name, '*'))
        return verdict->contract->rule->pooled ? "the budget matches no metric"
                                               : "the budget matches no metric of the first pair";
    if (record_find_metric(verdict->record, name))
        return "neither side reported it in the first pair";
    return metric_meaning_of(name).source == SOURCE_HEAP && !verdict->contract->heap
               ? "neither side reported it; tare counts it with --heap"
               : "neither side reported it";
}

static void reject_unmeasured(const struct draft *draft, const char *name)
{
    verdict_reject_missing(draft->verdict, draft->cohort->cell->id, name,
                           copy_text(why_unmeasured(draft->verdict, name)));
}

static void require_in_cohort(const struct draft *draft, const char *name)
{
    const char *pattern = record_metric_behind(draft->verdict->record, name);
    VECTOR_EACH (index, &draft->in_cohort)
        if (wildcard_matches(pattern, draft->verdict->record->metrics.items[*index].name))
            return;
    reject_unmeasured(draft, name);
}

/* A budget that need not match in every cell must still match in one. */
static bool require_in_record(const struct draft *draft, const struct budget *budget,
                              struct error *error)
{
    struct verdict *verdict = draft->verdict;
    struct drafter *drafter = draft->drafter;
    if (!drafter->measured_first) {
        drafter->measured_first = allocate(verdict->record->metrics.count, sizeof(bool));
        VECTOR_EACH (trial, &verdict->record->trials)
            if (trial->round == 1 || verdict->contract->rule->pooled)
                VECTOR_EACH (value, &trial->values)
                    drafter->measured_first[value->metric] = true;
    }
    const char *pattern = record_metric_behind(verdict->record, budget->metric);
    const char *undirected = NULL;
    for (size_t index = 0; index < verdict->record->metrics.count; index++) {
        const struct metric *metric = &verdict->record->metrics.items[index];
        if (!drafter->measured_first[index] || !wildcard_matches(pattern, metric->name))
            continue;
        if (budget->better || metric->better)
            return true;
        undirected = metric->name;
    }
    if (undirected)
        return fail_direction(undirected, error);
    reject_unmeasured(draft, budget->metric);
    verdict->rejections.items[verdict->rejections.count - 1].of_whole_run = true;
    return true;
}

/* A cell's own wildcard that matches only metrics of no known direction would gate nothing. */
static bool check_directed(const struct draft *draft, const struct budget *budget,
                           struct error *error)
{
    if (budget->better || !budget_is_wildcard(budget))
        return true;
    const char *undirected = NULL;
    VECTOR_EACH (item, draft->agenda) {
        if (!wildcard_matches(budget->metric, item->result.metric->name))
            continue;
        if (item->result.better)
            return true;
        undirected = item->result.metric->name;
    }
    return !undirected || fail_direction(undirected, error);
}

static bool check_budgets_match(const struct draft *draft, struct error *error)
{
    const struct contract *contract = draft->verdict->contract;
    const struct contract_cell *cell = draft->cohort->cell;
    VECTOR_EACH (budget, &cell->budgets) {
        require_in_cohort(draft, budget->metric);
        if (!check_directed(draft, budget, error))
            return false;
    }
    VECTOR_EACH (name, &cell->budgeted)
        require_in_cohort(draft, *name);
    VECTOR_EACH (budget, &contract->budgets) {
        bool *settled = &draft->drafter->settled[budget - contract->budgets.items];
        if (cell->has_budgeted || *settled)
            continue;
        if (!budget_is_wildcard(budget) && !is_suite(draft)) {
            if (contract_find_budget(contract, cell, budget->metric) == budget)
                require_in_cohort(draft, budget->metric);
        } else if (!draft->verdict->in_progress) {
            *settled = true;
            if (!require_in_record(draft, budget, error))
                return false;
        }
    }
    return true;
}

/* A load test of fixed length takes the same time however badly it does. */
static void warn_of_unbudgeted_workload(const struct draft *draft)
{
    const char *example = NULL;
    VECTOR_EACH (item, draft->agenda) {
        const struct result *result = &item->result;
        if (result->metric->source != SOURCE_WORKLOAD)
            continue;
        if (result->budget)
            return;
        bool is_expected = name_is_checksum(result->metric->name);
        VECTOR_EACH (expectation, &draft->cohort->cell->expect)
            is_expected |= text_equals(expectation->metric, result->metric->name);
        if (!is_expected && (!example || result->better == BETTER_HIGHER))
            example = result->metric->name;
    }
    if (example && draft->verdict->gate_performance)
        warn_once(draft, format_text("the workload's own metrics have no budget, so they can't "
                                     "fail the verdict; add one, as in --add-budget '%s=5%%'",
                                     example));
}

bool agenda_draft(struct drafter *drafter, const struct cohort *cohort, struct verdict *verdict,
                  struct agenda *agenda, struct error *error)
{
    const struct contract *contract = verdict->contract;
    if (!cohort->members.items[0].sound || (!contract->rule->pooled && !cohort->pairs))
        return true;
    if (!drafter->seen) {
        drafter->seen = allocate(verdict->record->metrics.count, 1);
        drafter->settled = allocate(contract->budgets.count, sizeof(bool));
    }
    struct draft draft = {drafter, cohort, verdict, agenda,
                          .by_default = contract_has_default_budgets(contract, cohort->cell)};
    mark_benchmark_metrics(&draft, true);
    bool ok = true;
    VECTOR_EACH (member, &cohort->members)
        ok = ok && (!member->sound || draft_member(&draft, member, error));
    mark_benchmark_metrics(&draft, false);
    ok = ok && check_budgets_match(&draft, error);
    warn_of_unbudgeted_workload(&draft);
    vector_free(&draft.in_cohort);
    return ok;
}
