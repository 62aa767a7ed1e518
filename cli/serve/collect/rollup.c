/* Merges the members and the totals of each program. */
#include "serve/collect/rollup.h"

#include <inttypes.h>

#include "serve/collect/series_sets.h"

static void merge_into(struct rollup *rollup, struct snapshot_process *into,
                       const struct snapshot_process *from)
{
    if (!process_merge(into, from, MERGE_WITHOUT_SECTIONS, &rollup->conflicts))
        out_of_memory();
}

static void add_process(struct rollup *rollup, struct name_table *keys,
                        const struct snapshot_process *process, int64_t pid)
{
    OWNED char *key = format_text("%" PRId64 " %s", pid, process->program);
    size_t position = name_table_intern(keys, key);
    if (position >= rollup->rows.count) {
        struct snapshot_process borrowed = *process;
        if (!snapshot_append(&rollup->snapshot, &borrowed))
            out_of_memory();
        vector_push(&rollup->rows)->living_count = process->alive;
        return;
    }
    struct rollup_row *row = &rollup->rows.items[position];
    struct snapshot_process *merged = &rollup->snapshot.processes[position];
    if (!row->is_copy) {
        struct snapshot_process borrowed = *merged;
        *merged = (struct snapshot_process){0};
        merge_into(rollup, merged, &borrowed);
        row->is_copy = true;
    }
    merge_into(rollup, merged, process);
    merged->pid = pid;
    row->living_count += process->alive;
}

/* Raises each fractional counter that has fallen by no more than rounding, and notes the
   ones that could do so next time. */
static void apply_floors(struct snapshot_process *process, bool is_sum,
                         const struct snapshot *floors, struct snapshot *next_floors)
{
    struct snapshot_process *served = find_program(floors, process->program);
    struct snapshot_process *next = NULL;
    for (size_t i = 0; (served || is_sum) && i < process->series_count; i++) {
        struct snapshot_series *series = &process->series[i];
        if (series->metric->type != SERIES_COUNTER || series->metric->number != NUMBER_DOUBLE)
            continue;
        const struct snapshot_series *before = served ? process_find(served, series) : NULL;
        double floor = before ? series_number(before) : 0;
        bool rounded_down =
            series->value.as_double < floor && series->value.as_double > floor * (1 - 1e-9);
        if (rounded_down)
            series->value.as_double = floor;
        if (!is_sum && !rounded_down)
            continue;
        if (!next)
            next = add_program(next_floors, process->program);
        (void)merge_series(next, series);
    }
}

void rollup_make(struct rollup *rollup, struct accounts *accounts, bool per_process)
{
    SCOPED(name_table) keys = {0};
    VECTOR_EACH (member, &accounts->members)
        add_process(rollup, &keys, &member->reading, per_process ? member->reading.pid : 0);
    /* Backwards, so that the newest meaning of a name comes first. */
    for (size_t i = accounts->totals.programs.process_count; i-- > 0;)
        add_process(rollup, &keys, &accounts->totals.programs.processes[i], 0);

    struct snapshot floors = {0};
    for (size_t i = 0; !per_process && i < rollup->rows.count; i++)
        apply_floors(&rollup->snapshot.processes[i], rollup->rows.items[i].is_copy,
                     &accounts->floors, &floors);
    snapshot_free(&accounts->floors);
    accounts->floors = floors;
}

void rollup_free(struct rollup *rollup)
{
    for (size_t i = 0; i < rollup->rows.count; i++)
        if (rollup->rows.items[i].is_copy)
            process_free(&rollup->snapshot.processes[i]);
    free(rollup->snapshot.processes);
    vector_free(&rollup->rows);
}
