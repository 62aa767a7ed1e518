/* Reads the JSON of JMH. Each measured iteration of each fork is a sample. */
#include <math.h>

#include "formats/core/import.h"
#include "util/units.h"

static bool detect(const struct input *input)
{
    return json_member(json_item(input->document, 0), "primaryMetric");
}

/* A list of iterations for each fork. */
static struct json_object *forks_of(struct json_object *metric)
{
    struct json_object *forks = json_member(metric, "rawData");
    return forks ? forks : json_member(metric, "rawDataHistogram");
}

/* In sample mode an iteration is pairs of a time and its count, and scores their mean. */
static bool set_score(struct import *import, struct trial *trial, struct measure measure,
                      struct json_object *score, struct error *error)
{
    if (!json_object_is_type(score, json_type_array))
        return import_set_json(import, trial, measure, score, error);
    double sum = 0;
    double total = 0;
    for (size_t i = 0; i < json_item_count(score); i++) {
        double count = import_scaled(json_item(json_item(score, i), 1), UNSCALED);
        sum += count * import_scaled(json_item(json_item(score, i), 0), measure.scale);
        total += count;
    }
    trial_set_real(trial, measure.metric, sum / total);
    return !isnan(sum) || fail(error, "a histogram must be pairs of a time and a count");
}

/* Older versions put a middle dot before a profiler's names, and between a method and its
   percentiles. Only in a group does the method tell them apart, and it then ends in a colon. */
static char *secondary_name(struct json_object *result, const char *key)
{
    const char *dot = strstr(key, "\u00b7");
    if (!dot)
        return copy_text(key);
    OWNED char *method = format_text(".%.*s", (int)(dot - key), key);
    bool is_own = dot == key ||
                  text_ends_with(json_object_get_string(json_member(result, "benchmark")), method);
    return format_text("%s%s%s", is_own ? "" : method + 1, is_own ? "" : ":",
                       dot + strlen("\u00b7"));
}

static struct measure secondary_measure(struct import *import, const char *key, const char *label)
{
    if (text_equals(key, "gc.alloc.rate.norm"))
        return import_measure(import, label, strlen(label));
    /* The profiler's megabyte is 1024 times 1024 bytes. */
    struct foreign_unit unit = foreign_unit_parse(text_equals(label, "MB/sec") ? "MiB/s" : label);
    OWNED char *plain = foreign_unit_name_with(key, unit.unit);
    OWNED char *name = format_text("%s%s", metric_name_is_reserved(plain) ? "user." : "", plain);
    struct measure measure = {import_metric(import, name, unit_name(unit.unit)), unit.scale};
    /* Faster code allocates at a higher rate, and so does more wasteful code. */
    if (text_starts_with(key, "gc.") && unit.unit == UNIT_BYTES_PER_SECOND)
        import->record->metrics.items[measure.metric].better = BETTER_UNKNOWN;
    return measure;
}

/* Sets the secondary metrics of one iteration, or of a summary if `fork` is SIZE_MAX. */
static bool set_secondary(struct import *import, struct trial *trial, struct json_object *result,
                          size_t fork, size_t iteration, struct error *error)
{
    struct json_object *metrics = json_member(result, "secondaryMetrics");
    if (!json_object_is_type(metrics, json_type_object))
        return true;
    json_object_object_foreach (metrics, key, metric) {
        const char *label = import_text(metric, "scoreUnit");
        struct json_object *score = fork == SIZE_MAX
                                        ? json_member(metric, "score")
                                        : json_item(json_item(forks_of(metric), fork), iteration);
        if (!score)
            continue;
        if (!label)
            return fail(error, "%.200s has no \"scoreUnit\"", key);
        OWNED char *name = secondary_name(result, key);
        struct measure measure = secondary_measure(import, name, label);
        if (!trial_find(trial, measure.metric) && !set_score(import, trial, measure, score, error))
            return fail_within(error, "%s", key);
    }
    return true;
}

