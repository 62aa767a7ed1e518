/* Reads a record from JSON, refusing any key that it doesn't know. */
#include <math.h>

#include "record/record_json.h"
#include "util/bounds.h"
#include "util/digest.h"
#include "util/file.h"
#include "util/json_reader.h"

bool value_from_json(struct json_object *number, struct value *value)
{
    if (json_object_is_type(number, json_type_double)) {
        value->type = VALUE_REAL;
        value->real = json_object_get_double(number);
        return isfinite(value->real);
    }
    if (!json_object_is_type(number, json_type_int))
        return false;
    value->type = VALUE_SIGNED;
    value->signed_integer = json_object_get_int64(number);
    if (value->signed_integer >= 0) {
        value->type = VALUE_UNSIGNED;
        value->unsigned_integer = json_object_get_uint64(number);
    }
    return true;
}

static bool read_extra(struct json_object *object, char **extra, struct error *error)
{
    struct json_object *member = NULL;
    if (!json_get(object, "extra", json_type_object, OPTIONAL, &member, error))
        return false;
    *extra = member ? json_to_text(member) : NULL;
    return true;
}

static bool read_values(struct json_object *values, struct record *record, struct trial *trial,
                        struct error *error)
{
    json_object_object_foreach (values, name, number) {
        struct value value = {.metric = record_metric(record, name)};
        if (value_from_json(number, &value))
            trial_set(trial, value);
        else if (number && !json_is_number(number))
            return fail(error, "the value of \"%s\" must be a number", name);
        else
            record_mark_absent(record, name, "the record has no finite number for it");
    }
    return true;
}

static bool read_summary(struct json_object *object, struct trial *trial, struct error *error)
{
    struct summary *summary = trial->summary = allocate(1, sizeof *summary);
    summary->lower_bound = summary->upper_bound = NAN;
    struct json_object *bounds = NULL;
    if (!json_check_keys(object, JSON_KEYS("count", "bounds"), error) ||
        !json_get_u64(object, "count", OPTIONAL, &summary->count, error) ||
        !json_get(object, "bounds", json_type_array, OPTIONAL, &bounds, error))
        return false;
    double *ends[] = {&summary->lower_bound, &summary->upper_bound};
    for (size_t i = 0; bounds && i < 2; i++) {
        struct json_object *end = json_object_array_get_idx(bounds, i);
        if (json_object_array_length(bounds) != 2 || (end && !json_is_number(end)))
            return fail(error, "\"bounds\" must be two numbers");
        *ends[i] = end ? json_object_get_double(end) : NAN;
    }
    return true;
}

static bool read_outcome(struct json_object *outcome, struct record *record, struct trial *trial,
                         struct error *error)
{
    unsigned failed = 0;
    struct json_object *values = NULL;
    struct json_object *plain = NULL;
    struct json_object *summary = json_member(outcome, "summary");
    if (!json_check_keys(
            outcome, JSON_KEYS("status", "values", "reason", "summary", "notes", "plain"), error) ||
        !json_get_choice(outcome, "status", REQUIRED, JSON_KEYS("completed", "failed"), &failed,
                         error) ||
        !json_copy_text(outcome, "reason", failed ? REQUIRED : OPTIONAL, &trial->failure, error) ||
        !json_get(outcome, "values", json_type_object, failed ? OPTIONAL : REQUIRED, &values,
                  error) ||
        !json_get(outcome, "plain", json_type_object, OPTIONAL, &plain, error) ||
        !json_get_pairs(outcome, "notes", &trial->notes, error))
        return false;
    if (!failed && trial->failure)
        return fail(error, "a completed trial has no \"reason\"");
    struct trial control = {0};
    bool ok = !plain || read_values(plain, record, &control, error) || fail_within(error, "plain");
    trial->plain = control.values;
    return ok && (!values || read_values(values, record, trial, error)) &&
           (!summary || read_summary(summary, trial, error) || fail_within(error, "summary"));
}

