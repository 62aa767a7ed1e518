/* Chooses among more pairs, lockstep, CPU time and instructions. The estimates only guide a
   suggestion, and no verdict rests on them. */
#include "advice/next_step.h"

#include <math.h>

#include "judge/cell_samples.h"
#include "judge/unseen.h"
#include "rules/tails.h"
#include "util/bounds.h"

enum { LEAST_PAIRS_FOR_NOISE = 5, FEW_PAIRS = 30, BEARABLE_PAIRS = 100, MOST_GROWTH = 16 };

struct noise {
    double change, spread; /* of a pair; NaN with too few */
    size_t pairs;
};

static struct noise noise_of(const struct doubt *doubt, const char *metric)
{
    const struct cell *cell = record_find_cell(doubt->record, doubt->cell);
    OWNED struct samples changes = {0};
    for (size_t i = 1; i < cell->trials.count; i++) {
        const struct trial *first = &doubt->record->trials.items[cell->trials.items[i - 1]];
        const struct trial *second = &doubt->record->trials.items[cell->trials.items[i]];
        double values[SIDE_COUNT] = {NAN, NAN};
        values[first->side] = trial_get_named(doubt->record, first, metric);
        values[second->side] = trial_get_named(doubt->record, second, metric);
        double change =
            result_worse_change(doubt->result, values[SIDE_REFERENCE], values[SIDE_CANDIDATE]);
        if (first->round == second->round && isfinite(change))
            *vector_push(&changes) = change;
    }
    if (changes.count < LEAST_PAIRS_FOR_NOISE)
        return (struct noise){NAN, NAN, changes.count};
    double change = median(changes.items, changes.count);
    VECTOR_EACH (each, &changes)
        *each = fabs(*each - change);
    return (struct noise){change, 1.4826 * median(changes.items, changes.count), changes.count};
}

/* The evidence that the sign test needs, over what it gains from a pair if the noise is normal and
   `gain` times smaller. A change that the noise can explain is taken for none. */
static double pairs_at(const struct doubt *doubt, struct noise noise, double gain)
{
    const struct result *result = doubt->result;
    double least = (double)doubt->contract->rounds.least;
    if (isnan(noise.spread))
        return fmax(least, (double)tosses_needed(1 / doubt->contract->alpha));
    bool is_real = fabs(noise.change) > 2.5 * noise.spread / sqrt((double)noise.pairs);
    double room = result->allowed_change - (is_real ? noise.change : 0) +
                  (result->slack > 0 ? result->slack / fabs(result->medians[SIDE_REFERENCE]) : 0);
    /* Without noise, even a change that is just at its budget is on one side of it every time. */
    double losses =
        fmax(noise.spread > 0 ? erfc(fabs(room) * gain / noise.spread / M_SQRT2) / 2 : 0, 0.01);
    double per_pair = M_LN2 + losses * log(losses) + (1 - losses) * log1p(-losses);
    double tests = room < 0 ? (double)doubt->contract->cells.count : 1;
    return fmax(least,
                fmin(log(4 * tests / doubt->contract->alpha) / fmax(per_pair, 1e-9), MOST_ROUNDS));
}

double doubt_pairs_needed(const struct doubt *doubt)
{
    const struct result *result = doubt->result;
    if (result->statistic)
        return (double)tail_pairs_to_pass(result->statistic, doubt->contract->alpha);
    return pairs_at(doubt, noise_of(doubt, result->metric->name), 1);
}

static void add_budget(struct next_step *step, const struct budget *budget, const char *metric)
{
    struct buffer flag = {0};
    buffer_printf(&flag, "budget=%s=", metric);
    if (!isnan(budget->max_worse))
        buffer_printf(&flag, "%.10g%%,", 100 * budget->max_worse);
    if (metric == budget->metric && budget->limit.given)
        buffer_printf(&flag, "limit:%.15g,", budget->limit.value);
    if (metric == budget->metric && budget->slack.given)
        buffer_printf(&flag, "slack:%.15g,", budget->slack.value);
    if (budget->better)
        buffer_printf(&flag, "%s,", direction_names[budget->better]);
    buffer_append_text(&flag, budget->exact ? "exact," : "");
    buffer_truncate(&flag, flag.length - 1);
    *vector_push(&step->flags) = buffer_take(&flag);
}

