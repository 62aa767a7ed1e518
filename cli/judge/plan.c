/* Decides what is judged in a family. */
#include "judge/plan.h"

#include <math.h>

enum {
    IN_REFERENCE = 1 << SIDE_REFERENCE, /* in the first pair */
    IN_CANDIDATE = 1 << SIDE_CANDIDATE,
    IN_BOTH = IN_REFERENCE | IN_CANDIDATE,
    IN_MEMBER = 4,    /* in any trial of the member in hand */
    IN_BENCHMARK = 8, /* in any benchmark of the family in hand */
};

/* Identical runs differ by about 400 KiB. */
#define RSS_SLACK_BYTES (512.0 * 1024)

static const struct budget benchmark_default = {
    .metric = (char[]){"*"}, .max_worse = 0.05, .spread_multiplier = 3, .max_spread = 0.10};

struct metric_indices VECTOR_OF(uint32_t);

struct planning {
    struct planner *planner;
    const struct family *family;
    struct verdict *verdict;
    struct plan *plan;
    struct metric_indices in_family; /* may repeat */
    bool by_default;                 /* benchmarks get the default budgets */
};

void planner_free(struct planner *planner)
{
    free(planner->seen);
    free(planner->settled);
    free(planner->measured_first);
    name_table_free(&planner->warned);
}

static int ascending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Lists a member's metrics in the record's order, and marks where each was seen. */
static void list_metrics(const struct planning *planning, const struct member *member,
                         struct metric_indices *metrics)
{
    uint8_t *seen = planning->planner->seen;
    bool unpaired = planning->verdict->contract->rule->pooled;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < member->counts[side]; i++) {
            if (i > 0 && planning->verdict->in_progress)
                break;
            if (!member->trials[side][i])
                continue;
            VECTOR_EACH (value, &member->trials[side][i]->values) {
                if (!(seen[value->metric] & IN_MEMBER))
                    *vector_push(metrics) = value->metric;
                seen[value->metric] |= (uint8_t)(IN_MEMBER | (i == 0 || unpaired ? 1 << side : 0));
            }
        }
    }
    vector_sort(metrics, ascending);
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

static void warn_once(const struct planning *planning, char *warning)
{
    size_t known = planning->planner->warned.entries.count;
    if (name_table_intern(&planning->planner->warned, warning) == known)
        text_list_add(&planning->verdict->warnings, warning);
    free(warning);
}

static bool fail_direction(const char *metric, struct error *error)
{
    return fail(error,
                "tare can't know which way is better for %s; add \",lower\" or \",higher\" to its "
                "--budget, or \"better:\" to it in the contract",
                metric);
}

static bool attach_budget(const struct planning *planning, const struct budget *budget,
                          struct result *result, struct error *error)
{
    const struct metric *metric = result->metric;
    enum direction better = budget->better ? budget->better : metric->better;
    if (better == BETTER_UNKNOWN && !budget_is_wildcard(budget))
        return fail_direction(metric->name, error);
    if (better == BETTER_UNKNOWN) {
        warn_once(planning, format_text("the budget %s leaves out %s, for which tare can't know "
                                        "which way is better",
                                        budget->metric, metric->name));
        return true;
    }
    if (better == BETTER_HIGHER && budget->max_worse >= 1 && !budget->limit.given)
        warn_once(planning, format_text("the budget on %s can't fail: it lets it fall to 0; half "
                                        "as much is 50%% worse",
                                        metric->name));
    result->budget = budget;
    result->better = better;
    result->exact = budget->exact || metric->exact;
    result->slack = budget->slack.given                             ? budget->slack.value
                    : metric_is_rss(metric->name) && !result->exact ? RSS_SLACK_BYTES
                                                                    : 0;
    return metric->exact || budget_check(budget, metric->name, unit_from_name(metric->unit), error);
}

/* Whether cells are benchmarks, of which only some need report a budgeted metric. */
static bool is_suite(const struct planning *planning)
{
    return planning->family->cell->parse || planning->family->cell->listed_name ||
           planning->verdict->contract->rule->pooled;
}

static void handle_one_sided(const struct planning *planning, const struct member *member,
                             const struct metric *metric, const struct budget *budget,
                             enum side side, bool whole_cell)
{
    struct verdict *verdict = planning->verdict;
    if (!whole_cell)
        *vector_push(&verdict->one_sided) = (struct one_sided){member->name, metric->name, side};
    bool lost = side == SIDE_REFERENCE;
    bool may_be_new = whole_cell || budget_is_wildcard(budget);
    if (lost ? !verdict->contract->allow_missing : !may_be_new)
        verdict_reject_missing(verdict, member->name, metric->name,
                               format_text("the %s lacks it%s%s", side_names[!side],
                                           metric->absent ? ": " : "",
                                           metric->absent ? metric->absent : ""));
}

