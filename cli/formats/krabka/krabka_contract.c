/* Reads krabka's contract as a contract under the spread rule. */
#include <inttypes.h>

#include "formats/krabka/krabka.h"
#include "util/file.h"

const char *const krabka_modes[] = {"before_after", "pinned_kafka", NULL};
const char *const krabka_metrics[] = {"records_per_second",
                                      "latency_ms_p50",
                                      "latency_ms_p95",
                                      "latency_ms_p99",
                                      "cpu_micros_per_record",
                                      "peak_rss_mib",
                                      NULL};

static bool get_at_least(struct json_object *object, const char *key, uint64_t least,
                         uint64_t *value, struct error *error)
{
    return json_get_u64(object, key, REQUIRED, value, error) &&
           (*value >= least || fail(error, "\"%s\" must be at least %" PRIu64, key, least));
}

static bool check_cluster(struct json_object *cluster, struct error *error)
{
    uint64_t brokers = 0;
    uint64_t replicas = 0;
    uint64_t in_sync = 0;
    return json_check_keys(
               cluster, JSON_KEYS("brokers", "replication_factor", "min_insync_replicas"), error) &&
           json_get_u64(cluster, "brokers", REQUIRED, &brokers, error) &&
           json_get_u64(cluster, "replication_factor", REQUIRED, &replicas, error) &&
           json_get_u64(cluster, "min_insync_replicas", REQUIRED, &in_sync, error) &&
           ((in_sync > 0 && in_sync <= replicas && replicas <= brokers) ||
            fail(error, "it needs 0 < min_insync_replicas <= replication_factor <= brokers"));
}

static bool get_share(struct json_object *object, const char *key, double whole, double *share,
                      struct error *error)
{
    if (!json_get_double(object, key, REQUIRED, share, error))
        return false;
    *share /= whole;
    return *share >= 0 || fail(error, "\"%s\" must not be negative", key);
}

static bool read_budget(struct json_object *object, struct budget *budget, struct error *error)
{
    budget->better = metric_meaning_of(budget->metric).better;
    return json_check_keys(
               object, JSON_KEYS("materiality_percent", "spread_multiplier", "max_spread_percent"),
               error) &&
           get_share(object, "materiality_percent", 100, &budget->max_worse, error) &&
           get_share(object, "spread_multiplier", 1, &budget->spread_multiplier, error) &&
           get_share(object, "max_spread_percent", 100, &budget->max_spread, error);
}

static bool read_budgets(struct json_object *budgets, struct contract *contract,
                         struct error *error)
{
    if (!json_check_keys(budgets, krabka_metrics, error))
        return false;
    json_object_object_foreach (budgets, metric, object)
        if (!read_budget(object, budgets_add(&contract->budgets, metric), error))
            return fail_within(error, "%s", metric);
    return true;
}

static bool read_modes(struct json_object *modes, struct contract *contract, struct error *error)
{
    if (!json_check_keys(modes, krabka_modes, error))
        return false;
    for (const char *const *name = krabka_modes; *name; name++) {
        struct json_object *mode = NULL;
        bool gated = true;
        if (!json_get(modes, *name, json_type_object, REQUIRED, &mode, error))
            return false;
        if (!json_check_keys(mode, JSON_KEYS("gate_performance"), error) ||
            !json_get_bool(mode, "gate_performance", REQUIRED, &gated, error))
            return fail_within(error, "%s", *name);
        if (!gated)
            text_list_add(&contract->ungated_modes, *name);
    }
    return true;
}

static bool read_budgeted(struct json_object *names, const struct contract *contract,
                          struct contract_cell *cell, struct error *error)
{
    cell->has_budgeted = true;
    for (size_t i = 0; i < json_object_array_length(names); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(names, i));
        unsigned metric;
        if (!text_choose(name ? name : "null", krabka_metrics, &metric, error))
            return fail_within(error, "\"budgeted\"");
        text_list_add(&cell->budgeted, name);
        if (!contract_find_budget(contract, cell, name))
            return fail(error, "%s is budgeted, but has no budget", name);
    }
    return true;
}

