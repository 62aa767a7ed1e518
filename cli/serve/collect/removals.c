/* Compares two readings of a segment, and settles what went missing between them. */
#include "serve/collect/removals.h"

#include "serve/collect/series_sets.h"
#include "serve/collect/usage.h"

static bool is_same(const struct snapshot_series *a, const struct snapshot_series *b)
{
    if (a->serial || b->serial)
        return a->serial == b->serial;
    return a->labels_size == b->labels_size && memcmp(a->labels, b->labels, a->labels_size) == 0 &&
           text_equals(a->metric->name, b->metric->name);
}

/* Series keep their order between readings, so `*expected` nearly always spares the index. */
static const struct snapshot_series *
find_again(struct snapshot_process *later, const struct snapshot_series *series, size_t *expected)
{
    while (*expected < later->series_count &&
           metric_ends_with_process(later->series[*expected].metric))
        ++*expected;
    if (*expected < later->series_count && is_same(series, &later->series[*expected]))
        return &later->series[(*expected)++];
    const struct snapshot_series *found = process_find(later, series);
    if (found)
        *expected = (size_t)(found - later->series) + 1;
    return found;
}

void removals_find(const struct snapshot_process *earlier, struct snapshot_process *later,
                   struct snapshot *removed)
{
    /* An incomplete reading may lack a series that is still there. A segment can stay
       incomplete for good, so there is a limit to what is carried along. */
    size_t carry_limit = later->incomplete ? later->series_count * 2 + 10000 : 0;
    struct snapshot_process *gone = NULL;
    size_t expected = 0;
    for (size_t i = 0; i < earlier->series_count; i++) {
        const struct snapshot_series *series = &earlier->series[i];
        if (metric_ends_with_process(series->metric))
            continue;
        const struct snapshot_series *found = find_again(later, series, &expected);
        if (found && found->serial == series->serial)
            continue;
        if (!found && (later->series_count < carry_limit || metric_is_cpu_time(series->metric))) {
            (void)merge_series(later, series);
            continue;
        }
        if (!gone)
            gone = add_program(removed, later->program);
        (void)merge_series(gone, series);
    }
}

static bool is_still_used(struct accounts *accounts, const char *program,
                          const struct snapshot_series *series)
{
    VECTOR_EACH (member, &accounts->members)
        if (text_equals(member->reading.program, program) && process_find(&member->reading, series))
            return true;
    return false;
}

bool removals_settle(struct snapshot *removed, struct accounts *accounts)
{
    bool changed = false;
    SCOPED(snapshot) unused = {0};
    for (size_t i = 0; i < removed->process_count; i++) {
        const struct snapshot_process *gone = &removed->processes[i];
        struct snapshot_process *unwanted = find_program(&unused, gone->program);
        if (!unwanted)
            unwanted = add_program(&unused, gone->program);
        for (size_t j = 0; j < gone->series_count; j++) {
            if (is_still_used(accounts, gone->program, &gone->series[j])) {
                totals_add_series(&accounts->totals, 0, gone->program, &gone->series[j]);
                changed = true;
            } else {
                (void)merge_series(unwanted, &gone->series[j]);
            }
        }
    }
    for (size_t i = 0; i < unused.process_count; i++)
        changed |= totals_forget(&accounts->totals, &unused.processes[i]);
    return changed;
}