/* --budget replaces them all, so the others are given again. */
static void keep_budgets(const struct doubt *doubt, const char *but, struct next_step *step)
{
    VECTOR_EACH (budget, &doubt->contract->budgets)
        if (!text_equals(budget->metric, but))
            add_budget(step, budget, budget->metric);
}

static void swap_budget(const struct doubt *doubt, const char *metric, struct next_step *step)
{
    keep_budgets(doubt, doubt->result->budget->metric, step);
    if (!budgets_find(&doubt->contract->budgets, metric))
        add_budget(step, doubt->result->budget, metric);
}

/* What the contract leaves room for. */
struct means {
    bool lockstep;
    bool other_budget; /* flags can say all of its budgets */
    bool counting;
};

static struct means means_of(const struct contract *contract)
{
    struct means means = {!contract->lockstep && !contract->services.count, true,
                          !contract->services.count};
    bool all_suites = true;
    VECTOR_EACH (cell, &contract->cells) {
        all_suites &= cell->suite != NULL;
        means.lockstep &= (!cell->parse || cell->suite) && !cell->metrics.count;
        means.other_budget &= !cell->budgets.count && !cell->has_budgeted;
        means.counting &= !cell->parse;
    }
    /* A program's own clock would see the other side's turns. */
    VECTOR_EACH (budget, &contract->budgets) {
        OWNED char *metric = metric_without_statistic(budget->metric);
        enum metric_source source = metric_meaning_of(metric).source;
        means.lockstep &= all_suites || source == SOURCE_PROCESS || source == SOURCE_HEAP;
    }
    return means;
}

static double total_of(const struct record *record, const char *metric)
{
    double total = 0;
    VECTOR_EACH (trial, &record->trials)
        total += fmax(trial_get_named(record, trial, metric), 0);
    return total;
}

/* Up to one significant digit. */
static double round_up(double value)
{
    double unit = pow(10, floor(log10(value)));
    return ceil(value / unit) * unit;
}

static void continue_run(const struct doubt *doubt, double needed, struct next_step *step)
{
    const struct contract *contract = doubt->contract;
    double pairs = (double)doubt->result->samples[SIDE_REFERENCE];
    double wanted =
        fmax(fmin(fmax(2 * needed, 3 * pairs), MOST_GROWTH * fmax(pairs, FEW_PAIRS)), FEW_PAIRS);
    wanted = fmin(round_up(fmax(wanted, doubt->result->statistic ? 2 * needed : 0)), MOST_ROUNDS);
    double limit = contract->max_time_seconds;
    limit = limit == 0 && text_equals(contract->name, "compare") ? COMPARE_SECONDS : limit;
    const char *noted = text_pairs_get(&doubt->record->settings, SPENT_SETTING);
    double spent = noted ? strtod(noted, NULL) : total_of(doubt->record, "wall_seconds");
    spent = !noted && pairs < (double)contract->rounds.most ? fmax(spent, limit) : spent;
    spent = doubt->spent_seconds > 0 ? doubt->spent_seconds : spent;
    step->continues = true;
    if (wanted > (double)contract->rounds.most)
        *vector_push(&step->flags) = format_text("max-rounds=%.0f", wanted);
    if (limit > 0 && spent * wanted / pairs > limit)
        *vector_push(&step->flags) =
            format_text("max-time=%.0fs", round_up(fmax(spent * wanted / pairs, 1)));
    if (needed > wanted)
        step->reason = copy_text("The change is too close to its budget for this noise, and more "
                                 "pairs may not decide it either");
    else if (needed > pairs)
        step->reason = format_text("It needs about %.0f pairs", round_up(needed));
    else
        step->reason = copy_text("More pairs should decide it");
}

