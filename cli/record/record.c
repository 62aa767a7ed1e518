/* A record's cells, metrics and trials in memory. */
#include "record/record.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/utf8.h"
#include "util/bounds.h"
#include "util/units.h"

const char *const design_names[] = {"randomized", "alternating", "blocks", NULL};

void record_free(struct record *record)
{
    VECTOR_EACH (trial, &record->trials) {
        free(trial->failure);
        vector_free(&trial->values);
        vector_free(&trial->plain);
        free(trial->summary);
        text_pairs_free(&trial->notes);
        free(trial->extra);
    }
    VECTOR_EACH (cell, &record->cells)
        vector_free(&cell->trials);
    VECTOR_EACH (metric, &record->metrics) {
        free(metric->unit);
        free(metric->absent);
    }
    VECTOR_EACH (listing, &record->listings) {
        free(listing->cell);
        text_list_free(&listing->names);
    }
    VECTOR_EACH (profile, &record->profiles)
        profile_free(profile);
    vector_free(&record->profiles);
    vector_free(&record->listings);
    vector_free(&record->trials);
    vector_free(&record->cells);
    vector_free(&record->metrics);
    name_table_free(&record->cell_names);
    name_table_free(&record->metric_names);
    free(record->contract.name);
    free(record->contract.sha256);
    buffer_free(&record->contract.bytes);
    provenance_free(&record->provenance);
    text_pairs_free(&record->settings);
    text_list_free(&record->warnings);
    name_table_free(&record->warned);
    free(record->extra);
    *record = (struct record){0};
}

uint32_t record_cell(struct record *record, const char *name)
{
    size_t index = name_table_intern(&record->cell_names, name);
    if (index == record->cells.count)
        vector_push(&record->cells)->name = record->cell_names.entries.items[index].name;
    return (uint32_t)index;
}

uint32_t record_metric(struct record *record, const char *name)
{
    size_t index = name_table_intern(&record->metric_names, name);
    if (index == record->metrics.count) {
        struct metric_meaning meaning = metric_meaning_of(name);
        *vector_push(&record->metrics) = (struct metric){
            .name = record->metric_names.entries.items[index].name,
            .unit = copy_text(unit_name(meaning.unit)),
            .better = meaning.better,
            .source = meaning.source,
        };
    }
    return (uint32_t)index;
}

const struct cell *record_find_cell(const struct record *record, const char *name)
{
    size_t index = name_table_find(&record->cell_names, name, strlen(name));
    return index == NAME_NOT_FOUND ? NULL : &record->cells.items[index];
}

const struct metric *record_find_metric(const struct record *record, const char *name)
{
    size_t index = name_table_find(&record->metric_names, name, strlen(name));
    return index == NAME_NOT_FOUND ? NULL : &record->metrics.items[index];
}

const char *record_metric_behind(const struct record *record, const char *name)
{
    OWNED char *base = metric_without_statistic(name);
    const struct metric *metric = record_find_metric(record, base);
    return metric && !record_find_metric(record, name) ? metric->name : name;
}

struct trial *record_add_trial(struct record *record, uint32_t cell, uint32_t round, enum side side,
                               uint64_t order)
{
    *vector_push(&record->cells.items[cell].trials) = (uint32_t)record->trials.count;
    struct trial *trial = vector_push(&record->trials);
    *trial = (struct trial){.cell = cell, .round = round, .side = side, .order = order};
    return trial;
}

void record_warn(struct record *record, const char *format, ...)
{
    SCOPED(buffer) text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    /* As it will be saved: a quoted input may be no UTF-8, or be cut within a character. */
    SCOPED(buffer) valid = {0};
    buffer_append_valid_utf8(&valid, buffer_text(&text), text.length);
    size_t known = record->warned.entries.count;
    if (name_table_intern(&record->warned, buffer_text(&valid)) == known)
        text_list_add(&record->warnings, buffer_text(&valid));
}

void record_mark_absent(struct record *record, const char *metric, const char *reason)
{
    uint32_t index = record_metric(record, metric);
    if (!record->metrics.items[index].absent)
        record->metrics.items[index].absent = copy_text(reason);
}

bool record_has_side(const struct record *record, enum side side)
{
    VECTOR_EACH (trial, &record->trials)
        if (trial->side == side)
            return true;
    return false;
}

