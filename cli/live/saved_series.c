/* Holds a saved series to the rules that the library holds a live one to. */
#include "live/saved.h"

#include <math.h>

#include "snapshot/index.h"
#include "snapshot/names.h"
#include "snapshot/write.h"

#define SHARED_KEYS "name", "type", "labels", "help", "serial", "derived", "exact_name", "saturated"

/* The metric, and the arrays that it points to until it is copied. */
struct description {
    struct snapshot_metric metric;
    const char *label_names[LABEL_LIMIT];
    const char *label_values[LABEL_LIMIT];
    uint64_t bounds[BOUND_LIMIT];
};

const char *saved_text(struct json_object *value)
{
    if (!json_object_is_type(value, json_type_string))
        return NULL;
    const char *text = json_object_get_string(value);
    return strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

static bool read_real(struct json_object *value, double *real)
{
    static const double special[] = {NAN, INFINITY, -INFINITY};
    const char *text = saved_text(value);
    size_t found = text ? text_find(JSON_KEYS("NaN", "+Inf", "-Inf"), text) : NAME_NOT_FOUND;
    *real = found == NAME_NOT_FOUND ? json_object_get_double(value) : special[found];
    return found != NAME_NOT_FOUND || json_is_number(value);
}

/* How a distribution keeps a number in a word. */
enum word_form { WORD_WHOLE, WORD_ORDERED, WORD_BITS };

static bool read_word(struct json_object *value, enum word_form form, uint64_t *word)
{
    double real;
    if (form == WORD_WHOLE) {
        *word = json_object_get_uint64(value);
        return json_object_is_type(value, json_type_int) && json_object_get_int64(value) >= 0;
    }
    if (!read_real(value, &real))
        return false;
    *word = form == WORD_BITS ? word_from_double(real) : ordered_from_double(real);
    return form == WORD_BITS || isfinite(real);
}

static bool get_word(struct json_object *object, const char *key, enum word_form form,
                     uint64_t *word, struct error *error)
{
    if (form == WORD_WHOLE)
        return json_get_u64(object, key, REQUIRED, word, error);
    return read_word(json_member(object, key), form, word) ||
           fail(error, "\"%s\" must be a number", key);
}

bool saved_words(struct json_object *array, uint64_t *words, size_t count)
{
    if (!json_object_is_type(array, json_type_array) || json_item_count(array) != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!read_word(json_object_array_get_idx(array, i), WORD_WHOLE, &words[i]))
            return false;
    return true;
}

static bool read_labels(struct json_object *object, struct description *description,
                        struct error *error)
{
    struct json_object *labels = NULL;
    if (!json_get(object, "labels", json_type_object, OPTIONAL, &labels, error))
        return false;
    if (!labels)
        return true;
    if (json_object_object_length(labels) > LABEL_LIMIT)
        return fail(error, "more than %d labels", LABEL_LIMIT);
    json_object_object_foreach (labels, name, value) {
        const char *problem = label_name_problem(name);
        const char *text = saved_text(value);
        if (problem || !text)
            return fail(error, "the label \"%.300s\" %s", name,
                        problem ? problem : "must have text as its value");
        size_t place = description->metric.label_count++;
        for (; place > 0 && strcmp(description->label_names[place - 1], name) > 0; place--) {
            description->label_names[place] = description->label_names[place - 1];
            description->label_values[place] = description->label_values[place - 1];
        }
        description->label_names[place] = name;
        description->label_values[place] = text;
    }
    return true;
}

static bool read_bounds(struct json_object *object, struct description *description,
                        struct error *error)
{
    struct snapshot_metric *metric = &description->metric;
    struct json_object *bounds = NULL;
    if (!json_get(object, "bounds", json_type_array,
                  metric->type == SERIES_GAUGE_HISTOGRAM ? REQUIRED : OPTIONAL, &bounds, error))
        return false;
    if (!bounds)
        return true;
    metric->bound_count = json_object_array_length(bounds);
    bool real = metric_is_real_histogram(metric);
    for (size_t i = 0; i < metric->bound_count && i < BOUND_LIMIT; i++)
        if (!read_word(json_object_array_get_idx(bounds, i), real ? WORD_ORDERED : WORD_WHOLE,
                       &description->bounds[i]))
            return fail(error, "\"bounds\" must be %s",
                        real ? "numbers" : "whole numbers of 0 or more");
    const char *problem = bounds_problem(description->bounds, metric->bound_count);
    return problem ? fail(error, "%s", problem) : true;
}

static bool check_keys(struct json_object *object, enum series_type type, struct error *error)
{
    const struct distribution_keys *keys = distribution_keys(type);
    if (type == SERIES_COUNTER)
        return json_check_keys(object, JSON_KEYS(SHARED_KEYS, "value", "number"), error);
    if (type == SERIES_GAUGE)
        return json_check_keys(object, JSON_KEYS(SHARED_KEYS, "value", "number", "merge"), error);
    if (type == SERIES_GAUGE_HISTOGRAM)
        return json_check_keys(object, JSON_KEYS(SHARED_KEYS, "bounds", "counts", "in_flight"),
                               error);
    return json_check_keys(object,
                           JSON_KEYS(SHARED_KEYS, keys->count, keys->sum, keys->max,
                                     keys->quantiles[0], keys->quantiles[1], keys->quantiles[2],
                                     "bounds", "buckets",
                                     type == SERIES_HISTOGRAM ? "number" : NULL),
                           error);
}

/* What a file that does not say is taken to mean. */
static unsigned implied_number(struct json_object *object, enum series_type type)
{
    struct json_object *value = json_member(object, "value");
    if (value && !json_object_is_type(value, json_type_int))
        return NUMBER_DOUBLE;
    return type == SERIES_GAUGE && json_object_get_uint64(value) <= INT64_MAX ? NUMBER_SIGNED
                                                                              : NUMBER_UNSIGNED;
}

static bool describe(struct json_object *object, struct description *description,
                     struct error *error)
{
    struct snapshot_metric *metric = &description->metric;
    *metric = (struct snapshot_metric){.label_names = description->label_names,
                                       .bounds = description->bounds};
    unsigned type = 0;
    if (!json_object_is_type(object, json_type_object))
        return fail(error, "expected an object");
    if (!json_get_text(object, "name", REQUIRED, &metric->name, error) ||
        !json_get_choice(object, "type", REQUIRED, series_type_names, &type, error))
        return false;
    const char *problem = metric_name_problem(metric->name);
    if (problem)
        return fail(error, "the name \"%.300s\" %s", metric->name, problem);
    metric->type = (enum series_type)type;

    unsigned number = implied_number(object, metric->type);
    unsigned merge = MERGE_SUM;
    if (!check_keys(object, metric->type, error) ||
        !json_get_text(object, "help", OPTIONAL, &metric->help, error) ||
        !json_get_choice(object, "number", OPTIONAL, number_type_names, &number, error) ||
        !json_get_choice(object, "merge", OPTIONAL, gauge_merge_names, &merge, error) ||
        !json_get_bool(object, "exact_name", OPTIONAL, &metric->exact_name, error) ||
        !json_get_bool(object, "derived", OPTIONAL, &metric->derived, error) ||
        !json_get_bool(object, "in_flight", OPTIONAL, &metric->in_flight, error))
        return false;
    if (metric->type == SERIES_HISTOGRAM && number == NUMBER_SIGNED)
        return fail(error, "a histogram's \"number\" is \"unsigned\" or \"double\"");
    metric->number = (enum number_type)number;
    metric->merge = (enum gauge_merge)merge;
    return read_labels(object, description, error) && read_bounds(object, description, error);
}

static bool read_number(struct json_object *object, struct snapshot_series *series,
                        struct error *error)
{
    struct json_object *value = json_member(object, "value");
    enum number_type number = series->metric->number;
    if (number == NUMBER_UNSIGNED)
        return json_get_u64(object, "value", REQUIRED, &series->value.as_unsigned, error);
    if (number == NUMBER_DOUBLE) {
        if (!read_real(value, &series->value.as_double))
            return fail(error, "\"value\" must be a number");
    } else {
        if (!json_object_is_type(value, json_type_int) || json_object_get_uint64(value) > INT64_MAX)
            return fail(error, "\"value\" must be a whole number that fits 64 signed bits");
        series->value.as_signed = json_object_get_int64(value);
    }
    if (series->metric->type == SERIES_COUNTER && !(series_number(series) >= 0))
        return fail(error, "a counter's \"value\" must be 0 or more");
    return true;
}

static bool read_bucket(struct json_object *array, bool real, uint64_t *words)
{
    static const enum word_form forms[] = {WORD_ORDERED, WORD_WHOLE, WORD_BITS};
    bool read = json_object_is_type(array, json_type_array) && json_item_count(array) == 3;
    for (size_t i = 0; read && i < 3; i++)
        read =
            read_word(json_object_array_get_idx(array, i), real ? forms[i] : WORD_WHOLE, &words[i]);
    return read;
}

static bool read_buckets(struct json_object *array, struct distribution *distribution,
                         struct error *error)
{
    size_t count = json_object_array_length(array);
    distribution->buckets = count ? allocate(count, sizeof *distribution->buckets) : NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t words[3];
        if (!read_bucket(json_object_array_get_idx(array, i), distribution->real, words) ||
            words[1] == 0 || (i > 0 && words[0] <= distribution->buckets[i - 1].upper))
            return fail(error,
                        "buckets[%zu] must be [upper, count, sum], with a count above 0 "
                        "and an upper edge above the last",
                        i);
        distribution->buckets[distribution->bucket_count++] =
            (struct bucket){words[0], words[1], words[2]};
    }
    return distribution_has_buckets(distribution) ||
           fail(error, "the counts of its buckets don't add up to its own");
}

