/* Adds to the folded totals, and takes removed series out of them. */
#include "serve/collect/totals.h"

#include "serve/collect/series_sets.h"
#include "util/text.h"

static bool add_to(struct totals *totals, struct snapshot_process *folded,
                   const struct snapshot_series *series)
{
    if (totals->series_count >= MOST_FOLDED_SERIES && !process_find(folded, series))
        return false;
    size_t before = folded->series_count;
    bool added = merge_series(folded, series);
    if (folded->series_count > before) {
        folded->series[before].serial = 0;
        totals->series_count++;
    }
    return added;
}

void totals_add_series(struct totals *totals, size_t first, const char *program,
                       const struct snapshot_series *series)
{
    /* A saturated total would pin the sum for good. Without it the series starts again. */
    if (metric_ends_with_process(series->metric) || series_is_saturated(series))
        return;
    size_t meanings = 0;
    for (size_t i = first; i < totals->programs.process_count; i++) {
        struct snapshot_process *folded = &totals->programs.processes[i];
        if (!text_equals(folded->program, program))
            continue;
        if (add_to(totals, folded, series))
            return;
        meanings++;
    }
    if (meanings >= MOST_MEANINGS || totals->series_count >= MOST_FOLDED_SERIES)
        totals->dropped_series++;
    else
        (void)add_to(totals, add_program(&totals->programs, program), series);
}

void totals_add_process(struct totals *totals, const struct snapshot_process *process)
{
    const struct snapshot *programs = &totals->programs;
    const struct snapshot_process *known = find_program(programs, process->program);
    size_t first = known ? (size_t)(known - programs->processes) : programs->process_count;
    for (size_t i = 0; i < process->series_count; i++)
        totals_add_series(totals, first, process->program, &process->series[i]);
}

/* A process gives back no memory until it is freed, so the rest is copied to a new one. */
static void replace_without(struct snapshot_process *folded, struct snapshot_process *unwanted)
{
    bool has_any = false;
    for (size_t i = 0; !has_any && i < unwanted->series_count; i++)
        has_any = process_find(folded, &unwanted->series[i]);
    if (!has_any)
        return;
    struct snapshot_process rest = {0};
    rest.program = process_copy_text(&rest, folded->program);
    if (!rest.program)
        out_of_memory();
    for (size_t i = 0; i < folded->series_count; i++)
        if (!process_find(unwanted, &folded->series[i]))
            (void)merge_series(&rest, &folded->series[i]);
    process_free(folded);
    *folded = rest;
}

bool totals_forget(struct totals *totals, struct snapshot_process *unwanted)
{
    size_t before = totals->series_count;
    size_t kept = 0;
    totals->series_count = 0;
    for (size_t i = 0; i < totals->programs.process_count; i++) {
        struct snapshot_process folded = totals->programs.processes[i];
        if (text_equals(folded.program, unwanted->program))
            replace_without(&folded, unwanted);
        totals->series_count += folded.series_count;
        if (folded.series_count > 0)
            totals->programs.processes[kept++] = folded;
        else
            process_free(&folded);
    }
    totals->programs.process_count = kept;
    return totals->series_count < before;
}
