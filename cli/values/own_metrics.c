/* The metrics that a contract's cell finds in its output by a JSON pointer or a pattern. */
#include "values/own_metrics.h"

#include <math.h>

#include "formats/core/log_text.h"
#include "formats/core/recipe.h"
#include "util/units.h"

static enum unit unit_of(const struct own_metric *own)
{
    enum unit named = unit_from_name(own->unit);
    return named || !own->unit ? named : foreign_unit_parse(own->unit).unit;
}

static bool check(const struct own_metric *own, struct error *error)
{
    enum unit implied = metric_meaning_of(own->name).unit;
    if (!own->pointer == !own->pattern)
        return fail(error, "it needs a \"pointer\" or a \"pattern\", and not both");
    if (own->pointer && *own->pointer != '/')
        return fail(error, "a JSON pointer starts with a slash, as in /summary/rate");
    if (own->unit && implied && unit_of(own) != implied)
        return fail(error, "its name says %s, which \"%s\" is no unit of", unit_name(implied),
                    own->unit);
    if (unit_of(own) &&
        pattern_find(PATTERN("(?i)_(?:[num]s|[kmg]i?b)(?:[._]|\\z)"), SPAN_OF(own->name), NULL))
        return fail(error,
                    "its values are kept in %s, so end its name in _%s, or leave \"unit\" out",
                    unit_name(unit_of(own)), unit_name(unit_of(own)));
    return !own->pattern || pattern_find_last(own->pattern, SPAN_OF(""), &(struct match){0}, error);
}

bool own_metrics_check(const struct contract_cell *cell, struct error *error)
{
    VECTOR_EACH (own, &cell->metrics)
        if (!check(own, error))
            return fail_within(error, "the metric %s of the cell \"%s\"", own->name, cell->id);
    return true;
}

/* The last document counts, as the last match does, since progress comes before a result. */
static void find_in_documents(const struct contract_cell *cell, struct span text,
                              struct text_pairs *found)
{
    for (struct span json; log_text_take_json(&text, &json);) {
        OWNED_JSON struct json_object *document =
            json_parse_repeats(json.start, json.length, "its output", &(struct error){""});
        struct json_object *value;
        VECTOR_EACH (own, &cell->metrics)
            if (document && own->pointer && json_pointer_get(document, own->pointer, &value) == 0)
                text_pairs_set(found, own->name, value ? json_object_get_string(value) : "null");
    }
}

/* A number may have its own unit after it, which then overrides the cell's. */
static bool read_value(const struct own_metric *own, struct span text, enum unit unit,
                       struct value *value, struct error *error)
{
    SCOPED(buffer) plain = {0};
    buffer_append(&plain, text.start, text.length);
    pattern_replace(PATTERN("(?:\\A\\h*+[1-9]\\d{0,2}|\\G(?!\\A)\\d{3})\\K,(?=\\d{3}(?!\\d))"),
                    &plain, "");
    const char *number = buffer_text(&plain) + strspn(buffer_text(&plain), " \t");
    struct hit hit = {{number, decimal_length(number)}};
    hit.unit = span_between(span_end(hit.text), number + strlen(number));
    OWNED char *symbol = copy_bytes(hit.unit.start, hit.unit.length);
    enum unit given = IS_ONE_OF(symbol, "m", "h") ? UNIT_SECONDS : foreign_unit_parse(symbol).unit;
    if (!hit.text.length || (*symbol && (!unit || given != unit)))
        return fail(error, "\"%.*s\" is not a number%s%s", SPAN_SHOWN(text), unit ? " of " : "",
                    unit ? unit_name(unit) : "");
    return hit_value(&hit, *symbol || !unit ? NULL : own->unit, value, error) &&
           (isfinite(value_as_double(value)) ||
            fail(error, "\"%.*s\" is not finite", SPAN_SHOWN(text)));
}

static bool add(struct record *record, struct trial *trial, const struct own_metric *own,
                struct span text, const char *in_json, struct error *error)
{
    struct match match = {{{0}, in_json ? SPAN_OF(in_json) : (struct span){0}}};
    if (own->pattern && !pattern_find_last(own->pattern, text, &match, error))
        return false;
    if (!match.groups[1].start)
        return fail(error, "its output has %s %s",
                    own->pattern ? "nothing that matches" : "no JSON with",
                    own->pattern ? own->pattern : own->pointer);
    struct metric_meaning meaning = metric_meaning_of(own->name);
    enum unit unit = own->unit ? unit_of(own) : meaning.unit;
    bool is_cost = unit == UNIT_SECONDS || text_equals(own->name, ERRORS);
    struct metric metric = {
        .name = own->name,
        .unit = unit || !own->unit ? (char *)unit_name(unit) : own->unit,
        .better = own->better      ? own->better
                  : meaning.better ? meaning.better
                  : is_cost        ? BETTER_LOWER
                                   : BETTER_UNKNOWN,
        .source = SOURCE_BENCHMARK,
    };
    struct value value;
    if (!read_value(own, match.groups[1], unit, &value, error) ||
        !record_copy_metric(record, &metric, &value.metric, error))
        return false;
    if (own->better)
        record->metrics.items[value.metric].better = own->better;
    trial_set(trial, value);
    return true;
}

bool own_metrics_add(struct record *record, struct trial *trial, const struct contract_cell *cell,
                     const struct capture *output, struct error *error)
{
    if (!cell->metrics.count)
        return true;
    SCOPED(buffer) text = {0};
    SCOPED(text_pairs) in_json = {0};
    buffer_append(&text, buffer_text(&output->text), output->text.length);
    if (!log_text_prepare(&text, error))
        return fail_within(error, "its output");
    struct span whole = {buffer_text(&text), text.length};
    find_in_documents(cell, whole, &in_json);
    VECTOR_EACH (own, &cell->metrics)
        if (!add(record, trial, own, whole, text_pairs_get(&in_json, own->name), error))
            return fail_within(error, "%s", own->name);
    return true;
}