/* The tests were fixed at the first pair, and this metric came later. Outside a suite, a budget
   that names it is rejected as unmeasured anyway. */
static void handle_late(const struct planning *planning, const struct member *member,
                        const struct metric *metric, const struct budget *budget)
{
    if (budget_is_wildcard(budget) || planning->verdict->contract->allow_missing)
        warn_once(planning, format_text("%s is not gated in %s, whose first pair lacks it",
                                        metric->name, member->name));
    else if (is_suite(planning))
        verdict_reject_missing(planning->verdict, member->name, metric->name,
                               copy_text("round 1 lacks it"));
}

static bool plan_member(struct planning *planning, const struct member *member, struct error *error)
{
    const struct record *record = planning->verdict->record;
    const struct family *family = planning->family;
    uint8_t *seen = planning->planner->seen;
    struct metric_indices metrics = {0};
    list_metrics(planning, member, &metrics);
    unsigned sides = 0;
    VECTOR_EACH (index, &metrics)
        sides |= seen[*index] & IN_BOTH;
    /* The time of a whole suite is not what a budget on its benchmarks' time means. */
    bool is_suite_run = member == family->members.items && !family->cell->listed_name;
    bool whole_cell = is_suite(planning) && (sides == IN_REFERENCE || sides == IN_CANDIDATE);
    if (whole_cell)
        *vector_push(&planning->verdict->one_sided) = (struct one_sided){
            member->name, NULL, sides == IN_REFERENCE ? SIDE_REFERENCE : SIDE_CANDIDATE};
    bool by_default = planning->by_default && !is_suite_run;
    const struct metric *main = main_metric(record, &metrics);
    bool ok = true;
    VECTOR_EACH (index, &metrics) {
        const struct metric *metric = &record->metrics.items[*index];
        const struct budget *budget =
            by_default && (metric == main || counts_allocations(metric->name))
                ? &benchmark_default
                : contract_find_budget(planning->verdict->contract, family->cell, metric->name);
        if (is_suite_run && (seen[*index] & IN_BENCHMARK))
            budget = NULL;
        unsigned where = seen[*index] & IN_BOTH;
        seen[*index] &= IN_BENCHMARK;
        const char *const *shown = planning->verdict->contract->dialect.shown_metrics;
        if (!budget && shown && text_find(shown, metric->name) == NAME_NOT_FOUND)
            continue;
        struct planned *planned = vector_push(planning->plan);
        *planned = (struct planned){member, {.metric = metric, .better = metric->better}};
        if (budget && where == IN_BOTH)
            ok = ok && attach_budget(planning, budget, &planned->result, error);
        else if (budget && where)
            handle_one_sided(planning, member, metric, budget,
                             where == IN_REFERENCE ? SIDE_REFERENCE : SIDE_CANDIDATE, whole_cell);
        else if (budget)
            handle_late(planning, member, metric, budget);
        if (where)
            *vector_push(&planning->in_family) = *index;
    }
    vector_free(&metrics);
    return ok;
}

static void mark_benchmark_metrics(const struct planning *planning, bool mark)
{
    const struct family *family = planning->family;
    const struct record *record = planning->verdict->record;
    for (size_t i = 1; i < family->members.count; i++)
        VECTOR_EACH (index, &family->members.items[i].cell->trials)
            VECTOR_EACH (value, &record->trials.items[*index].values)
                planning->planner->seen[value->metric] = mark ? IN_BENCHMARK : 0;
}

/* The reason that the record gives for a metric that fits the pattern, or NULL. */
static const char *reason_for_absence(const struct record *record, const char *pattern)
{
    VECTOR_EACH (metric, &record->metrics)
        if (metric->absent && wildcard_matches(pattern, metric->name))
            return metric->absent;
    return NULL;
}

static const char *why_unmeasured(const struct verdict *verdict, const char *name)
{
    const char *reason = reason_for_absence(verdict->record, name);
    if (reason)
        return reason;
    if (strchr(name, '*'))
        return verdict->contract->rule->pooled ? "the budget matches no metric"
                                               : "the budget matches no metric of the first pair";
    if (record_find_metric(verdict->record, name))
        return "neither side reported it in the first pair";
    return metric_meaning_of(name).source == SOURCE_HEAP && !verdict->contract->heap
               ? "neither side reported it; tare counts it with --heap"
               : "neither side reported it";
}

static void reject_unmeasured(const struct planning *planning, const char *name)
{
    verdict_reject_missing(planning->verdict, planning->family->cell->id, name,
                           copy_text(why_unmeasured(planning->verdict, name)));
}

static void require_in_family(const struct planning *planning, const char *pattern)
{
    VECTOR_EACH (index, &planning->in_family)
        if (wildcard_matches(pattern, planning->verdict->record->metrics.items[*index].name))
            return;
    reject_unmeasured(planning, pattern);
}

