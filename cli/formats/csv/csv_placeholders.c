/* Tells a placeholder from a time. A 0 is sound from a coarse clock, or for a part of a run that
   need not happen, and a difference of times may be negative. */
#include "formats/csv/csv_placeholders.h"

#include <math.h>

#include "util/pattern.h"

#define IS(name, source) pattern_find(PATTERN("(?i)" source), SPAN_OF(name), NULL)
#define WHOLE_RUN                                                                                  \
    "\\A(?:(?:wall|real|elapsed|duration|latency|time|clock|job|run|total|response|"               \
    "exec(?:ution)?)_?)++(?:seconds|secs?|[mun]?s)?\\z"
#define OTHER_TIME "(?:_seconds|_[mun]s|latency)\\z"
#define DIFFERENCE "delta|diff|offset|skew|drift|change|error|overhead|slack|lag|jitter|late(?!n)"

/* The times of one metric in one cell and side. */
struct series VECTOR_OF(struct trial *);

/* Whether each time is a whole number of the least, as from a clock that can also give 0. */
static bool is_coarse(const struct series *series, uint32_t metric)
{
    double least = INFINITY;
    VECTOR_EACH (trial, series)
        if (trial_get(*trial, metric) > 0)
            least = fmin(least, trial_get(*trial, metric));
    VECTOR_EACH (trial, series)
        if (trial_get(*trial, metric) > 0 &&
            fabs(remainder(trial_get(*trial, metric), least)) > least * 1e-6)
            return false;
    return true;
}

static void check_series(struct import *import, const struct series *series, uint32_t metric)
{
    const char *name = import->record->metrics.items[metric].name;
    bool is_whole = IS(name, WHOLE_RUN);
    bool is_fine = !is_coarse(series, metric);
    bool keeps_zero = false;
    VECTOR_EACH (trial, series) {
        double time = trial_get(*trial, metric);
        if (time < 0 || (time == 0 && is_whole && is_fine)) {
            struct values *values = &(*trial)->values;
            size_t at = (size_t)(trial_find(*trial, metric) - values->items);
            memmove(&values->items[at], &values->items[at + 1],
                    (--values->count - at) * sizeof *values->items);
            record_mark_absent(import->record, name, "the file has 0 or less in place of a time");
        } else {
            keeps_zero |= time == 0;
        }
    }
    if (keeps_zero && (is_whole || (is_fine && !metric_name_is_reserved(name))))
        import_warn(import,
                    "times of 0 under \"%.60s\" are taken as measured; if those runs failed, mark "
                    "them in a \"status\" column",
                    name);
}

static void check_metric(struct import *import, const struct cell *cell, uint32_t metric)
{
    struct record *record = import->record;
    const char *name = record->metrics.items[metric].name;
    bool is_time = IS(name, WHOLE_RUN) || (record->metrics.items[metric].better == BETTER_LOWER &&
                                           IS(name, OTHER_TIME) && !IS(name, DIFFERENCE));
    for (size_t side = 0; is_time && side < SIDE_COUNT; side++) {
        OWNED struct series series = {0};
        VECTOR_EACH (index, &cell->trials) {
            struct trial *trial = &record->trials.items[*index];
            if (trial->side == side && !trial->failure)
                *vector_push(&series) = trial;
        }
        check_series(import, &series, metric);
    }
}

void csv_drop_placeholders(struct import *import)
{
    struct record *record = import->record;
    OWNED const struct cell **seen_in = allocate(record->metrics.count, sizeof(struct cell *));
    VECTOR_EACH (cell, &record->cells) {
        OWNED VECTOR(uint32_t) suspects = {0};
        VECTOR_EACH (index, &cell->trials)
            VECTOR_EACH (value, &record->trials.items[*index].values)
                if (value_as_double(value) <= 0 && seen_in[value->metric] != cell) {
                    seen_in[value->metric] = cell;
                    *vector_push(&suspects) = value->metric;
                }
        VECTOR_EACH (metric, &suspects)
            check_metric(import, cell, *metric);
    }
}
