/* Reads a tool's output by its table of places. */
#include "formats/core/recipe.h"

#include <math.h>

#include "util/units.h"

static void find_below(struct json_object *value, const char *key, const char *pointer,
                       struct hits *hits)
{
    if (!*pointer) {
        bool is_single = !json_object_is_type(value, json_type_object) &&
                         !json_object_is_type(value, json_type_array);
        const char *text = !value ? "NaN" : is_single ? json_object_get_string(value) : "{...}";
        *vector_push(hits) = (struct hit){SPAN_OF(text), SPAN_OF(""), key, value};
        return;
    }
    const char *rest = strchrnul(pointer + 1, '/');
    OWNED char *part = copy_bytes(pointer + 1, (size_t)(rest - pointer - 1));
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach (value, name, member)
            if (wildcard_matches(part, name))
                find_below(member, name, rest, hits);
    }
    for (size_t i = 0; text_equals(part, "*") && i < json_item_count(value); i++)
        find_below(json_item(value, i), key, rest, hits);
}

void json_find_all(struct json_object *root, const char *pointer, struct hits *hits)
{
    find_below(root, "", pointer, hits);
}

struct json_object *json_find(struct json_object *root, const char *pointer)
{
    OWNED struct hits hits = {0};
    json_find_all(root, pointer, &hits);
    return hits.count ? hits.items[0].json : NULL;
}

static void find(struct source source, struct pattern *place, bool has_key, struct hits *hits)
{
    struct match match;
    if (!place->source)
        *vector_push(hits) = (struct hit){SPAN_OF("0"), SPAN_OF("")};
    else if (source.json)
        json_find_all(source.json, place->source, hits);
    else
        for (size_t at = 0; pattern_next(place, source.text, &at, &match);)
            *vector_push(hits) = (struct hit){match.groups[1 + has_key], match.groups[2 + has_key],
                                              match.groups[1].start};
}

bool hit_value(const struct hit *hit, const char *unit, struct value *value, struct error *error)
{
    OWNED char *number = copy_bytes(hit->text.start, hit->text.length);
    OWNED char *label = format_text("%.*s%s", SPAN_SHOWN(hit->unit), unit ? unit : "");
    struct foreign_unit parsed = foreign_unit_parse(label);
    if (!*number || decimal_length(number) != hit->text.length)
        return fail(error, "\"%.60s\" is not a number", number);
    *value = decimal_read(number, hit->text.length, parsed.scale);
    if (!hit->unit.length || parsed.unit != UNIT_COUNT)
        return true;
    /* Minutes and hours, also as in "1m30s". */
    OWNED char *whole = format_text("%s%s", number, label);
    *value = (struct value){0};
    return parse_duration(whole, &value->real, error);
}

/* NULL for a quantile that is not kept: those are the median and the tail. */
static char *metric_name(const struct figure *figure, const struct hit *hit)
{
    if (!text_ends_with(figure->metric, ".p"))
        return copy_text(figure->metric);
    double percent = strtod(hit->key + strcspn(hit->key, "0123456789"), NULL);
    return percent == 50 || (percent >= 90 && percent < 100)
               ? format_text("%s%.10g", figure->metric, percent)
               : NULL;
}

struct taker {
    struct import *import;
    size_t first;  /* of the result's trials */
    size_t sample; /* that the row's next hit belongs to */
    bool took;     /* the row gave a value */
};

static bool take(struct taker *taker, const struct figure *figure, const char *name,
                 struct value value, struct error *error)
{
    struct record *record = taker->import->record;
    struct trial *trial = &record->trials.items[taker->first];
    double held = trial_get_named(record, trial, name);
    double found = value_as_double(&value);
    if (figure->take == TAKE_EACH) {
        size_t index = taker->first + taker->sample++;
        trial = index < record->trials.count
                    ? &record->trials.items[index]
                    : import_trial(taker->import, trial->cell, SIDE_CANDIDATE, error);
        if (!trial)
            return false;
    } else if (figure->take < TAKE_SUM && !isnan(held)) {
        return true;
    }
    if (figure->take >= TAKE_SUM && !isnan(held))
        value = (struct value){.real = figure->take == TAKE_SUM    ? held + found
                                       : figure->take == TAKE_LESS ? held - found
                                                                   : held / found};
    value.metric = import_metric(taker->import, name, NULL);
    struct metric *metric = &record->metrics.items[value.metric];
    metric->better = text_ends_with(name, "_per_second") ? BETTER_HIGHER : BETTER_LOWER;
    metric->exact |= figure->take == TAKE_EXACT;
    if (figure->take == TAKE_SUMMARY)
        import_summary(trial, 0, NAN, NAN);
    import_set_value(taker->import, trial, value);
    taker->took = true;
    return record_check_limits(record, error);
}

/* A run in which nothing completed has latencies of 0, which were never measured. */
static void check_outcome(struct reading *reading, struct trial *trial)
{
    struct record *record = reading->import.record;
    double errors = trial_get_named(record, trial, ERRORS);
    if (trial_get_named(record, trial, OPS) == 0) {
        trial->failure = errors > 0 ? format_text("no operation completed, and %.0f failed", errors)
                                    : copy_text("no operation completed");
        vector_free(&trial->values);
    } else if (errors > 0) {
        import_warn(&reading->import, "%s reported errors; see the metric errors",
                    reading->recipe->tool);
    }
}

