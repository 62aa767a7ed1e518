/* Ranks timers and stages by the time that they gained or lost. */
#include "judge/leads.h"

#include <math.h>

#include "rules/statistics.h"

/* The length of the timer's or stage's name in a metric that holds its total time, else 0. */
static size_t total_time_name(const struct metric *metric)
{
    const char *ending = metric->source == SOURCE_TIMER   ? ".sum"
                         : metric->source == SOURCE_STAGE ? ".wall_seconds"
                                                          : NULL;
    return ending && text_ends_with(metric->name, ending) ? strlen(metric->name) - strlen(ending)
                                                          : 0;
}

static struct lead *add_lead(struct verdict *verdict, const char *cell, const struct metric *metric)
{
    struct lead *lead = vector_push(&verdict->leads);
    lead->cell = cell;
    lead->name = copy_bytes(metric->name, total_time_name(metric));
    lead->is_stage = metric->source == SOURCE_STAGE;
    return lead;
}

/* A timer that only one side has is often the very change that was made. */
static void add_one_sided(struct verdict *verdict, const char *name, uint32_t metric)
{
    const struct record *record = verdict->record;
    struct samples samples[SIDE_COUNT] = {0};
    VECTOR_EACH (index, &record_find_cell(record, name)->trials) {
        const struct trial *trial = &record->trials.items[*index];
        if (trial_find(trial, metric))
            *vector_push(&samples[trial->side]) = trial_get(trial, metric);
    }
    if (!samples[SIDE_REFERENCE].count != !samples[SIDE_CANDIDATE].count) {
        struct lead *lead = add_lead(verdict, name, &record->metrics.items[metric]);
        for (size_t side = 0; side < SIDE_COUNT; side++)
            lead->seconds[side] = median(samples[side].items, samples[side].count);
        lead->change_seconds = samples[SIDE_CANDIDATE].count ? lead->seconds[SIDE_CANDIDATE]
                                                             : -lead->seconds[SIDE_REFERENCE];
    }
    vector_free(&samples[SIDE_REFERENCE]);
    vector_free(&samples[SIDE_CANDIDATE]);
}

/* `last_seen_in` is by metric, so that a cell's metrics are each looked at once. */
static void add_all_one_sided(struct verdict *verdict, const struct verdict_cell *cell,
                              const struct verdict_cell **last_seen_in)
{
    const struct record *record = verdict->record;
    VECTOR_EACH (index, &record_find_cell(record, cell->name)->trials) {
        VECTOR_EACH (value, &record->trials.items[*index].values) {
            if (last_seen_in[value->metric] != cell &&
                total_time_name(&record->metrics.items[value->metric]))
                add_one_sided(verdict, cell->name, value->metric);
            last_seen_in[value->metric] = cell;
        }
    }
}

static int by_size(const void *left, const void *right)
{
    const struct lead *a = left;
    const struct lead *b = right;
    if (a->is_stage != b->is_stage)
        return a->is_stage - b->is_stage;
    if (fabs(a->change_seconds) != fabs(b->change_seconds))
        return fabs(a->change_seconds) > fabs(b->change_seconds) ? -1 : 1;
    return text_equals(a->name, b->name) ? strcmp(a->cell, b->cell) : strcmp(a->name, b->name);
}

void leads_find(struct verdict *verdict)
{
    const struct record *record = verdict->record;
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results) {
            if (!total_time_name(result->metric))
                continue;
            struct lead *lead = add_lead(verdict, cell->name, result->metric);
            memcpy(lead->seconds, result->medians, sizeof lead->seconds);
            lead->change_seconds = result->difference;
        }
    }
    const struct verdict_cell **last_seen_in = allocate(record->metrics.count, sizeof(void *));
    VECTOR_EACH (cell, &verdict->cells)
        add_all_one_sided(verdict, cell, last_seen_in);
    free((void *)last_seen_in);
    vector_sort(&verdict->leads, by_size);
}
