/* Runs two built commits against each other, and reads the followed metric from their trials. */
#include "bisect/pairs.h"

#include <math.h>

#include "judge/judge.h"
#include "os/interrupt.h"
#include "runner/runner.h"

/* Stands for the logarithm of 0, so that changes stay finite. */
static const double FAR_BELOW = -50;

enum step pair_run_take(struct pair_run *run, struct run_request request,
                        const struct commit *older, const struct commit *newer, enum side *failed,
                        struct error *error)
{
    const struct commit *commits[SIDE_COUNT] = {older, newer};
    run->contract = *request.contract;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        run->contract.sides[side] = request.contract->sides[SIDE_CANDIDATE];
        run->contract.sides[side].git = commits[side]->hash;
        run->contract.sides[side].label = NULL;
        request.built_in[side] = commits[side]->folder;
    }
    request.contract = &run->contract;
    *failed = SIDE_COUNT;
    bool ran = runner_run(&request, &run->record, error);
    if (interrupted())
        return STEP_INTERRUPTED;
    if (!ran)
        return STEP_FAILED;
    if (!judge(&run->record, &run->contract, &run->verdict, error))
        return STEP_ERROR;
    VECTOR_EACH (rejection, &run->verdict.rejections) {
        if (rejection->kind != REJECT_CORRECTNESS_FAILURE)
            continue;
        *failed = rejection->side;
        error_set(error, "its trial failed: %s", rejection->reason);
        return STEP_FAILED;
    }
    return STEP_DONE;
}

void pair_run_free(struct pair_run *run)
{
    verdict_free(&run->verdict);
    record_free(&run->record);
    *run = (struct pair_run){0};
}

/* The cell itself, what was parsed or listed from it, or a benchmark by its own name. */
static bool is_meant(const char *name, const char *typed)
{
    OWNED char *padded = format_text("/%s/", name);
    OWNED char *part = format_text("/%s/", typed);
    return text_starts_with(padded, part) || text_ends_with(padded, part);
}

/* In the metric's own unit. A limit allows the change that would reach it. */
static double allowance(const struct result *result)
{
    double start = fabs(result->medians[SIDE_REFERENCE]);
    if (isnan(result->allowed_change))
        return result->over_limit ? 0 : fabs(result->budget->limit.value - start);
    return result->allowed_change * start + result->slack;
}

static bool comes_before(const struct result *a, const struct result *b)
{
    const struct result *results[] = {a, b};
    int ranks[2];
    double sizes[2];
    for (size_t i = 0; i < 2; i++) {
        const struct result *result = results[i];
        bool is_broken = result->status == STATUS_MATERIAL_REGRESSION ||
                         (result->over_limit && result->worse_change > 0);
        ranks[i] = is_broken ? 2 : fabs(result->difference) > allowance(result);
        sizes[i] = fabs(result->worse_change);
    }
    return ranks[0] != ranks[1] ? ranks[0] > ranks[1] : sizes[0] > sizes[1];
}

bool focus_choose(struct focus *focus, const struct verdict *verdict, const char *cell,
                  struct error *error)
{
    const struct result *best = NULL;
    const char *name = NULL;
    VECTOR_EACH (each, &verdict->cells) {
        VECTOR_EACH (result, &each->results) {
            if ((cell && !is_meant(each->name, cell)) || !result->budget ||
                isnan(result->difference) || (best && !comes_before(result, best)))
                continue;
            best = result;
            name = each->name;
        }
    }
    if (!best)
        return fail(error, "the two ends share no metric with a budget%s%s; check --budget%s",
                    cell ? " in the cell " : "", cell ? cell : "", cell ? " and --cell" : "");
    double start = best->medians[SIDE_REFERENCE];
    /* Ratios hold when the machine's speed changes between two comparisons. */
    bool is_logarithmic = start > 0 && best->medians[SIDE_CANDIDATE] > 0;
    double least = is_logarithmic ? log1p(allowance(best) / start) : allowance(best);
    *focus = (struct focus){copy_text(name),
                            copy_text(best->metric->name),
                            copy_text(best->metric->unit),
                            best->better,
                            least,
                            is_logarithmic,
                            start,
                            best->statistic,
                            best->steady || best->exact};
    return true;
}

uint32_t focus_rounds(const struct focus *focus)
{
    static const uint32_t rounds[] = {
        [STATISTIC_MEDIAN] = 1, [STATISTIC_P90] = 50, [STATISTIC_P99] = 500, [STATISTIC_MEAN] = 50};
    return rounds[focus->statistic];
}

static double value_of_side(const struct focus *focus, const struct record *record, uint32_t round,
                            enum side side)
{
    const struct cell *cell = record_find_cell(record, focus->cell);
    size_t count = focus_rounds(focus);
    OWNED struct samples values = {0};
    double sum = 0;
    for (size_t i = cell ? cell->trials.count : 0; i-- > 0 && values.count < count;) {
        const struct trial *trial = &record->trials.items[cell->trials.items[i]];
        if (trial->side == side && trial->round <= round && trial->round + count > round)
            sum += *vector_push(&values) = trial_get_named(record, trial, focus->metric);
    }
    if (!values.items || values.count < count || isnan(sum))
        return NAN;
    if (count == 1 || focus->statistic == STATISTIC_MEAN)
        return sum / (double)count;
    sort_doubles(values.items, count);
    size_t place = (size_t)lround(statistic_levels[focus->statistic] * (double)count);
    return values.items[focus->better == BETTER_HIGHER ? count - place : place - 1];
}

double focus_change(const struct focus *focus, const struct record *record, uint32_t round,
                    enum side *lacking)
{
    double values[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        values[side] = value_of_side(focus, record, round, side);
        if (focus->is_logarithmic)
            values[side] = values[side] <= 0 ? FAR_BELOW : log(values[side]);
    }
    *lacking = isnan(values[SIDE_CANDIDATE]) ? SIDE_CANDIDATE : SIDE_REFERENCE;
    return values[SIDE_CANDIDATE] - values[SIDE_REFERENCE];
}

double focus_move(const struct focus *focus, double value, double change)
{
    return focus->is_logarithmic ? value * exp(change) : value + change;
}