bool trial_from_json(struct json_object *object, struct record *record, struct trial **trial,
                     struct error *error)
{
    const char *cell = "";
    uint64_t round = 0;
    uint64_t order = 0;
    unsigned side = 0;
    if (!json_get_text(object, "cell", REQUIRED, &cell, error) ||
        !json_get_u64(object, "round", REQUIRED, &round, error) ||
        !json_get_choice(object, "side", REQUIRED, side_names, &side, error) ||
        !json_get_u64(object, "order", REQUIRED, &order, error))
        return false;
    if (round < 1 || round > MOST_ROUNDS)
        return fail(error, "\"round\" is out of range: it must be from 1 to %d", MOST_ROUNDS);
    *trial = record_add_trial(record, record_cell(record, cell), (uint32_t)round, side, order);
    return true;
}

static bool read_trial(struct json_object *object, struct record *record, struct error *error)
{
    struct trial *trial = NULL;
    struct json_object *outcome = NULL;
    uint64_t host = 0;
    if (!json_check_keys(object,
                         JSON_KEYS("cell", "round", "side", "order", "outcome", "host", "extra"),
                         error) ||
        !trial_from_json(object, record, &trial, error) ||
        !json_get_u64(object, "host", OPTIONAL, &host, error) ||
        !json_get(object, "outcome", json_type_object, REQUIRED, &outcome, error))
        return false;
    if (host > 0 && host >= record->provenance.hosts.count)
        return fail(error, "\"host\" is not one of the record's hosts");
    trial->host = (uint32_t)host;
    return read_extra(object, &trial->extra, error) &&
           (read_outcome(outcome, record, trial, error) || fail_within(error, "outcome")) &&
           record_check_limits(record, error);
}

static bool read_metric(struct json_object *object, struct metric *metric, struct error *error)
{
    unsigned better = metric->better;
    unsigned source = metric->source;
    /* tare writes a source, and then no direction means that there is none. */
    if (json_member(object, "source"))
        better = BETTER_UNKNOWN;
    bool ok =
        json_check_keys(object, JSON_KEYS("unit", "better", "source", "exact", "absent"), error) &&
        json_copy_text(object, "unit", OPTIONAL, &metric->unit, error) &&
        json_get_choice(object, "better", OPTIONAL, direction_names, &better, error) &&
        json_get_choice(object, "source", OPTIONAL, metric_source_names, &source, error) &&
        json_get_bool(object, "exact", OPTIONAL, &metric->exact, error) &&
        json_copy_text(object, "absent", OPTIONAL, &metric->absent, error);
    metric->better = better;
    metric->source = source;
    return ok || fail_within(error, "metric \"%s\"", metric->name);
}

static bool read_metrics(struct json_object *document, struct record *record, struct error *error)
{
    struct json_object *metrics = NULL;
    if (!json_get(document, "metrics", json_type_object, OPTIONAL, &metrics, error))
        return false;
    if (!metrics)
        return true;
    json_object_object_foreach (metrics, name, object) {
        uint32_t index = record_metric(record, name);
        if (!record_check_limits(record, error) ||
            !read_metric(object, &record->metrics.items[index], error))
            return false;
        record_correct_guess(record, &record->metrics.items[index]);
    }
    return true;
}

static bool read_contract(struct json_object *object, struct record_contract *contract,
                          struct error *error)
{
    const char *text = NULL;
    const char *hex = NULL;
    if (!json_check_keys(object, JSON_KEYS("name", "sha256", "text", "hex"), error) ||
        !json_copy_text(object, "name", OPTIONAL, &contract->name, error) ||
        !json_get_text(object, "text", OPTIONAL, &text, error) ||
        !json_get_text(object, "hex", OPTIONAL, &hex, error) ||
        !json_copy_text(object, "sha256", text || hex ? REQUIRED : OPTIONAL, &contract->sha256,
                        error))
        return false;
    if (text)
        buffer_append_text(&contract->bytes, text);
    for (; hex && hex[0] && hex[1]; hex += 2)
        buffer_append_char(&contract->bytes, (char)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16));
    if (!contract->bytes.data)
        return true;
    struct digest digest = digest_bytes(contract->bytes.data, contract->bytes.length);
    return text_equals(digest.hex, contract->sha256) ||
           fail(error, "its text does not give its SHA-256, so it was changed after the run");
}

