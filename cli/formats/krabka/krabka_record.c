/* Reads and writes krabka's record. */
#include <math.h>

#include "base/json_writer.h"
#include "formats/krabka/krabka.h"
#include "record/record_json.h"
#include "util/timestamp.h"

#define WORKLOAD_KEYS                                                                              \
    "sent", "consumed", "duplicates", "errors", "seconds", "records_per_second", "mib_per_second", \
        "latency_ms_p50", "latency_ms_p95", "latency_ms_p99"
enum { WHOLE_NUMBER_KEYS = 4 };

static const char *const workload_keys[] = {WORKLOAD_KEYS, NULL};
static const char *const outcome_keys[] = {"status", WORKLOAD_KEYS, "cpu_seconds", "peak_rss_bytes",
                                           NULL};

bool krabka_read_workload(struct json_object *result, struct record *record, struct trial *trial,
                          struct error *error)
{
    for (size_t i = 0; workload_keys[i]; i++) {
        uint32_t metric = record_metric(record, workload_keys[i]);
        record->metrics.items[metric].source = SOURCE_WORKLOAD;
        struct value value = {metric, .type = i < WHOLE_NUMBER_KEYS ? VALUE_UNSIGNED : VALUE_REAL};
        if (value.type == VALUE_REAL
                ? !json_get_double(result, workload_keys[i], REQUIRED, &value.real, error)
                : !json_get_u64(result, workload_keys[i], REQUIRED, &value.unsigned_integer, error))
            return false;
        trial_set(trial, value);
    }
    return true;
}

void krabka_set_use(struct record *record, struct trial *trial, struct resource_use use)
{
    double consumed = fmax(trial_get_named(record, trial, "consumed"), 1);
    trial_set_real(trial, record_metric(record, "cpu_seconds"), use.cpu_seconds);
    trial_set_unsigned(trial, record_metric(record, "peak_rss_bytes"), use.peak_rss_bytes);
    trial_set_real(trial, record_metric(record, "cpu_micros_per_record"),
                   use.cpu_seconds * 1e6 / consumed);
    trial_set_real(trial, record_metric(record, "peak_rss_mib"),
                   (double)use.peak_rss_bytes / 0x1p20);
}

static const struct {
    const char *key;
    size_t offset;
} provenance_keys[] = {
    {"mode", offsetof(struct provenance, mode)},
    {"reference_label", offsetof(struct provenance, subjects[SIDE_REFERENCE].label)},
    {"reference_revision", offsetof(struct provenance, subjects[SIDE_REFERENCE].revision)},
    {"reference_image", offsetof(struct provenance, subjects[SIDE_REFERENCE].image)},
    {"reference_image_digest", offsetof(struct provenance, subjects[SIDE_REFERENCE].image_digest)},
    {"candidate_label", offsetof(struct provenance, subjects[SIDE_CANDIDATE].label)},
    {"candidate_revision", offsetof(struct provenance, subjects[SIDE_CANDIDATE].revision)},
    {"candidate_image", offsetof(struct provenance, subjects[SIDE_CANDIDATE].image)},
    {"candidate_image_digest", offsetof(struct provenance, subjects[SIDE_CANDIDATE].image_digest)},
    {"client_image", offsetof(struct provenance, client_image)},
    {"client_image_digest", offsetof(struct provenance, client_image_digest)},
    {"started_at", offsetof(struct provenance, started_at)},
};

char **krabka_provenance_field(struct provenance *provenance, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(provenance_keys); i++)
        if (text_equals(key, provenance_keys[i].key))
            return (void *)((char *)provenance + provenance_keys[i].offset);
    return NULL;
}

static void require(struct text_list *lacking, const char *key, bool known)
{
    if (!known)
        text_list_add(lacking, key);
}

void krabka_list_lacking(const struct provenance *provenance, struct text_list *lacking)
{
    for (size_t i = 0; i < COUNT_OF(provenance_keys); i++) {
        char *const *text = (const void *)((const char *)provenance + provenance_keys[i].offset);
        require(lacking, provenance_keys[i].key, *text && **text);
    }
}

static void list_lacking(const struct record *record, struct text_list *lacking)
{
    require(lacking, "contract_name", record->contract.name);
    require(lacking, "contract_sha256", record->contract.sha256);
    krabka_list_lacking(&record->provenance, lacking);
    const struct host *host = record->provenance.hosts.items;
    require(lacking, "one host with its cpu_model, kernel and clock_ticks_per_second",
            record->provenance.hosts.count == 1 && host->cpu_model && host->kernel &&
                host->clock_ticks_per_second);
}

static bool check_nothing_lacks(const struct text_list *lacking, const char *lead,
                                struct error *error)
{
    SCOPED(buffer) names = {0};
    VECTOR_EACH (name, lacking)
        buffer_printf(&names, "%s%s", names.length ? ", " : "", *name);
    return !lacking->count || fail(error, "%s %s", lead, buffer_text(&names));
}

static bool read_outcome(struct json_object *outcome, struct record *record, struct trial *trial,
                         struct error *error)
{
    unsigned failed = 0;
    struct resource_use use = {0};
    if (!json_get_choice(outcome, "status", REQUIRED, JSON_KEYS("completed", "failed"), &failed,
                         error))
        return false;
    if (failed)
        return json_check_keys(outcome, JSON_KEYS("status", "reason"), error) &&
               json_copy_text(outcome, "reason", REQUIRED, &trial->failure, error);
    if (!json_check_keys(outcome, outcome_keys, error) ||
        !krabka_read_workload(outcome, record, trial, error) ||
        !json_get_double(outcome, "cpu_seconds", REQUIRED, &use.cpu_seconds, error) ||
        !json_get_u64(outcome, "peak_rss_bytes", REQUIRED, &use.peak_rss_bytes, error))
        return false;
    krabka_set_use(record, trial, use);
    return true;
}

