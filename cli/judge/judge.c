/* Judges each cell of a record: finds which metrics have budgets, applies the rule to
   them, and turns the results into rejections and one outcome. */
#include "judge/judge.h"

#include <math.h>

#include "contract/in_force.h"
#include "contract/listing.h"
#include "judge/agenda.h"
#include "judge/cohort.h"
#include "judge/control.h"
#include "judge/unseen.h"

struct judging {
    struct verdict *verdict;
    bool only_counts; /* the tests, and applies none */
    size_t tests_seen;
    size_t pooled_tests; /* m under a rule that pools: the tests of all cells */
    double tests;        /* m of the last cohort */
    size_t pairs;        /* of the last cohort */
    size_t too_few;      /* tests whose samples could not have failed them */
};

static double value_at(const struct member *member, size_t side, size_t index, uint32_t metric)
{
    const struct trial *trial = member_trial(member, side, index);
    return trial ? trial_get(trial, metric) : NAN;
}

/* Gives the index of the first pair that lacks the metric, or SIZE_MAX. */
static size_t gather_pairs(const struct member *member, size_t pairs, uint32_t metric,
                           struct test *test)
{
    size_t first_gap = SIZE_MAX;
    size_t count = 0;
    /* A benchmark may end long before its suite, and one pair past its end shows the gap. */
    for (size_t i = 0; i < pairs && i <= member->counts[SIDE_REFERENCE]; i++) {
        for (size_t side = 0; side < SIDE_COUNT; side++)
            test->values[side][count] = value_at(member, side, i, metric);
        if (!isnan(test->values[SIDE_REFERENCE][count] + test->values[SIDE_CANDIDATE][count]))
            count++;
        else if (first_gap == SIZE_MAX)
            first_gap = i;
    }
    test->counts[SIDE_REFERENCE] = test->counts[SIDE_CANDIDATE] = count;
    return first_gap;
}

/* Gives whether any of them is a summary. */
static bool gather_samples(const struct member *member, uint32_t metric, struct test *test)
{
    bool any_summary = false;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < member->counts[side]; i++) {
            double value = value_at(member, side, i, metric);
            if (isnan(value))
                continue;
            test->values[side][test->counts[side]++] = value;
            any_summary |= member->trials[side][i]->summary != NULL;
        }
    }
    return any_summary;
}

/* The runs that have no time may be the slowest, so what is left of a side is judged only if it is
   nearly all. In a table with a row for each value, other metrics' rows are no gaps. */
static bool check_gaps(struct verdict *verdict, const struct member *member,
                       const struct result *result, const struct test *test)
{
    for (size_t side = 0; result->metric->absent && side < SIDE_COUNT; side++) {
        size_t most_values = 0;
        size_t empty = 0;
        for (size_t i = 0; i < member->counts[side]; i++) {
            size_t values = member->trials[side][i]->values.count;
            most_values = values > most_values ? values : most_values;
            empty += !values;
        }
        size_t gaps = most_values > 1 ? member->counts[side] - test->counts[side] : empty;
        if (!gaps)
            continue;
        char *words =
            format_text("%zu of the %s's %zu samples have no value: %s", gaps, side_names[side],
                        gaps + test->counts[side], result->metric->absent);
        if (9 * gaps > test->counts[side] && !verdict->contract->allow_missing) {
            verdict_reject_missing(verdict, member->name, result_name(result), words);
            return false;
        }
        *vector_push(&verdict->warnings) =
            format_text("%s in %s: %s", result_name(result), member->name, words);
        free(words);
    }
    return true;
}

/* Applies the rule, and notes the acceptance that lets the result through. An acceptance with a
   bound is a wider budget: what breaks that too, or leaves it undecided, is not accepted. */
static bool apply_rule(const struct contract *contract, const struct cohort *cohort,
                       const char *cell, const struct test *test, struct result *result)
{
    size_t parent = strlen(cohort->cell->id);
    const struct budget *budget = result->budget;
    const struct acceptance *acceptance = result->acceptance =
        budget ? acceptances_find(&contract->accept, cell, cell[parent] ? cell + parent + 1 : cell,
                                  result_name(result))
               : NULL;
    struct result wider = *result;
    bool wider_could_fail = true;
    if (acceptance && !isnan(acceptance->max_worse) && !isnan(budget->max_worse)) {
        struct budget bound = *budget;
        bound.max_worse = fmax(bound.max_worse, acceptance->max_worse);
        wider.budget = &bound;
        struct test copy = *test; /* since a rule sorts the values */
        for (size_t side = 0; side < SIDE_COUNT; side++)
            copy.values[side] = memcpy(allocate(test->counts[side], sizeof(double)),
                                       test->values[side], test->counts[side] * sizeof(double));
        wider_could_fail = rule_apply(contract->rule, &copy, &wider);
        wider.budget = budget;
        free(copy.values[SIDE_REFERENCE]);
        free(copy.values[SIDE_CANDIDATE]);
    }
    bool could_fail = rule_apply(contract->rule, test, result);
    if (!acceptance ||
        (result->status != STATUS_MATERIAL_REGRESSION && result->status != STATUS_INCONCLUSIVE))
        return could_fail;
    result->accepted = wider.status < STATUS_INCONCLUSIVE;
    if (result->accepted)
        return could_fail;
    *result = wider;
    return wider_could_fail;
}