bool listings_equal(const struct record *a, const struct record *b)
{
    bool same = a->listings.count == b->listings.count;
    for (size_t i = 0; same && i < a->listings.count; i++) {
        const struct text_list *first = &a->listings.items[i].names;
        const struct text_list *second = &b->listings.items[i].names;
        same = first->count == second->count;
        for (size_t name = 0; same && name < first->count; name++)
            same = text_equals(first->items[name], second->items[name]);
    }
    return same;
}

bool record_check_limits(const struct record *record, struct error *error)
{
    if (record->trials.count > MOST_TRIALS)
        return fail(error, "more than the limit of %d trials", MOST_TRIALS);
    if (record->cells.count > MOST_CELLS)
        return fail(error, "more than the limit of %d cells", MOST_CELLS);
    if (record->metrics.count > MOST_METRICS)
        return fail(error, "more than the limit of %d metrics", MOST_METRICS);
    bool of_cell = record->cell_names.longest > MOST_NAME_BYTES;
    if (of_cell || record->metric_names.longest > MOST_NAME_BYTES)
        return fail(error, "a %s's name is longer than the limit of %d bytes",
                    of_cell ? "cell" : "metric", MOST_NAME_BYTES);
    return true;
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool record_check_orders(const struct record *record, const struct cell *cell, struct error *error)
{
    size_t count = cell ? cell->trials.count : record->trials.count;
    OWNED uint64_t *orders = allocate(count, sizeof *orders);
    for (size_t i = 0; i < count; i++)
        orders[i] = record->trials.items[cell ? cell->trials.items[i] : i].order;
    qsort(orders, count, sizeof *orders, ascending);
    for (size_t i = 1; i < count; i++)
        if (orders[i] == orders[i - 1])
            return fail(error, "the order %" PRIu64 " is repeated", orders[i]);
    return true;
}

bool record_check_fields(const struct record *record, struct error *error)
{
    OWNED const struct cell **last_seen_in = allocate(record->metrics.count, sizeof(void *));
    uint64_t fields = 0;
    VECTOR_EACH (cell, &record->cells) {
        VECTOR_EACH (index, &cell->trials) {
            VECTOR_EACH (value, &record->trials.items[*index].values) {
                fields += last_seen_in[value->metric] == cell ? 0 : cell->trials.count;
                last_seen_in[value->metric] = cell;
            }
        }
    }
    return fields <= MOST_FIELDS ||
           fail(error,
                "the cells' trials times their metrics are past the limit of %d; do the metrics' "
                "names change from trial to trial?",
                MOST_FIELDS);
}

static enum direction guess_again(const struct record *record, const struct metric *metric)
{
    return metric->source == SOURCE_WORKLOAD && text_equals(record->provenance.tool, "tare 1.0.0")
               ? direction_by_words(metric->name, metric->better)
               : metric->better;
}

void record_correct_guess(const struct record *record, struct metric *metric)
{
    enum direction better = guess_again(record, metric);
    if (better != BETTER_UNKNOWN)
        metric->better = better;
}

bool record_guess_is_doubtful(const struct record *record, const struct metric *metric)
{
    return guess_again(record, metric) != metric->better;
}

bool record_copy_metric(struct record *into, const struct metric *metric, uint32_t *index,
                        struct error *error)
{
    size_t known = into->metrics.count;
    *index = record_metric(into, metric->name);
    struct metric *copy = &into->metrics.items[*index];
    if (*index == known) {
        replace_text(&copy->unit, metric->unit);
        copy->better = metric->better;
        copy->source = metric->source;
        record_correct_guess(into, copy); /* a trial's own file does not name its tool */
    }
    if (!text_equals(copy->unit, metric->unit))
        return fail(error, "%s is in %s in one input and in %s in another", metric->name,
                    copy->unit, metric->unit);
    copy->exact |= metric->exact;
    if (!copy->absent)
        copy->absent = copy_text(metric->absent);
    return true;
}

bool record_copy_metrics(struct record *into, const struct record *from, struct error *error)
{
    uint32_t index;
    VECTOR_EACH (metric, &from->metrics)
        if (!record_copy_metric(into, metric, &index, error))
            return false;
    return true;
}

struct trial *record_copy_trial(struct record *into, const struct record *from,
                                const struct trial *trial, struct error *error)
{
    uint32_t cell = record_cell(into, from->cells.items[trial->cell].name);
    struct trial *copy = record_add_trial(into, cell, trial->round, trial->side, trial->order);
    copy->failure = copy_text(trial->failure);
    copy->extra = copy_text(trial->extra);
    text_pairs_set_all(&copy->notes, &trial->notes);
    if (trial->summary) {
        copy->summary = allocate(1, sizeof *copy->summary);
        *copy->summary = *trial->summary;
    }
    VECTOR_EACH (value, &trial->values) {
        struct value moved = *value;
        if (!record_copy_metric(into, &from->metrics.items[value->metric], &moved.metric, error))
            return NULL;
        trial_set(copy, moved);
    }
    VECTOR_EACH (value, &trial->plain) {
        struct value *moved = vector_push(&copy->plain);
        *moved = *value;
        if (!record_copy_metric(into, &from->metrics.items[value->metric], &moved->metric, error))
            return NULL;
    }
    return copy;
}

/* `cell` holds each trial's old position while they are sorted. */
static int by_order(const void *left, const void *right)
{
    const struct trial *a = left;
    const struct trial *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->cell > b->cell) - (a->cell < b->cell);
}