static bool *find_measured_first(const struct verdict *verdict)
{
    bool *measured = allocate(verdict->record->metrics.count, sizeof *measured);
    VECTOR_EACH (trial, &verdict->record->trials)
        if (trial->round == 1 || verdict->contract->rule->pooled)
            VECTOR_EACH (value, &trial->values)
                measured[value->metric] = true;
    return measured;
}

/* A budget that need not match in every cell must still match in one. */
static bool require_in_record(const struct planning *planning, const struct budget *budget,
                              struct error *error)
{
    struct verdict *verdict = planning->verdict;
    if (!planning->planner->measured_first)
        planning->planner->measured_first = find_measured_first(verdict);
    const char *undirected = NULL;
    for (size_t index = 0; index < verdict->record->metrics.count; index++) {
        const struct metric *metric = &verdict->record->metrics.items[index];
        if (!planning->planner->measured_first[index] ||
            !wildcard_matches(budget->metric, metric->name))
            continue;
        if (budget->better || metric->better)
            return true;
        undirected = metric->name;
    }
    if (undirected)
        return fail_direction(undirected, error);
    reject_unmeasured(planning, budget->metric);
    verdict->rejections.items[verdict->rejections.count - 1].of_whole_run = true;
    return true;
}

/* A cell's own wildcard that matches only metrics of no known direction would gate nothing. */
static bool check_directed(const struct planning *planning, const struct budget *budget,
                           struct error *error)
{
    if (budget->better || !budget_is_wildcard(budget))
        return true;
    const char *undirected = NULL;
    VECTOR_EACH (planned, planning->plan) {
        if (!wildcard_matches(budget->metric, planned->result.metric->name))
            continue;
        if (planned->result.better)
            return true;
        undirected = planned->result.metric->name;
    }
    return !undirected || fail_direction(undirected, error);
}

static bool check_budgets_match(const struct planning *planning, struct error *error)
{
    const struct contract *contract = planning->verdict->contract;
    const struct contract_cell *cell = planning->family->cell;
    VECTOR_EACH (budget, &cell->budgets) {
        require_in_family(planning, budget->metric);
        if (!check_directed(planning, budget, error))
            return false;
    }
    VECTOR_EACH (name, &cell->budgeted)
        require_in_family(planning, *name);
    VECTOR_EACH (budget, &contract->budgets) {
        bool *settled = &planning->planner->settled[budget - contract->budgets.items];
        if (cell->has_budgeted || *settled)
            continue;
        if (!budget_is_wildcard(budget) && !is_suite(planning)) {
            if (contract_find_budget(contract, cell, budget->metric) == budget)
                require_in_family(planning, budget->metric);
        } else if (!planning->verdict->in_progress) {
            *settled = true;
            if (!require_in_record(planning, budget, error))
                return false;
        }
    }
    return true;
}

/* A load test of fixed length takes the same time however badly it does. */
static void warn_of_unbudgeted_workload(const struct planning *planning)
{
    const char *example = NULL;
    VECTOR_EACH (planned, planning->plan) {
        const struct result *result = &planned->result;
        if (result->metric->source != SOURCE_WORKLOAD)
            continue;
        if (result->budget)
            return;
        bool is_expected = false;
        VECTOR_EACH (expectation, &planning->family->cell->expect)
            is_expected |= text_equals(expectation->metric, result->metric->name);
        if (!is_expected && (!example || result->better == BETTER_HIGHER))
            example = result->metric->name;
    }
    if (example && planning->verdict->gate_performance)
        warn_once(planning, format_text("the workload's own metrics have no budget, so they can't "
                                        "fail the verdict; add one, as in --budget '%s=5%%'",
                                        example));
}

bool plan_family(struct planner *planner, const struct family *family, struct verdict *verdict,
                 struct plan *plan, struct error *error)
{
    const struct contract *contract = verdict->contract;
    if (!family->members.items[0].sound || (!contract->rule->pooled && !family->pairs))
        return true;
    if (!planner->seen) {
        planner->seen = allocate(verdict->record->metrics.count, 1);
        planner->settled = allocate(contract->budgets.count, sizeof(bool));
    }
    struct planning planning = {
        planner, family,
        verdict, plan,
        {0},     family->cell->parse && !family->cell->budgets.count && !contract->budgets.count};
    mark_benchmark_metrics(&planning, true);
    bool ok = true;
    VECTOR_EACH (member, &family->members)
        ok = ok && (!member->sound || plan_member(&planning, member, error));
    mark_benchmark_metrics(&planning, false);
    ok = ok && check_budgets_match(&planning, error);
    warn_of_unbudgeted_workload(&planning);
    vector_free(&planning.in_family);
    return ok;
}