static void reject_result(struct verdict *verdict, enum rejection_kind kind, const char *cell,
                          const struct result *result)
{
    *vector_push(&verdict->rejections) = (struct rejection){
        .kind = kind, .cell = cell, .metric = result_name(result), .result = *result};
}

static void account(struct verdict *verdict, const char *cell, const struct result *result,
                    bool could_fail)
{
    bool accepted = result->accepted;
    bool gated = verdict->gate_performance;
    verdict->tested++;
    if (result->status == STATUS_INCONCLUSIVE && !accepted) {
        verdict->undecided++;
        verdict->could_fail &= could_fail;
    }
    if (result->status == STATUS_MATERIAL_REGRESSION && gated && !accepted)
        reject_result(verdict, REJECT_MATERIAL_REGRESSION, cell, result);
    if (result->status == STATUS_EXCESS_VARIANCE &&
        (gated || verdict->contract->dialect.refuses_noise))
        reject_result(verdict, REJECT_EXCESS_VARIANCE, cell, result);
    if (result->over_limit && gated)
        reject_result(verdict, REJECT_OVER_LIMIT, cell, result);
}

static void warn_if_it_varies(struct verdict *verdict, const char *cell, const struct test *sorted,
                              const struct result *result)
{
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        double least = sorted->values[side][0];
        double most = sorted->values[side][sorted->counts[side] - 1];
        if (least != most) {
            *vector_push(&verdict->warnings) = format_text(
                "%s is budgeted as exact, but in cell %s the %s's values vary from %.12g to %.12g",
                result_name(result), cell, side_names[side], least, most);
            return;
        }
    }
}

/* The default is no wish of the user's, so steady counts need not wait for it. */
static bool has_default_least_rounds(const struct verdict *verdict)
{
    const struct round_limits *rounds = &verdict->contract->rounds;
    return rounds->least == DEFAULT_LEAST_ROUNDS &&
           (rounds->most > rounds->least ||
            text_pairs_get(&verdict->record->settings, CONTINUED_SETTING));
}

static bool judge_metric(struct judging *judging, const struct cohort *cohort,
                         const struct agenda_item *item, struct test test, struct error *error)
{
    struct verdict *verdict = judging->verdict;
    const struct contract *contract = verdict->contract;
    const struct member *member = item->member;
    struct result result = item->result;
    uint32_t metric = metric_index(verdict->record, result.metric);
    bool is_count = metric_is_instructions(result.metric->name);
    if (is_count && !cell_check_counts(verdict->record, member->cell, NULL, error)) {
        if (!result.budget || budget_is_wildcard(result.budget))
            text_list_add(&verdict->warnings, error->message);
        return !result.budget || budget_is_wildcard(result.budget);
    }
    bool is_from_1_0 = !text_pairs_get(&verdict->record->settings, RULE_VERSION_SETTING);
    test.guards = !is_from_1_0 && !item->has_tail_budget;
    if (is_count && !is_from_1_0)
        test.steady_from = has_default_least_rounds(verdict) ? 1 : contract->rounds.least;
    size_t first_gap = SIZE_MAX;
    if (contract->rule->pooled)
        result.summary_only = gather_samples(member, metric, &test);
    else
        first_gap = gather_pairs(member, cohort->pairs, metric, &test);
    if (!test.counts[SIDE_REFERENCE] || !test.counts[SIDE_CANDIDATE])
        return true;
    if (contract->rule->pooled && result.budget && !check_gaps(verdict, member, &result, &test))
        return true;
    /* Counting under valgrind stops once it has decided, though the timed pairs go on. */
    if (is_count && !is_from_1_0 && first_gap == test.counts[SIDE_REFERENCE] &&
        text_pairs_get(&member_trial(member, SIDE_REFERENCE, 0)->notes, COUNTED_BY))
        first_gap = SIZE_MAX;
    bool could_fail = apply_rule(contract, cohort, member->name, &test, &result);
    if (!agenda_check_guess(verdict, &result, error))
        return false;
    result.far.notable &= !item->has_tail_budget;
    bool decided_before_gap = contract->rule->stops_early && result_is_tested(&result) &&
                              result.status != STATUS_INCONCLUSIVE &&
                              result.samples[SIDE_REFERENCE] <= first_gap;
    if (result.budget && first_gap != SIZE_MAX && !decided_before_gap && !contract->allow_missing) {
        verdict_reject_missing(verdict, member->name, result_name(&result),
                               format_text("round %zu lacks it", first_gap + 1));
        return true;
    }
    if (contract->lockstep && result_is_tested(&result) && !is_count)
        control_check(verdict, member, test.tests / test.alpha, &result);
    if (result.budget)
        account(verdict, member->name, &result, could_fail);
    if (result.budget && result.exact)
        warn_if_it_varies(verdict, member->name, &test, &result);
    judging->too_few += !could_fail && !result.summary_only;
    if (!verdict->cells.count ||
        verdict->cells.items[verdict->cells.count - 1].name != member->name)
        vector_push(&verdict->cells)->name = member->name;
    *vector_push(&verdict->cells.items[verdict->cells.count - 1].results) = result;
    return true;
}