static bool read_trial(struct json_object *object, struct record *record, struct error *error)
{
    struct trial *trial = NULL;
    struct json_object *outcome = NULL;
    return json_check_keys(object, JSON_KEYS("cell", "round", "side", "order", "outcome"), error) &&
           trial_from_json(object, record, &trial, error) &&
           json_get(object, "outcome", json_type_object, REQUIRED, &outcome, error) &&
           read_outcome(outcome, record, trial, error) && record_check_limits(record, error);
}

bool krabka_read_record(const struct input *input, struct record *record, struct error *error)
{
    struct json_object *document = input->document;
    struct json_object *trials = NULL;
    SCOPED(text_list) lacking = {0};
    unsigned mode;
    time_t started_at;
    record->design = DESIGN_ALTERNATING;
    if (!json_check_version(document, 1, error) ||
        !json_check_keys(document,
                         JSON_KEYS("format_version", "contract_name", "contract_sha256", "mode",
                                   "reference", "candidate", "client_image", "client_image_digest",
                                   "host", "started_at", "settings", "trials"),
                         error) ||
        !json_copy_text(document, "contract_name", REQUIRED, &record->contract.name, error) ||
        !json_copy_text(document, "contract_sha256", REQUIRED, &record->contract.sha256, error) ||
        !json_get_choice(document, "mode", REQUIRED, krabka_modes, &mode, error) ||
        !provenance_read(document, &record->provenance, error) ||
        !json_get_pairs(document, "settings", &record->settings, error) ||
        !json_get(document, "trials", json_type_array, REQUIRED, &trials, error))
        return false;
    list_lacking(record, &lacking);
    if (!check_nothing_lacks(&lacking, "the record lacks", error) ||
        !timestamp_parse(record->provenance.started_at, &started_at, error))
        return false;
    for (size_t i = 0; i < json_object_array_length(trials); i++)
        if (!read_trial(json_object_array_get_idx(trials, i), record, error))
            return fail_within(error, "trials[%zu]", i);
    return true;
}

/* krabka's CPU and memory are the brokers'; in a run of tare's those are the services'. */
static const struct value *find_value(const struct record *record, const struct trial *trial,
                                      const char *key)
{
    OWNED char *name = format_text("services.%s", key);
    const struct metric *metric = record_find_metric(record, name);
    if (!metric)
        metric = record_find_metric(record, key);
    return metric ? trial_find(trial, metric_index(record, metric)) : NULL;
}

static void write_trial(struct json_writer *json, const struct record *record,
                        const struct trial *trial, struct text_list *lacking)
{
    json_begin_object(json, NULL);
    trial_write_place(json, record, trial);
    json_begin_object(json, "outcome");
    json_write_string(json, "status", trial->failure ? "failed" : "completed");
    json_write_optional_string(json, "reason", trial->failure);
    for (const char *const *key = outcome_keys + 1; !trial->failure && *key; key++) {
        const struct value *value = find_value(record, trial, *key);
        if (value) {
            json_write_raw(json, *key, "");
            buffer_append_value(json->out, value);
        } else if (!text_list_has(lacking, *key)) {
            text_list_add(lacking, *key);
        }
    }
    json_end_object(json);
    json_end_object(json);
}

static void write_provenance(struct json_writer *json, const struct provenance *provenance)
{
    json_write_string(json, "mode", provenance->mode);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const struct subject *own = &provenance->subjects[side];
        subject_write(json, side_names[side],
                      &(struct subject){.label = own->label,
                                        .revision = own->revision,
                                        .image = own->image,
                                        .image_digest = own->image_digest});
    }
    json_write_string(json, "client_image", provenance->client_image);
    json_write_string(json, "client_image_digest", provenance->client_image_digest);
    VECTOR_EACH (host, &provenance->hosts) {
        json_begin_object(json, "host");
        json_write_string(json, "cpu_model", host->cpu_model);
        json_write_u64(json, "logical_cpus", host->logical_cpus);
        json_write_u64(json, "memory_bytes", host->memory_bytes);
        json_write_u64(json, "disk_available_bytes", host->disk_available_bytes);
        json_write_string(json, "kernel", host->kernel);
        json_write_u64(json, "clock_ticks_per_second", host->clock_ticks_per_second);
        json_end_object(json);
    }
    json_write_string(json, "started_at", provenance->started_at);
}

bool krabka_write_record(const struct record *record, struct buffer *out, struct error *error)
{
    SCOPED(text_list) lacking = {0};
    list_lacking(record, &lacking);
    struct json_writer json = {.out = out, .expand_depth = 4};
    json_begin_object(&json, NULL);
    json_write_u64(&json, "format_version", 1);
    json_write_string(&json, "contract_name", record->contract.name);
    json_write_string(&json, "contract_sha256", record->contract.sha256);
    write_provenance(&json, &record->provenance);
    json_begin_object(&json, "settings");
    VECTOR_EACH (setting, &record->settings)
        json_write_string(&json, setting->key, setting->value);
    json_end_object(&json);
    json_begin_array(&json, "trials");
    VECTOR_EACH (trial, &record->trials)
        write_trial(&json, record, trial, &lacking);
    json_end_array(&json);
    json_end_object(&json);
    return check_nothing_lacks(&lacking, "krabka's record needs what this one lacks:", error);
}