static bool read_cell(struct json_object *object, struct contract *contract, struct error *error)
{
    struct contract_cell *cell = vector_push(&contract->cells);
    struct json_object *budgeted = NULL;
    const char *text = NULL;
    uint64_t records = 0;
    uint64_t number = 0;
    if (!json_check_keys(object,
                         JSON_KEYS("id", "record_bytes", "payload", "compression", "partitions",
                                   "records", "rate", "idle_seconds", "timeout_seconds",
                                   "budgeted"),
                         error) ||
        !json_copy_text(object, "id", REQUIRED, &cell->id, error) ||
        !get_at_least(object, "record_bytes", 16, &number, error) ||
        !json_get_text(object, "payload", REQUIRED, &text, error) ||
        !json_get_text(object, "compression", REQUIRED, &text, error) ||
        !get_at_least(object, "partitions", 1, &number, error) ||
        !get_at_least(object, "records", 1, &records, error) ||
        (json_member(object, "rate") && !get_at_least(object, "rate", 1, &number, error)) ||
        !json_get_u64(object, "idle_seconds", OPTIONAL, &number, error) ||
        !get_at_least(object, "timeout_seconds", 1, &number, error) ||
        !json_get(object, "budgeted", json_type_array, REQUIRED, &budgeted, error))
        return false;
    if (!contract_id_is_plain(cell->id))
        return fail(error, "the id \"%s\" may hold only a-z, 0-9 and -", cell->id);
    static const char *const counts[] = {"sent", "consumed", "duplicates", "errors"};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        *vector_push(&cell->expect) =
            (struct expectation){copy_text(counts[i]), i < 2 ? (double)records : 0};
    return read_budgeted(budgeted, contract, cell, error);
}

static bool read_cells(struct json_object *cells, struct contract *contract, struct error *error)
{
    size_t count = json_object_array_length(cells);
    bool ok = (count >= 1 && count <= MOST_CELLS) ||
              fail(error, "\"cells\" needs at least one cell, and at most %d", MOST_CELLS);
    SCOPED(name_table) ids = {0};
    for (size_t i = 0; ok && i < count; i++)
        ok = (read_cell(json_object_array_get_idx(cells, i), contract, error) &&
              (name_table_intern(&ids, contract->cells.items[i].id) == i ||
               fail(error, "the id \"%s\" is repeated", contract->cells.items[i].id))) ||
             fail_within(error, "cells[%zu]", i);
    return ok;
}

static bool read_document(struct json_object *document, struct contract *contract,
                          struct error *error)
{
    struct json_object *part = NULL;
    const char *image = NULL;
    return json_check_version(document, 1, error) &&
           json_check_keys(document,
                           JSON_KEYS("format_version", "name", "rounds", "cluster", "kafka_image",
                                     "cells", "budgets", "modes"),
                           error) &&
           json_copy_text(document, "name", REQUIRED, &contract->name, error) &&
           get_at_least(document, "rounds", 3, &contract->rounds.most, error) &&
           (contract->rounds.most <= MOST_ROUNDS ||
            fail(error, "\"rounds\" must be at most %d", MOST_ROUNDS)) &&
           json_get_text(document, "kafka_image", REQUIRED, &image, error) &&
           json_get(document, "cluster", json_type_object, REQUIRED, &part, error) &&
           (check_cluster(part, error) || fail_within(error, "cluster")) &&
           json_get(document, "budgets", json_type_object, REQUIRED, &part, error) &&
           (read_budgets(part, contract, error) || fail_within(error, "budgets")) &&
           json_get(document, "modes", json_type_object, REQUIRED, &part, error) &&
           (read_modes(part, contract, error) || fail_within(error, "modes")) &&
           json_get(document, "cells", json_type_array, REQUIRED, &part, error) &&
           read_cells(part, contract, error);
}

/* krabka counts `order` over the whole run. */
static bool check_record(const struct record *record, struct error *error)
{
    return record_check_orders(record, NULL, error);
}

static const struct dialect dialect = {
    .runs_past_failure = true,
    .refuses_noise = true,
    .has_spare_budgets = true,
    .shown_metrics = krabka_metrics,
    .check_record = check_record,
};

bool contract_parse_any(const char *bytes, size_t length, const char *name,
                        struct contract *contract, struct error *error)
{
    SCOPED(buffer) text = {0};
    buffer_append(&text, bytes, length);
    OWNED_JSON struct json_object *document =
        text_decode(&text, error) ? json_parse(buffer_text(&text), text.length, name, error) : NULL;
    /* Broken JSON is told by a key, so that its error is not one about tare's keys. */
    bool is_krabkas = document
                          ? json_member(document, "format_version") ||
                                json_member(document, "cluster") || json_member(document, "modes")
                          : memmem(bytes, length, "\"min_insync_replicas\"", 21) != NULL;
    if (!is_krabkas)
        return contract_parse(bytes, length, name, contract, error);
    contract_init(contract);
    contract->rule = &spread_rule;
    contract->dialect = dialect;
    buffer_append(&contract->bytes, bytes, length);
    contract->digest = digest_bytes(bytes, length);
    bool ok =
        document && (read_document(document, contract, error) || fail_within(error, "%s", name));
    contract->rounds.least = contract->rounds.most;
    return ok;
}