static bool judge_agenda(struct judging *judging, const struct cohort *cohort,
                         const struct agenda *agenda, struct error *error)
{
    struct verdict *verdict = judging->verdict;
    const struct contract *contract = verdict->contract;
    size_t tests = 0;
    VECTOR_EACH (item, agenda)
        tests += result_is_tested(&item->result);
    judging->tests_seen += tests;
    judging->tests =
        (double)(contract->rule->pooled ? judging->pooled_tests : contract->cells.count * tests);
    judging->pairs = cohort->pairs;
    struct test test = {.alpha = contract->alpha,
                        .tests = judging->tests,
                        .least_pairs = contract->rounds.least,
                        .has_ended = verdict->in_progress ? cohort->pairs >= contract->rounds.most
                                                          : !verdict->record->incomplete};
    const struct member *head = cohort->members.items;
    verdict->cut_short |= verdict->record->incomplete && contract->rule->stops_early &&
                          head->sound && cohort->pairs < contract->rounds.least;
    for (size_t side = 0; side < SIDE_COUNT; side++)
        test.values[side] = allocate(head->counts[side] + 1, sizeof(double));
    bool ok = true;
    VECTOR_EACH (item, agenda)
        if (!judging->only_counts && (item->result.budget || !verdict->in_progress))
            ok = ok && judge_metric(judging, cohort, item, test, error);
    free(test.values[SIDE_REFERENCE]);
    free(test.values[SIDE_CANDIDATE]);
    return ok;
}

/* Judges the contract's cells from `first` to before `end`, or to their own end. */
static bool judge_cells(struct judging *judging, size_t first, size_t end, struct error *error)
{
    struct verdict *verdict = judging->verdict;
    SCOPED(cohorts) cohorts = {0};
    SCOPED(drafter) drafter = {0};
    bool ok = cohorts_find(verdict->record, verdict->contract, &cohorts, error);
    for (size_t i = first; ok && i < end && i < cohorts.count; i++) {
        if (!cohorts.items[i].members.items[0].cell &&
            text_pairs_get(&verdict->record->settings, PARTIAL_SETTING)) {
            *vector_push(&verdict->left_out) = cohorts.items[i].cell->id;
            verdict->cut_short |= verdict->record->incomplete;
            continue;
        }
        OWNED struct agenda agenda = {0};
        ok = cohort_lay_out(&cohorts.items[i], verdict, error) &&
             agenda_draft(&drafter, &cohorts.items[i], verdict, &agenda, error) &&
             judge_agenda(judging, &cohorts.items[i], &agenda, error);
    }
    return ok;
}

static bool check_fit(const struct record *record, const struct contract *contract,
                      struct error *error)
{
    const struct record_contract *bound = &record->contract;
    if (contract->name && bound->name && !text_equals(contract->name, bound->name))
        return fail(error, "the record was made under the contract \"%s\", not \"%s\"", bound->name,
                    contract->name);
    if (contract->bytes.data && bound->sha256 && !text_equals(contract->digest.hex, bound->sha256))
        return fail(error, "the contract's SHA-256 is %s, but the record was made under %s",
                    contract->digest.hex, bound->sha256);
    if (!contract->rule->compares)
        return fail(error, "the record measures one side; give a second file to judge it against");
    if (contract->rule->needs_its_design && record->design != contract->rule->design)
        return fail(error, "the %s rule holds only for %s trials, and these ran %s%s",
                    contract->rule->name, design_names[contract->rule->design],
                    record->design == DESIGN_BLOCKS ? "in " : "", design_names[record->design]);
    return !contract->dialect.check_record || contract->dialect.check_record(record, error);
}