static bool read_summary(struct import *import, struct json_object *result, struct measure measure,
                         uint32_t cell, struct error *error)
{
    struct json_object *primary = json_member(result, "primaryMetric");
    struct json_object *bounds = json_member(primary, "scoreConfidence");
    if (!json_member(primary, "score"))
        return fail(error, "it has no \"rawData\" and no \"score\"");
    struct trial *trial = import_trial(import, cell, SIDE_CANDIDATE, error);
    if (!trial)
        return false;
    import_summary(trial, 0, import_scaled(json_item(bounds, 0), measure.scale),
                   import_scaled(json_item(bounds, 1), measure.scale));
    return import_set_json(import, trial, measure, json_member(primary, "score"), error) &&
           set_secondary(import, trial, result, SIZE_MAX, 0, error);
}

static bool read_samples(struct import *import, struct json_object *result, struct measure measure,
                         uint32_t cell, struct error *error)
{
    struct json_object *forks = forks_of(json_member(result, "primaryMetric"));
    for (size_t fork = 0; fork < json_item_count(forks); fork++) {
        struct json_object *scores = json_item(forks, fork);
        if (!json_object_is_type(scores, json_type_array))
            return fail(error, "\"rawData\" must hold a list for each fork");
        for (size_t i = 0; i < json_item_count(scores); i++) {
            struct trial *trial = import_trial(import, cell, SIDE_CANDIDATE, error);
            if (!trial || !set_score(import, trial, measure, json_item(scores, i), error) ||
                !set_secondary(import, trial, result, fork, i, error))
                return false;
        }
    }
    return import->record->cells.items[cell].trials.count ||
           read_summary(import, result, measure, cell, error);
}

/* Parameters are always in the name, so that it holds when a run has only some of them. */
static bool add_cell(struct import *import, struct json_object *result, const char *benchmark,
                     uint32_t *cell, struct error *error)
{
    struct json_object *parameters = NULL;
    if (!json_get(result, "params", json_type_object, OPTIONAL, &parameters, error))
        return false;
    SCOPED(buffer) name = {0};
    buffer_append_text(&name, benchmark);
    if (parameters) {
        json_object_object_foreach (parameters, key, value)
            buffer_printf(&name, "/%s=%s", key, value ? json_object_get_string(value) : "");
    }
    const char *mode = import_text(result, "mode");
    OWNED char *qualifiers = format_text("mode=%s" QUALIFIER_END "threads=%zu" QUALIFIER_END,
                                         mode ? mode : "", (size_t)import_count(result, "threads"));
    return import_new_cell(import, buffer_text(&name), qualifiers, cell, error);
}

static bool read_result(struct import *import, struct json_object *result, struct error *error)
{
    const char *benchmark = "";
    const char *label = "";
    struct json_object *primary = NULL;
    uint32_t cell;
    if (!json_get_text(result, "benchmark", REQUIRED, &benchmark, error) ||
        !json_get(result, "primaryMetric", json_type_object, REQUIRED, &primary, error) ||
        !json_get_text(primary, "scoreUnit", REQUIRED, &label, error) ||
        !add_cell(import, result, benchmark, &cell, error))
        return false;
    const char *mode = import_text(result, "mode");
    if (mode && text_equals(mode, "thrpt") != (foreign_unit_parse(label).unit == UNIT_PER_SECOND))
        import_warn(import, "%.200s has the mode %.20s but the unit %.20s; the unit decides",
                    benchmark, mode, label);
    if (import_text(result, "jdkVersion"))
        text_pairs_set(&import->record->settings, "jdk", import_text(result, "jdkVersion"));
    return read_samples(import, result, import_measure(import, label, strlen(label)), cell, error);
}

static bool read_document(const struct input *input, struct record *record, struct error *error)
{
    struct import import = import_begin(record, "JMH");
    bool ok = true;
    for (size_t i = 0; ok && i < json_item_count(input->document); i++)
        ok = read_result(&import, json_item(input->document, i), error) ||
             fail_within(error, "[%zu]", i);
    return import_end(&import, ok, NULL, error);
}

const struct format jmh_format = {
    .name = "jmh",
    .is_json = true,
    .detect = detect,
    .read = read_document,
};
