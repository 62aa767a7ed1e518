/* The JSON that services take from any tool: Bencher's metric format, and the custom one of
   github-action-benchmark. Each figure is a summary, and neither says which way is better. */
#include <ctype.h>
#include <math.h>

#include "formats/core/recipe.h"

static char *plain_name(const char *text)
{
    char *name = copy_text(text);
    for (char *at = name; *at; at++)
        *at = (char)(*at == ' ' || *at == '-' ? '_' : tolower((unsigned char)*at));
    return name;
}

static struct trial *add_summary(struct import *import, const char *name, const char *qualifiers,
                                 struct error *error)
{
    uint32_t cell;
    struct trial *trial = import_cell_of_run(import, SPAN_OF(name), qualifiers, &cell, error)
                              ? import_trial(import, cell, SIDE_CANDIDATE, error)
                              : NULL;
    if (trial)
        import_summary(trial, 0, NAN, NAN);
    return trial;
}

static bool set_value(struct import *import, struct trial *trial, struct measure measure,
                      struct json_object *figure, struct error *error)
{
    struct json_object *value;
    return (json_object_object_get_ex(figure, "value", &value) ||
            fail(error, "it has no \"value\"")) &&
           import_set_json(import, trial, measure, value, error) &&
           record_check_limits(import->record, error);
}

/* Bencher's built-in measures have these units. */
static struct measure bencher_measure(struct import *import, const char *key)
{
    static const char *const known[][2] = {{"latency", "ns/op"},
                                           {"throughput", "ops/s"},
                                           {"build_time", "build_time-sec"},
                                           {"file_size", "file_size-kB"}};
    OWNED char *name = plain_name(key);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (text_equals(name, known[i][0])) {
            struct measure measure = import_measure(import, known[i][1], strlen(known[i][1]));
            return (struct measure){measure.metric, i == 0 ? measure.scale : UNSCALED};
        }
    }
    return (struct measure){import_metric(import, name, NULL), UNSCALED};
}

static bool read_bencher(struct reading *reading, const struct hit *result, struct error *error)
{
    struct import *import = &reading->import;
    struct trial *trial = add_summary(import, result->key, NULL, error);
    if (!trial)
        return false;
    json_object_object_foreach (result->json, key, figure)
        if (!set_value(import, trial, bencher_measure(import, key), figure, error))
            return fail_within(error, "%.200s", key);
    return true;
}

/* Its keys are names, so one that repeats would lose a result. */
const struct format bencher_format = {
    .is_json = true,
    RECIPE("bencher", "/*/*/value", "Bencher", .results = {"/*"}, .read = read_bencher)};

static struct measure action_measure(struct import *import, const char *unit)
{
    struct foreign_unit parsed = foreign_unit_parse(unit);
    if (parsed.unit == UNIT_SECONDS && !parsed.subject_length && !strchr(unit, '/'))
        return (struct measure){import_metric(import, "wall_seconds", NULL), parsed.scale};
    if (pattern_find(
            PATTERN("(?i)\\A(?:[rqt]ps|iops|(?:req|requests?|op|iter)s?/s(?:ec|econd)?)\\z"),
            SPAN_OF(unit), NULL))
        unit = "ops/s";
    OWNED char *label = parsed.unit == UNIT_COUNT ? plain_name(unit) : copy_text(unit);
    struct measure measure = import_measure(import, label, strlen(label));
    struct metric *metric = &import->record->metrics.items[measure.metric];
    metric->better = metric_meaning_of(metric->name).better;
    return measure;
}

static bool read_action(const struct input *input, struct record *record, struct error *error)
{
    struct import import = import_begin(record, "github-action-benchmark");
    bool ok = true;
    for (size_t i = 0; ok && i < json_item_count(input->document); i++) {
        struct json_object *entry = json_item(input->document, i);
        const char *name = "";
        const char *unit = "";
        ok = json_get_text(entry, "name", REQUIRED, &name, error) &&
             json_get_text(entry, "unit", REQUIRED, &unit, error);
        struct measure measure = action_measure(&import, *unit ? unit : "value");
        OWNED char *qualifiers =
            format_text("%s" QUALIFIER_END, record->metrics.items[measure.metric].name);
        struct trial *trial = ok ? add_summary(&import, name, qualifiers, error) : NULL;
        ok = (trial && set_value(&import, trial, measure, entry, error)) ||
             fail_within(error, "[%zu]", i);
    }
    return import_end(&import, ok, NULL, error);
}

static bool detect_action(const struct input *input)
{
    struct json_object *first = json_item(input->document, 0);
    return json_member(first, "name") &&
           (json_member(first, "value") || json_member(first, "unit"));
}

const struct format action_format = {
    .name = "github-action-benchmark",
    .is_json = true,
    .detect = detect_action,
    .read = read_action,
};