void record_sort_trials(struct record *record)
{
    OWNED uint32_t *cells = allocate(record->trials.count, sizeof *cells);
    for (uint32_t i = 0; i < record->trials.count; i++) {
        cells[i] = record->trials.items[i].cell;
        record->trials.items[i].cell = i;
    }
    vector_sort(&record->trials, by_order);
    VECTOR_EACH (cell, &record->cells)
        cell->trials.count = 0;
    for (uint32_t i = 0; i < record->trials.count; i++) {
        struct trial *trial = &record->trials.items[i];
        trial->cell = cells[trial->cell];
        *vector_push(&record->cells.items[trial->cell].trials) = i;
    }
}

/* Where the metric's value is, or belongs. */
static size_t value_position(const struct trial *trial, uint32_t metric)
{
    size_t low = 0;
    for (size_t high = trial->values.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (trial->values.items[middle].metric < metric)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void trial_set(struct trial *trial, struct value value)
{
    if (value.type == VALUE_REAL && !isfinite(value.real))
        return;
    size_t at = value_position(trial, value.metric);
    if (at == trial->values.count || trial->values.items[at].metric != value.metric) {
        struct value *last = vector_push(&trial->values);
        struct value *place = trial->values.items + at;
        memmove(place + 1, place, (size_t)(last - place) * sizeof value);
    }
    trial->values.items[at] = value;
}

void trial_set_real(struct trial *trial, uint32_t metric, double real)
{
    trial_set(trial, (struct value){metric, VALUE_REAL, .real = real});
}

void trial_set_unsigned(struct trial *trial, uint32_t metric, uint64_t integer)
{
    trial_set(trial, (struct value){metric, VALUE_UNSIGNED, .unsigned_integer = integer});
}

void trial_set_signed(struct trial *trial, uint32_t metric, int64_t integer)
{
    trial_set(trial, (struct value){metric, VALUE_SIGNED, .signed_integer = integer});
}

const struct value *trial_find(const struct trial *trial, uint32_t metric)
{
    size_t at = value_position(trial, metric);
    bool found = at < trial->values.count && trial->values.items[at].metric == metric;
    return found ? &trial->values.items[at] : NULL;
}

double trial_get(const struct trial *trial, uint32_t metric)
{
    const struct value *value = trial_find(trial, metric);
    return value ? value_as_double(value) : NAN;
}

double trial_get_plain(const struct trial *trial, uint32_t metric)
{
    for (size_t i = 0; trial && i < trial->plain.count; i++)
        if (trial->plain.items[i].metric == metric)
            return value_as_double(&trial->plain.items[i]);
    return NAN;
}

double trial_get_named(const struct record *record, const struct trial *trial, const char *metric)
{
    size_t index = name_table_find(&record->metric_names, metric, strlen(metric));
    return index == NAME_NOT_FOUND ? NAN : trial_get(trial, (uint32_t)index);
}

double value_as_double(const struct value *value)
{
    if (value->type == VALUE_REAL)
        return value->real;
    return value->type == VALUE_UNSIGNED ? (double)value->unsigned_integer
                                         : (double)value->signed_integer;
}

void buffer_append_value(struct buffer *buffer, const struct value *value)
{
    if (value->type == VALUE_REAL)
        buffer_append_double(buffer, value->real);
    else if (value->type == VALUE_UNSIGNED)
        buffer_append_u64(buffer, value->unsigned_integer);
    else
        buffer_append_i64(buffer, value->signed_integer);
}
