/* Gives a contract that was built from flags the text that a record keeps. */
#include <math.h>

#include "base/json_writer.h"
#include "base/number.h"
#include "contract/contract.h"
#include "contract/contract_keys.h"

static void write_keys(struct json_writer *json, const char *name, const struct key *key,
                       const void *owner);

static void write_with_suffix(struct json_writer *json, const char *key, double value,
                              const char *suffix)
{
    SCOPED(buffer) text = {0};
    buffer_append_double(&text, value);
    buffer_append_text(&text, suffix);
    json_write_string(json, key, buffer_text(&text));
}

static void write_percent(struct json_writer *json, const char *key, double fraction)
{
    /* 0.07 times 100 is 7.000000000000001; what was typed was 7. */
    double rounded = round(fraction * 1e10) / 1e8;
    write_with_suffix(json, key, rounded / 100 == fraction ? rounded : fraction * 100, "%");
}

static void write_single(struct json_writer *json, const struct key *key, const void *field)
{
    static const char *const suffixes[] = {[UNIT_COUNT] = "",
                                           [UNIT_SECONDS] = "s",
                                           [UNIT_BYTES] = "B",
                                           [UNIT_PER_SECOND] = "/s",
                                           [UNIT_BYTES_PER_SECOND] = "B/s"};
    char *const *text = field;
    const double *number = field;
    const struct amount *amount = field;
    const enum direction *better = field;
    enum key_type type = key->type;
    if (type == KEY_TEXT || (type == KEY_ID && *text && contract_id_is_plain(*text)) ||
        (type == KEY_FREE_ID && *text && !contract_id_is_plain(*text)))
        json_write_optional_string(json, key->name, *text);
    else if (type == KEY_BOOL || (type == KEY_SWITCH && *(const bool *)field))
        json_write_bool(json, key->name, *(const bool *)field);
    else if (type == KEY_COUNT)
        json_write_u64(json, key->name, *(const uint64_t *)field);
    else if (type == KEY_NUMBER)
        json_write_double(json, key->name, *number);
    else if (type == KEY_PERCENT && !isnan(*number))
        write_percent(json, key->name, *number);
    else if (type == KEY_DURATION && *number > 0)
        write_with_suffix(json, key->name, *number, "s");
    else if (type == KEY_AMOUNT && amount->given)
        write_with_suffix(json, key->name, amount->value, suffixes[amount->unit]);
    else if (type == KEY_RULE)
        json_write_string(json, key->name, (*(const struct rule *const *)field)->name);
    else if (type == KEY_DIRECTION && *better != BETTER_UNKNOWN)
        json_write_string(json, key->name, direction_names[*better]);
}

static void write_value(struct json_writer *json, const struct key *key, const void *field)
{
    const struct contract *contract = field;
    const struct contract_cell *cell = field;
    const struct text_pairs *env = field;
    const struct budgets *budgets = field;
    enum key_type type = key->type;
    if (type < KEY_ROUNDS) {
        write_single(json, key, field);
    } else if (type == KEY_ROUNDS || type == KEY_SIDE) {
        write_keys(json, key->name, type == KEY_SIDE ? side_keys : round_keys, field);
    } else if (type == KEY_ACCEPT && contract->accept.count) {
        json_begin_array(json, key->name);
        VECTOR_EACH (acceptance, &contract->accept)
            if (isnan(acceptance->max_worse) && !acceptance->reason)
                json_write_string(json, NULL, acceptance->pattern);
            else
                write_keys(json, NULL, accept_keys, acceptance);
        json_end_array(json);
    } else if (type == KEY_BUDGETED && cell->has_budgeted) {
        json_write_strings(json, key->name, cell->budgeted.items, cell->budgeted.count);
    } else if (type == KEY_ENV && env->count) {
        json_begin_object(json, key->name);
        VECTOR_EACH (pair, env)
            json_write_string(json, pair->key, pair->value);
        json_end_object(json);
    } else if (type == KEY_EXPECT && cell->expect.count) {
        json_begin_object(json, key->name);
        VECTOR_EACH (expectation, &cell->expect)
            json_write_double(json, expectation->metric, expectation->value);
        json_end_object(json);
    } else if (type == KEY_METRICS && cell->metrics.count) {
        json_begin_object(json, key->name);
        VECTOR_EACH (metric, &cell->metrics)
            write_keys(json, metric->name, metric_keys, metric);
        json_end_object(json);
    } else if (type == KEY_BUDGETS && budgets->count) {
        json_begin_object(json, key->name);
        VECTOR_EACH (budget, budgets)
            write_keys(json, budget->metric, budget_keys, budget);
        json_end_object(json);
    } else if (type == KEY_SERVICES && contract->services.count) {
        json_begin_array(json, key->name);
        VECTOR_EACH (service, &contract->services)
            write_keys(json, NULL, service_keys, service);
        json_end_array(json);
    } else if (type == KEY_CELLS) {
        json_begin_array(json, key->name);
        VECTOR_EACH (each, &contract->cells)
            write_keys(json, NULL, cell_keys, each);
        json_end_array(json);
    }
}

static void write_keys(struct json_writer *json, const char *name, const struct key *key,
                       const void *owner)
{
    json_begin_object(json, name);
    for (; key->name; key++)
        write_value(json, key, (const char *)owner + key->offset);
    json_end_object(json);
}

void contract_to_json(const struct contract *contract, struct buffer *out)
{
    write_keys(&(struct json_writer){.out = out, .expand_depth = 2}, NULL, contract_keys, contract);
}

bool contract_seal(struct contract *contract, struct error *error)
{
    buffer_truncate(&contract->bytes, 0);
    contract_to_json(contract, &contract->bytes);
    SCOPED(contract) read_back = {0};
    bool ok = contract_parse(contract->bytes.data, contract->bytes.length, NULL, &read_back, error);
    contract->digest = read_back.digest;
    return ok;
}