static struct trial *add_trial(struct reading *reading, const char *name, const char *qualifiers,
                               struct error *error)
{
    uint32_t cell;
    return import_cell_of_run(&reading->import, SPAN_OF(name), qualifiers, &cell, error)
               ? import_trial(&reading->import, cell, SIDE_CANDIDATE, error)
               : NULL;
}

bool recipe_add_failure(struct reading *reading, const char *name, const char *qualifiers,
                        const char *reason, struct error *error)
{
    struct trial *trial = add_trial(reading, name, qualifiers, error);
    if (trial)
        trial->failure = copy_text(reason);
    return trial != NULL;
}

bool recipe_add(struct reading *reading, const char *name, const char *qualifiers,
                struct figure *figures, struct source source, struct error *error)
{
    struct taker taker = {&reading->import, reading->import.record->trials.count};
    if (!add_trial(reading, name, qualifiers, error))
        return false;
    const char *start = reading->fault;
    bool has_main = false;
    for (struct figure *figure = figures; figure->metric; figure++) {
        OWNED struct hits hits = {0};
        if (figure->take == TAKE_SUMMARY ? !has_main : figure->take < TAKE_LESS || taker.took)
            find(source, &figure->place, text_ends_with(figure->metric, ".p"), &hits);
        taker = (struct taker){taker.import, taker.first};
        bool is_main = text_equals(figure->metric, figures->metric) && figure->take < TAKE_LESS;
        VECTOR_EACH (hit, &hits) {
            OWNED char *metric = metric_name(figure, hit);
            struct value value;
            reading->fault = figure->place.source ? hit->text.start : start;
            if (is_main && !source.json && hit > hits.items)
                return fail(error, "another result starts with no heading; save each in its own "
                                   "file");
            if (metric && !(hit_value(hit, figure->unit, &value, error) &&
                            take(&taker, figure, metric, value, error)))
                return fail_within(error, "%s", metric);
            has_main |= is_main;
        }
    }
    reading->fault = start;
    check_outcome(reading, &reading->import.record->trials.items[taker.first]);
    return has_main ||
           fail(error, "the result has nothing that gives %s; is it cut short?", figures->metric);
}

static bool read_result(struct reading *reading, struct source source, struct error *error)
{
    struct recipe *recipe = reading->recipe;
    SCOPED(buffer) qualifiers = {0};
    for (struct setting *setting = recipe->settings; setting && setting->name; setting++) {
        OWNED struct hits hits = {0};
        find(source, &setting->place, false, &hits);
        if (hits.count)
            buffer_printf(&qualifiers, "%s=%.*s" QUALIFIER_END, setting->name,
                          SPAN_SHOWN(hits.items[0].text));
    }
    const char *name =
        recipe->name ? json_object_get_string(json_find(source.json, recipe->name)) : recipe->tool;
    struct match match;
    if (!name)
        return fail(error, "it has no \"%s\"", recipe->name + 1);
    if (recipe->failure.source && pattern_find(&recipe->failure, source.text, &match)) {
        OWNED char *reason = format_text("%.*s", SPAN_SHOWN(match.groups[0]));
        return recipe_add_failure(reading, name, qualifiers.data, reason, error);
    }
    if (recipe->ending.source && !pattern_find(&recipe->ending, source.text, NULL))
        return fail(error, "the result of %s has no end; is it cut short?", recipe->tool);
    return recipe_add(reading, name, qualifiers.data, recipe->figures, source, error);
}

bool recipe_read_json(struct reading *reading, struct json_object *document, struct error *error)
{
    const struct recipe *recipe = reading->recipe;
    for (size_t i = 0; i < json_item_count(document); i++)
        if (!recipe_read_json(reading, json_item(document, i), error))
            return fail_within(error, "[%zu]", i);
    if (json_object_is_type(document, json_type_array))
        return true;
    OWNED struct hits results = {0};
    reading->document = document;
    import_next_run(&reading->import);
    json_find_all(document, recipe->results.source ? recipe->results.source : "", &results);
    VECTOR_EACH (result, &results) {
        bool ok = json_object_is_type(result->json, json_type_object)
                      ? recipe->read ? recipe->read(reading, result, error)
                                     : read_result(reading, (struct source){result->json}, error)
                      : fail(error, "expected an object");
        if (!ok)
            return *result->key &&
                   fail_within(error, "%.200s[%td]", result->key, result - results.items);
    }
    return results.count || fail(error, "it has no results of %s", recipe->tool);
}

/* The first result takes in what lies before its line, which may tell of a failure. */
static bool read_text(struct reading *reading, const struct input *input, struct error *error)
{
    struct span text = {input->text, input->length};
    struct pattern *heading = &reading->recipe->results;
    struct match next;
    size_t at = 0;
    reading->fault = pattern_next(heading, text, &at, &next) ? next.groups[0].start : text.start;
    for (const char *start = text.start; *start;) {
        const char *end =
            pattern_next(heading, text, &at, &next) ? next.groups[0].start : span_end(text);
        import_next_run(&reading->import);
        if (!read_result(reading, (struct source){.text = {start, (size_t)(end - start)}}, error))
            return fail_within(error, "%s:%zu", input->name, input_line(input, reading->fault));
        reading->fault = start = end;
    }
    return true;
}

bool recipe_read(const struct input *input, struct record *record, struct error *error)
{
    struct recipe *recipe = input->format->recipe;
    struct reading reading = {import_begin(record, recipe->tool), recipe};
    bool ok = input->document ? recipe_read_json(&reading, input->document, error)
                              : read_text(&reading, input, error);
    return import_end(&reading.import, ok, input->document ? NULL : input->name, error);
}