static bool read_listings(struct json_object *document, struct record *record, struct error *error)
{
    struct json_object *listed = NULL;
    if (!json_get(document, "listed", json_type_object, OPTIONAL, &listed, error))
        return false;
    if (!listed)
        return true;
    size_t cells = 0;
    json_object_object_foreach (listed, cell, names) {
        (void)names;
        struct listing *listing = vector_push(&record->listings);
        listing->cell = copy_text(cell);
        if (!json_get_texts(listed, cell, &listing->names, error))
            return fail_within(error, "listed");
        cells += listing->names.count;
        if (cells > MOST_CELLS || record->listings.count > MOST_CELLS)
            return fail(error, "listed: more than the limit of %d cells", MOST_CELLS);
    }
    return true;
}

static bool read_warnings(struct json_object *document, struct record *record, struct error *error)
{
    SCOPED(text_list) warnings = {0};
    bool ok = json_get_texts(document, "warnings", &warnings, error);
    VECTOR_EACH (warning, &warnings)
        record_warn(record, "%s", *warning);
    return ok;
}

static bool read_heading(struct json_object *document, struct record *record, struct error *error)
{
    unsigned format = 0;
    unsigned design = 0;
    bool complete = true;
    struct json_object *contract = json_member(document, "contract");
    bool ok =
        json_get_choice(document, "format", REQUIRED, JSON_KEYS(RECORD_FORMAT), &format, error) &&
        json_check_version(document, RECORD_FORMAT_VERSION, error) &&
        json_check_keys(document,
                        JSON_KEYS("format", "format_version", "design", "complete", "seed",
                                  "contract", "listed", "settings", "warnings", "extra", "metrics",
                                  "trials", "profiles", PROVENANCE_KEYS),
                        error) &&
        json_get_choice(document, "design", REQUIRED, design_names, &design, error) &&
        json_get_bool(document, "complete", OPTIONAL, &complete, error) &&
        json_get_u64(document, "seed", OPTIONAL, &record->seed, error) &&
        provenance_read(document, &record->provenance, error) &&
        json_get_pairs(document, "settings", &record->settings, error) &&
        read_warnings(document, record, error) && read_listings(document, record, error) &&
        read_extra(document, &record->extra, error) &&
        profiles_read(document, &record->profiles, error) &&
        (!contract || read_contract(contract, &record->contract, error) ||
         fail_within(error, "contract"));
    record->design = design;
    record->incomplete = !complete;
    record->has_seed = json_member(document, "seed") != NULL;
    return ok;
}

bool record_from_json(struct json_object *document, struct record *record, struct error *error)
{
    struct json_object *trials = NULL;
    if (!read_heading(document, record, error) || !read_metrics(document, record, error) ||
        !json_get(document, "trials", json_type_array, REQUIRED, &trials, error))
        return false;
    for (size_t i = 0; i < json_object_array_length(trials); i++)
        if (!read_trial(json_object_array_get_idx(trials, i), record, error))
            return fail_within(error, "trials[%zu]", i);
    return true;
}

bool record_parse_by_trial(const char *text, size_t length, struct record *record)
{
    SCOPED(buffer) heading = {0};
    OWNED struct json_spans trials = {0};
    struct error ignored;
    if (!json_split_array(text, length, "trials", &heading, &trials))
        return false;
    OWNED_JSON struct json_object *document =
        json_parse(buffer_text(&heading), heading.length, "", &ignored);
    bool ok = document && record_from_json(document, record, &ignored);
    for (size_t i = 0; ok && i < trials.count; i++) {
        OWNED_JSON struct json_object *trial =
            json_parse(trials.items[i].start, trials.items[i].length, "", &ignored);
        ok = trial && read_trial(trial, record, &ignored);
    }
    if (!ok)
        record_free(record);
    return ok;
}

bool record_parse(const char *text, size_t length, const char *name, struct record *record,
                  struct error *error)
{
    if (record_parse_by_trial(text, length, record))
        return true;
    OWNED_JSON struct json_object *document = json_parse(text, length, name, error);
    return document &&
           (record_from_json(document, record, error) || fail_within(error, "%s", name));
}

bool record_load(const char *folder, const char *name, struct record *record, struct error *error)
{
    SCOPED(buffer) text = {0};
    OWNED char *path = format_text("%s/%s", folder, name);
    return file_read_text_in(folder, name, &text, error) &&
           record_parse(buffer_text(&text), text.length, path, record, error);
}
