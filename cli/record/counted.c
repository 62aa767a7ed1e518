/* Where a record's instruction counts come from. */
#include "record/record.h"

const char *trial_counted_by(const struct record *record, const struct trial *trial)
{
    const struct metric *metric = record_find_metric(record, "instructions");
    if (!metric || !trial_find(trial, metric_index(record, metric)))
        return NULL;
    const char *note = text_pairs_get(&trial->notes, COUNTED_BY);
    return note ? note : "hardware counters";
}

static bool check_source(const struct record *record, const struct cell *cell, const char **first,
                         struct error *error)
{
    for (size_t i = 0; cell && i < cell->trials.count; i++) {
        const char *source = trial_counted_by(record, &record->trials.items[cell->trials.items[i]]);
        *first = *first ? *first : source;
        if (source && !text_equals(source, *first))
            return fail(error,
                        "some instructions of cell \"%s\" were counted by %s and some by %s, and "
                        "those can't be compared",
                        cell->name, *first, source);
    }
    return true;
}

bool cell_check_counts(const struct record *record, const struct cell *cell,
                       const struct record *other, struct error *error)
{
    const char *first = NULL;
    return check_source(record, cell, &first, error) &&
           (!other || check_source(other, record_find_cell(other, cell->name), &first, error));
}