static bool read_distribution(struct json_object *object, struct snapshot_process *process,
                              struct snapshot_series *series, struct error *error)
{
    const struct distribution_keys *keys = distribution_keys(series->metric->type);
    struct distribution *distribution = &series->distribution;
    struct json_object *buckets = NULL;
    enum word_form form = distribution->real ? WORD_ORDERED : WORD_WHOLE;
    if (!json_get_u64(object, keys->count, REQUIRED, &distribution->count, error) ||
        !get_word(object, keys->sum, distribution->real ? WORD_BITS : WORD_WHOLE,
                  &distribution->sum, error) ||
        ((distribution->count || json_member(object, keys->max)) &&
         !get_word(object, keys->max, form, &distribution->max, error)) ||
        !json_get(object, "buckets", json_type_array, OPTIONAL, &buckets, error))
        return false;
    if (buckets)
        return read_buckets(buckets, distribution, error);
    if (!json_member(object, keys->quantiles[0]))
        return true;
    uint64_t *stated = must_have(process_allocate(process, USUAL_QUANTILES * sizeof *stated));
    distribution->stated_quantiles = stated;
    for (size_t i = 0; i < USUAL_QUANTILES; i++) {
        if (!get_word(object, keys->quantiles[i], form, &stated[i], error))
            return false;
        if (i > 0 && stated[i] < stated[i - 1])
            return fail(error, "\"%s\" is below \"%s\"", keys->quantiles[i],
                        keys->quantiles[i - 1]);
        if (stated[i] > distribution->max)
            return fail(error, "\"%s\" is above \"%s\"", keys->quantiles[i], keys->max);
    }
    return true;
}

bool saved_series_read(struct json_object *object, struct snapshot_process *process,
                       struct error *error)
{
    struct description description;
    const struct snapshot_metric *metric;
    if (!describe(object, &description, error))
        return false;
    if (!process_adopt_metric(process, &description.metric, &metric))
        out_of_memory();
    /* A probe's series may have taken a name that the program used for something else. */
    if ((!metric || metric->derived != description.metric.derived) &&
        !(metric = process_add_metric(process, &description.metric)))
        out_of_memory();
    struct snapshot_series *series =
        must_have(process_add_series(process, metric, description.label_values));
    if (process_repeats(process, series))
        return fail(error, "%s is there twice with the same labels", metric->name);
    if (!json_get_u64(object, "serial", OPTIONAL, &series->serial, error))
        return false;
    if (metric_is_distribution(metric))
        return read_distribution(object, process, series, error);
    if (metric->type != SERIES_GAUGE_HISTOGRAM)
        return read_number(object, series, error);
    return saved_words(json_member(object, "counts"), series->counts, metric->bound_count + 1) ||
           fail(error, "\"counts\" must be %zu whole numbers, one more than the bounds",
                metric->bound_count + 1);
}
