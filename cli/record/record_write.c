/* Writes a record as JSON, a trial to a line. */
#include "base/json_writer.h"
#include "base/utf8.h"
#include "record/record_json.h"
#include "util/file.h"

static void write_pairs(struct json_writer *json, const char *key, const struct text_pairs *pairs)
{
    if (!pairs->count)
        return;
    json_begin_object(json, key);
    VECTOR_EACH (pair, pairs)
        json_write_string(json, pair->key, pair->value);
    json_end_object(json);
}

static void write_contract(struct json_writer *json, const struct record_contract *contract)
{
    if (!contract->name && !contract->sha256)
        return;
    json_begin_object(json, "contract");
    json_write_optional_string(json, "name", contract->name);
    json_write_optional_string(json, "sha256", contract->sha256);
    const struct buffer *bytes = &contract->bytes;
    if (strlen(buffer_text(bytes)) == bytes->length &&
        utf8_is_valid(buffer_text(bytes), bytes->length)) {
        json_write_optional_string(json, "text", bytes->data);
    } else {
        /* A contract saved as UTF-16 must come back byte for byte, to give its digest. */
        SCOPED(buffer) hex = {0};
        for (size_t i = 0; i < bytes->length; i++)
            buffer_printf(&hex, "%02x", (unsigned char)bytes->data[i]);
        json_write_string(json, "hex", buffer_text(&hex));
    }
    json_end_object(json);
}

static void write_metric(struct json_writer *json, const struct metric *metric)
{
    json_begin_object(json, metric->name);
    json_write_string(json, "unit", metric->unit);
    if (metric->better != BETTER_UNKNOWN)
        json_write_string(json, "better", direction_names[metric->better]);
    if (metric->source != SOURCE_UNKNOWN)
        json_write_string(json, "source", metric_source_names[metric->source]);
    if (metric->exact)
        json_write_bool(json, "exact", true);
    json_write_optional_string(json, "absent", metric->absent);
    json_end_object(json);
}

static void write_values(struct json_writer *json, const char *key, const struct record *record,
                         const struct values *values)
{
    json_begin_object(json, key);
    VECTOR_EACH (value, values) {
        json_write_raw(json, record->metrics.items[value->metric].name, "");
        buffer_append_value(json->out, value);
    }
    json_end_object(json);
}

static void write_outcome(struct json_writer *json, const struct record *record,
                          const struct trial *trial)
{
    record_begin_outcome(json, trial->failure);
    if (!trial->failure || trial->values.count)
        write_values(json, "values", record, &trial->values);
    if (trial->plain.count)
        write_values(json, "plain", record, &trial->plain);
    if (trial->summary) {
        json_begin_object(json, "summary");
        if (trial->summary->count)
            json_write_u64(json, "count", trial->summary->count);
        json_begin_array(json, "bounds");
        json_write_double(json, NULL, trial->summary->lower_bound);
        json_write_double(json, NULL, trial->summary->upper_bound);
        json_end_array(json);
        json_end_object(json);
    }
    write_pairs(json, "notes", &trial->notes);
    json_end_object(json);
}

void trial_write_place(struct json_writer *json, const struct record *record,
                       const struct trial *trial)
{
    record_write_place(json, record->cells.items[trial->cell].name, trial->round, trial->side,
                       trial->order);
}

static void write_trials(struct json_writer *json, const struct record *record, size_t first,
                         size_t count)
{
    json_begin_array(json, "trials");
    for (size_t i = first; i < first + count; i++) {
        const struct trial *trial = &record->trials.items[i];
        json_begin_object(json, NULL);
        trial_write_place(json, record, trial);
        if (record->provenance.hosts.count > 1)
            json_write_u64(json, "host", trial->host);
        write_outcome(json, record, trial);
        if (trial->extra)
            json_write_raw(json, "extra", trial->extra);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_warnings(struct json_writer *json, const struct record *record)
{
    if (record->warnings.count)
        json_write_strings(json, "warnings", record->warnings.items, record->warnings.count);
}

void record_to_json(const struct record *record, struct buffer *out)
{
    struct json_writer json = {.out = out, .expand_depth = 2};
    record_begin(&json, design_names[record->design]);
    json_write_bool(&json, "complete", !record->incomplete);
    if (record->has_seed)
        json_write_u64(&json, "seed", record->seed);
    provenance_write(&json, &record->provenance);
    write_contract(&json, &record->contract);
    if (record->listings.count) {
        json_begin_object(&json, "listed");
        VECTOR_EACH (listing, &record->listings)
            json_write_strings(&json, listing->cell, listing->names.items, listing->names.count);
        json_end_object(&json);
    }
    write_pairs(&json, "settings", &record->settings);
    write_warnings(&json, record);
    if (record->extra)
        json_write_raw(&json, "extra", record->extra);
    json_begin_object(&json, "metrics");
    VECTOR_EACH (metric, &record->metrics)
        write_metric(&json, metric);
    json_end_object(&json);
    write_trials(&json, record, 0, record->trials.count);
    profiles_write(&json, &record->profiles);
    json_end_object(&json);
}

void record_trials_to_json(const struct record *record, size_t first, size_t count,
                           struct buffer *out)
{
    struct json_writer json = {.out = out, .expand_depth = 2};
    record_begin(&json, design_names[record->design]);
    write_warnings(&json, record);
    json_begin_object(&json, "metrics");
    for (uint32_t metric = 0; metric < record->metrics.count; metric++) {
        bool wanted = record->metrics.items[metric].absent != NULL;
        for (size_t i = first; !wanted && i < first + count; i++)
            wanted = trial_find(&record->trials.items[i], metric) != NULL;
        if (wanted)
            write_metric(&json, &record->metrics.items[metric]);
    }
    json_end_object(&json);
    write_trials(&json, record, first, count);
    json_end_object(&json);
}

bool record_save(const struct record *record, const char *path, struct error *error)
{
    SCOPED(buffer) text = {0};
    record_to_json(record, &text);
    return file_write(path, &text, error);
}
