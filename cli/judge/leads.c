/* Ranks timers, stages and functions by the time that they gained or lost. */
#include "judge/verdict.h"

#include <math.h>

#include "judge/blame.h"
#include "judge/cell_samples.h"

/* The length of the timer's or stage's name in a metric that holds its total time, else 0. */
static size_t total_time_name(const struct metric *metric)
{
    const char *ending = metric->source == SOURCE_TIMER   ? ".sum"
                         : metric->source == SOURCE_STAGE ? ".wall_seconds"
                                                          : NULL;
    return ending && text_ends_with(metric->name, ending) ? strlen(metric->name) - strlen(ending)
                                                          : 0;
}

static void add_lead(struct verdict *verdict, const char *cell, const struct metric *metric,
                     const double seconds[SIDE_COUNT], double change)
{
    *vector_push(&verdict->leads) = (struct lead){
        .cell = cell,
        .name = copy_bytes(metric->name, total_time_name(metric)),
        .kind = metric->source == SOURCE_STAGE ? LEAD_STAGE : LEAD_TIMER,
        .amounts = {seconds[0], seconds[1]},
        .change = change,
    };
}

/* A timer that only one side has is often the very change that was made. */
static void add_one_sided(struct verdict *verdict, const struct cell *cell)
{
    const struct record *record = verdict->record;
    OWNED struct metric_indices metrics = cell_metrics(record, cell);
    VECTOR_EACH (index, &metrics) {
        if (!total_time_name(&record->metrics.items[*index]))
            continue;
        double reference = cell_median(record, cell, *index, SIDE_REFERENCE);
        double candidate = cell_median(record, cell, *index, SIDE_CANDIDATE);
        if (isnan(reference) || isnan(candidate))
            add_lead(verdict, cell->name, &record->metrics.items[*index],
                     (double[]){reference, candidate}, isnan(candidate) ? -reference : candidate);
    }
}

static int by_size(const void *left, const void *right)
{
    const struct lead *a = left;
    const struct lead *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->measure != b->measure)
        return a->measure < b->measure ? -1 : 1;
    double sizes[] = {a->frame ? a->change : fabs(a->change),
                      b->frame ? b->change : fabs(b->change)};
    if (sizes[0] != sizes[1])
        return sizes[0] > sizes[1] ? -1 : 1;
    return text_equals(a->name, b->name) ? strcmp(a->cell, b->cell) : strcmp(a->name, b->name);
}

void leads_of_profiles(const struct record *record, struct leads *leads)
{
    VECTOR_EACH (profile, &record->profiles) {
        SCOPED(leads) all = {0};
        blame_profile(profile, &all);
        VECTOR_EACH (lead, &all) {
            if (lead->is_clear) {
                *vector_push(leads) = *lead;
                lead->name = NULL;
            }
        }
    }
}

void leads_find(struct verdict *verdict)
{
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results)
            if (total_time_name(result->metric))
                add_lead(verdict, cell->name, result->metric, result->medians, result->difference);
        add_one_sided(verdict, record_find_cell(verdict->record, cell->name));
    }
    leads_of_profiles(verdict->record, &verdict->leads);
    vector_sort(&verdict->leads, by_size);
}