static struct verdict begin(const struct record *record, const struct contract *contract)
{
    return (struct verdict){
        .record = record,
        .contract = contract,
        .could_fail = true,
        .gate_performance = contract->gate_performance &&
                            !text_list_has(&contract->ungated_modes, record->provenance.mode),
    };
}

static void warn_of_idle_budgets(struct verdict *verdict)
{
    const struct contract *contract = verdict->contract;
    VECTOR_EACH (budget, &contract->budgets) {
        bool used = contract->dialect.has_spare_budgets || !contract->cells.count;
        for (size_t i = 0; !used && i < contract->cells.count; i++)
            used = contract_cell_uses(&contract->cells.items[i], budget);
        if (!used)
            *vector_push(&verdict->warnings) =
                format_text("the budget for %s gates nothing: no cell has it in its `budgeted`",
                            budget->metric);
    }
}

static void conclude(const struct judging *judging)
{
    struct verdict *verdict = judging->verdict;
    if (verdict->left_out.count)
        verdict_excuse_unmatched(verdict, "these cells");
    verdict_decide(verdict);
    if (verdict->contract->rule->pooled && judging->too_few)
        *vector_push(&verdict->warnings) = format_text(
            "the samples are too few for %zu of %zu test%s to fail, whatever their values",
            judging->too_few, judging->pooled_tests, plural(judging->pooled_tests));
    if (verdict->record->incomplete)
        text_list_add(&verdict->warnings, "the run was cut short, and its record is incomplete");
    warn_of_idle_budgets(verdict);
    warn_of_what_passes_unseen(verdict);
    leads_find(verdict);
}

bool judge(const struct record *record, const struct contract *contract, struct verdict *verdict,
           struct error *error)
{
    *verdict = begin(record, contract);
    contract_list_lost_budgets(contract, &verdict->warnings);
    if (contract_lists_cells(contract))
        contract = verdict->contract = verdict->listed =
            contract_with_listed_cells(contract, record);
    VECTOR_EACH (warning, &record->warnings)
        text_list_add(&verdict->warnings, *warning);
    if (!check_fit(record, contract, error))
        return false;
    /* A rule that pools must know the number of tests in all cells before it applies the first. */
    SCOPED(verdict) scratch = {.record = record, .contract = contract};
    struct judging counting = {.verdict = &scratch, .only_counts = true};
    if (contract->rule->pooled && !judge_cells(&counting, 0, SIZE_MAX, error))
        return false;
    struct judging judging = {.verdict = verdict, .pooled_tests = counting.tests_seen};
    if (!judge_cells(&judging, 0, SIZE_MAX, error))
        return false;
    conclude(&judging);
    return true;
}

static double interval_width(const struct result *result)
{
    double width = result->interval[1] - result->interval[0];
    return isnan(width) ? INFINITY : width;
}

static bool deserves_focus(const struct result *result, const struct result *focus)
{
    bool undecided = result->status == STATUS_INCONCLUSIVE;
    if (!focus->metric || undecided != (focus->status == STATUS_INCONCLUSIVE))
        return !focus->metric || undecided;
    return undecided ? interval_width(result) > interval_width(focus)
                     : result->worse_change > focus->worse_change;
}

bool judge_standing(const struct record *record, const struct contract *contract, size_t cell,
                    struct standing *standing, struct error *error)
{
    SCOPED(verdict) verdict = begin(record, contract);
    verdict.in_progress = true;
    struct judging judging = {.verdict = &verdict};
    bool ok = judge_cells(&judging, cell, cell + 1, error) &&
              check_rounds_suffice(contract, judging.tests, error);
    *standing = (struct standing){.tests = verdict.tested, .counts_suffice = true};
    standing->wants_control = verdict.wants_control;
    bool all_steady = verdict.tested && has_default_least_rounds(&verdict);
    VECTOR_EACH (judged, &verdict.cells) {
        VECTOR_EACH (result, &judged->results) {
            bool is_open =
                result->status == STATUS_INCONCLUSIVE && !result->accepted && !result->far.persist;
            standing->undecided += is_open;
            all_steady &= result->steady;
            if (metric_is_instructions(result->metric->name))
                standing->counts_suffice &=
                    contract->rule->stops_early && !is_open &&
                    (result->steady || judging.pairs >= contract->rounds.least);
            if (deserves_focus(result, &standing->focus)) {
                standing->focus = *result;
                standing->focus_cell = judged->name;
            }
        }
    }
    standing->finished = ok && (judging.pairs >= contract->rounds.most || all_steady ||
                                (judging.pairs >= contract->rounds.least && !standing->undecided &&
                                 !verdict.wants_control));
    VECTOR_EACH (rejection, &verdict.rejections)
        standing->finished |= rejection->kind == REJECT_CORRECTNESS_FAILURE &&
                              text_equals(rejection->cell, contract->cells.items[cell].id);
    return ok;
}
