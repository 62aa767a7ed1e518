/* Merges the members and the totals of each program. */
#include "serve/view.h"

#include <inttypes.h>

#include "serve/series_sets.h"

static void merge_into(struct view *view, struct snapshot_process *into,
                       const struct snapshot_process *from)
{
    if (!process_merge(into, from, MERGE_WITHOUT_SECTIONS, &view->conflicts))
        out_of_memory();
}

static void add_process(struct view *view, struct name_table *keys,
                        const struct snapshot_process *process, int64_t pid)
{
    char *key = format_text("%" PRId64 " %s", pid, process->program);
    size_t position = name_table_intern(keys, key);
    free(key);
    if (position >= view->rows.count) {
        struct snapshot_process borrowed = *process;
        if (!snapshot_append(&view->snapshot, &borrowed))
            out_of_memory();
        vector_push(&view->rows)->living_count = process->alive;
        return;
    }
    struct view_row *row = &view->rows.items[position];
    struct snapshot_process *merged = &view->snapshot.processes[position];
    if (!row->is_copy) {
        struct snapshot_process borrowed = *merged;
        *merged = (struct snapshot_process){0};
        merge_into(view, merged, &borrowed);
        row->is_copy = true;
    }
    merge_into(view, merged, process);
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

void view_make(struct view *view, struct ledger *ledger, bool per_process)
{
    *view = (struct view){0};
    struct name_table keys = {0};
    VECTOR_EACH (member, &ledger->members)
        add_process(view, &keys, &member->reading, per_process ? member->reading.pid : 0);
    /* Backwards, so that the newest meaning of a name comes first. */
    for (size_t i = ledger->totals.programs.process_count; i-- > 0;)
        add_process(view, &keys, &ledger->totals.programs.processes[i], 0);
    name_table_free(&keys);

    struct snapshot floors = {0};
    for (size_t i = 0; !per_process && i < view->rows.count; i++)
        apply_floors(&view->snapshot.processes[i], view->rows.items[i].is_copy, &ledger->floors,
                     &floors);
    snapshot_free(&ledger->floors);
    ledger->floors = floors;
}

void view_free(struct view *view)
{
    for (size_t i = 0; i < view->rows.count; i++)
        if (view->rows.items[i].is_copy)
            process_free(&view->snapshot.processes[i]);
    free(view->snapshot.processes);
    vector_free(&view->rows);
}
