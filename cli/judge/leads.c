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
    if (a->measure != b->measure && a->kind != LEAD_ALLOCATION)
        return a->measure < b->measure ? -1 : 1;
    double sizes[] = {a->frame ? a->change : fabs(a->change),
                      b->frame ? b->change : fabs(b->change)};
    if (sizes[0] != sizes[1])
        return sizes[0] > sizes[1] ? -1 : 1;
    const size_t calls = PROFILE_ALLOCS - PROFILE_ALLOC_BYTES;
    if (a->heap_changes[calls] != b->heap_changes[calls])
        return a->heap_changes[calls] > b->heap_changes[calls] ? -1 : 1;
    return text_equals(a->name, b->name) ? strcmp(a->cell, b->cell) : strcmp(a->name, b->name);
}

/* The measures of the heap have a profile each, and a call site has one lead for them all. */
static void add_to_site(struct leads *sites, struct name_table *keys, const struct lead *lead)
{
    OWNED char *key = format_text("%s\n%s", lead->cell, lead->name);
    size_t index = name_table_intern(keys, key);
    if (index >= sites->count)
        *vector_push(sites) = (struct lead){.cell = lead->cell,
                                            .name = copy_text(lead->name),
                                            .kind = lead->kind,
                                            .frame = lead->frame};
    struct lead *site = &sites->items[index];
    site->heap_changes[lead->measure - PROFILE_ALLOC_BYTES] = lead->change;
    if (lead->is_clear && !site->is_clear) {
        site->is_clear = true;
        site->was = lead->was;
        site->within = lead->within;
        memcpy(site->callers, lead->callers, sizeof site->callers);
    }
    if (lead->measure != PROFILE_ALLOCS &&
        (site->measure == PROFILE_TIME || lead->change > fmax(site->change, 0))) {
        site->measure = lead->measure;
        site->change = lead->change;
        memcpy(site->amounts, lead->amounts, sizeof site->amounts);
    }
}

static void move_clear(struct leads *from, struct leads *to)
{
    VECTOR_EACH (lead, from) {
        if (lead->is_clear) {
            *vector_push(to) = *lead;
            lead->name = NULL;
        }
    }
}

void leads_of_profiles(const struct record *record, struct leads *leads)
{
    SCOPED(leads) sites = {0};
    SCOPED(name_table) keys = {0};
    VECTOR_EACH (profile, &record->profiles) {
        SCOPED(leads) all = {0};
        blame_profile(profile, &all);
        if (profile->measure < PROFILE_ALLOC_BYTES)
            move_clear(&all, leads);
        else
            VECTOR_EACH (lead, &all)
                add_to_site(&sites, &keys, lead);
    }
    move_clear(&sites, leads);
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