/* Gives false where no other way of measuring is open, or likely to do better. */
static bool take_out_noise(const struct doubt *doubt, struct noise noise, struct next_step *step)
{
    const struct cell *cell = record_find_cell(doubt->record, doubt->cell);
    const struct metric *metric = doubt->result->metric;
    bool is_wall = text_equals(metric->name, "wall_seconds");
    bool is_benchmark = metric->source == SOURCE_BENCHMARK;
    if (!is_wall && !text_equals(metric->name, "cpu_seconds") && !is_benchmark)
        return false;
    struct means means = means_of(doubt->contract);
    double cpu = cell_range(doubt->record, cell, "cpu_seconds").median;
    /* A busy machine stretches wall time, so even the best run may have waited for the most part.
     */
    bool computes =
        is_benchmark || cpu > 0.2 * cell_range(doubt->record, cell, "wall_seconds").least;
    struct noise of_cpu = is_benchmark ? noise : noise_of(doubt, "cpu_seconds");
    if (!computes || isnan(of_cpu.spread))
        return false;
    /* Lockstep gains little over CPU time in a run that spans few of the scheduler's turns. */
    double gain = is_benchmark || cpu > 0.06 ? 4 : cpu > 0.015 ? 2 : 1;
    means.lockstep &= gain > 1;
    means.other_budget &= means.counting && !budget_is_wildcard(doubt->result->budget);
    means.counting = means.other_budget && total_of(doubt->record, "user_seconds") >
                                               total_of(doubt->record, "sys_seconds");
    struct short_text spread = format_percent(noise.spread);
    if (means.lockstep && (pairs_at(doubt, of_cpu, gain) <= BEARABLE_PAIRS || !means.counting)) {
        text_list_add(&step->flags, "lockstep");
        step->reason = format_text("A pair varies by %s. In lockstep, what slows one side slows "
                                   "both; they must not share a file or port",
                                   spread.text);
    } else if (is_wall && means.other_budget && of_cpu.spread < noise.spread / 1.5 &&
               pairs_at(doubt, of_cpu, 1) <= BEARABLE_PAIRS) {
        swap_budget(doubt, "cpu", step);
        step->reason = format_text("A pair varies by %s, but its CPU time by only %s; that leaves "
                                   "out waiting",
                                   spread.text, format_percent(of_cpu.spread).text);
    } else if (means.counting) {
        swap_budget(doubt, "instructions", step);
        step->reason =
            format_text("A pair varies by %s. Instruction counts barely vary, though they leave "
                        "out waiting and cache misses",
                        spread.text);
    }
    return step->reason != NULL;
}

void next_step_for(const struct doubt *doubt, struct next_step *step)
{
    const struct result *result = doubt->result;
    if (result->far.hold) {
        OWNED char *budget = budget_for_far_runs(result);
        step->reason = format_text("Judge the far-worse runs by a budget of their own, %s", budget);
        if (means_of(doubt->contract).other_budget) {
            keep_budgets(doubt, NULL, step);
            *vector_push(&step->flags) = format_text("budget=%s", budget);
        }
        return;
    }
    if (result->plain_pairs && result->interval[1] <= result->allowed_change) {
        step->leaves_lockstep = true;
        step->reason = copy_text("Lockstep distorts this change, so run plain pairs");
        return;
    }
    double needed = doubt_pairs_needed(doubt);
    struct noise noise = noise_of(doubt, result->metric->name);
    bool is_near = needed <= fmax(FEW_PAIRS, 2.5 * (double)noise.pairs);
    if (result->statistic || isnan(noise.spread) || is_near || !take_out_noise(doubt, noise, step))
        continue_run(doubt, needed, step);
}

bool next_step_of(const struct verdict *verdict, struct next_step *step)
{
    if (verdict->outcome != OUTCOME_INCONCLUSIVE || !verdict->contract->rule->stops_early)
        return false;
    if (verdict->record->incomplete) {
        step->continues = true;
        step->reason = copy_text("Let the run finish");
        return true;
    }
    struct doubt furthest = {0};
    double most = 0;
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results) {
            if (result->status != STATUS_INCONCLUSIVE || result->accepted)
                continue;
            struct doubt doubt = {verdict->record, verdict->contract, cell->name, result, 0};
            double needed = result->far.persist ? INFINITY : doubt_pairs_needed(&doubt);
            furthest = needed > most ? doubt : furthest;
            most = fmax(most, needed);
        }
    }
    if (furthest.result)
        next_step_for(&furthest, step);
    return furthest.result != NULL;
}

void next_step_free(struct next_step *step)
{
    free(step->reason);
    text_list_free(&step->flags);
}
