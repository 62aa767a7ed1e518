/* Reads and checks a contract written in YAML or JSON. */
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "contract/contract.h"
#include "contract/contract_keys.h"
#include "util/bounds.h"
#include "util/yaml_reader.h"

struct reader {
    struct yaml_file file;
    struct contract *contract;
    struct name_table cell_ids;
    struct yaml_entries cell_nodes;
    const yaml_node_t *rounds_node;
    struct error *error;
};

#define refuse(reader, node, ...) yaml_fail(&(reader)->file, node, (reader)->error, __VA_ARGS__)

static bool read_keys(struct reader *reader, const yaml_node_t *node, const struct key *keys,
                      void *owner);

static bool read_bool(const char *text, bool *value, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return fail(error, "expected true or false, not \"%s\"", text);
}

static bool read_id(enum key_type type, const char *text, char **id, struct error *error)
{
    if (*id)
        return fail(error, "a cell has an \"id\" or a \"name\", not both");
    if (!*text || strlen(text) > MOST_NAME_BYTES)
        return fail(error, "it must have 1 to %d bytes", MOST_NAME_BYTES);
    if (type == KEY_ID && !contract_id_is_plain(text))
        return fail(error, "\"%s\" may hold only a-z, 0-9 and -", text);
    *id = copy_text(text);
    return true;
}

static bool store_text(enum key_type type, const char *text, void *field, struct error *error)
{
    unsigned choice = 0;
    bool ok = true;
    switch (type) {
    case KEY_ID:
    case KEY_FREE_ID:
        return read_id(type, text, field, error);
    case KEY_BOOL:
    case KEY_SWITCH:
        return read_bool(text, field, error);
    case KEY_COUNT:
        return parse_count(text, field, error);
    case KEY_NUMBER:
        return parse_number(text, field, error) &&
               (*(double *)field >= 0 || fail(error, "it must not be negative"));
    case KEY_PERCENT:
        return parse_percent(text, field, error);
    case KEY_DURATION:
        return parse_duration(text, field, error) &&
               (*(double *)field > 0 || fail(error, "it must be above 0"));
    case KEY_AMOUNT:
        return parse_amount(text, field, error);
    case KEY_RULE:
        return rule_find(text, field, error);
    case KEY_DIRECTION:
        ok = text_choose(text, direction_names + BETTER_LOWER, &choice, error);
        *(enum direction *)field = BETTER_LOWER + choice;
        return ok;
    default:
        replace_text(field, text);
        return true;
    }
}

static bool read_single(struct reader *reader, const struct yaml_entry *entry, enum key_type type,
                        void *field)
{
    const char *text = yaml_get_text(&reader->file, entry->value, reader->error);
    if (!text || store_text(type, text, field, reader->error))
        return text != NULL;
    error_prefix(reader->error, "%s", entry->key);
    return yaml_fail_at(&reader->file, entry->value, reader->error);
}

static bool read_rounds(struct reader *reader, const struct yaml_entry *entry,
                        struct round_limits *rounds)
{
    reader->rounds_node = entry->value;
    struct round_limits given = {UINT64_MAX, UINT64_MAX};
    if (entry->value->type == YAML_SCALAR_NODE) {
        if (!read_single(reader, entry, KEY_COUNT, &rounds->least))
            return false;
        rounds->most = rounds->least;
    } else if (!read_keys(reader, entry->value, round_keys, &given)) {
        return false;
    }
    /* An end that is left out gives way to the one that is written. */
    if (given.least != UINT64_MAX)
        rounds->least = given.least;
    if (given.most != UINT64_MAX)
        rounds->most = given.most;
    if (rounds->least > rounds->most && given.least == UINT64_MAX)
        rounds->least = rounds->most;
    if (rounds->least > rounds->most && given.most == UINT64_MAX)
        rounds->most = rounds->least;
    if (rounds->least < 1 || rounds->most > MOST_ROUNDS)
        return refuse(reader, entry->value, "rounds must be from 1 to %d", MOST_ROUNDS);
    return rounds->least <= rounds->most ||
           refuse(reader, entry->value, "the least rounds (%" PRIu64 ") are more than the most",
                  rounds->least);
}

static bool read_budget(struct reader *reader, const struct yaml_entry *entry,
                        struct budgets *budgets)
{
    struct budget *budget = budgets_add(budgets, entry->key);
    if (!text_equals(budget->metric, entry->key) || metric_name_is_reserved(entry->key))
        for (const struct budget *other = budgets->items; other < budget; other++)
            if (text_equals(other->metric, budget->metric))
                return refuse(reader, entry->key_node, "%s has a budget already", budget->metric);
    if (!(entry->value->type == YAML_SCALAR_NODE
              ? read_single(reader, entry, KEY_PERCENT, &budget->max_worse)
              : read_keys(reader, entry->value, budget_keys, budget)))
        return false;
    if (isnan(budget->max_worse) && !budget->limit.given) {
        if (!budget->exact)
            return refuse(reader, entry->key_node,
                          "the budget for %s needs \"max_worse\" or \"limit\"", entry->key);
        budget->max_worse = 0;
    }
    return budget_check_by_name(budget, reader->error) ||
           yaml_fail_at(&reader->file, entry->value, reader->error);
}

static bool read_service(struct reader *reader, const yaml_node_t *node)
{
    struct contract_service *service = vector_push(&reader->contract->services);
    if (!read_keys(reader, node, service_keys, service))
        return false;
    if (!service->name || !*service->name || strpbrk(service->name, "./ *"))
        return refuse(reader, node,
                      "a service needs a \"name\", with no dot, slash, star or space");
    for (const struct contract_service *other = reader->contract->services.items; other < service;
         other++)
        if (text_equals(other->name, service->name))
            return refuse(reader, node, "the service name \"%s\" is repeated", service->name);
    return service->start || service->snapshot || service->metrics ||
           refuse(reader, node, "the service \"%s\" needs \"start\", \"snapshot\" or \"metrics\"",
                  service->name);
}

static bool read_cell(struct reader *reader, const struct yaml_entry *entry)
{
    size_t index = reader->contract->cells.count;
    if (index == MOST_CELLS)
        return refuse(reader, entry->value, "more than the limit of %d cells", MOST_CELLS);
    struct contract_cell *cell = vector_push(&reader->contract->cells);
    *vector_push(&reader->cell_nodes) = *entry;
    cell->line = entry->value->start_mark.line + 1;
    if (!read_keys(reader, entry->value, cell_keys, cell))
        return false;
    if (!cell->id)
        return refuse(reader, entry->value, "a cell needs an \"id\"");
    if (cell->conclude && cell->cleanup)
        return refuse(reader, entry->value,
                      "\"cleanup\" is the older name of \"conclude\", which runs after each trial; "
                      "give one, and use \"teardown\" for after the last");
    bool parses = cell->suite != NULL;
    struct error names_a_format;
    if (!cell->parse || read_bool(cell->parse, &parses, &names_a_format))
        replace_text(&cell->parse, parses || cell->suite ? "auto" : NULL);
    return name_table_intern(&reader->cell_ids, cell->id) == index ||
           refuse(reader, entry->value, "the cell id \"%s\" is repeated", cell->id);
}

static bool read_acceptance(struct reader *reader, const yaml_node_t *node)
{
    struct acceptance *acceptance = vector_push(&reader->contract->accept);
    acceptance->max_worse = NAN;
    if (node->type == YAML_MAPPING_NODE)
        return read_keys(reader, node, accept_keys, acceptance) &&
               (acceptance->pattern || refuse(reader, node, "an acceptance needs a \"pattern\""));
    const char *text = yaml_get_text(&reader->file, node, reader->error);
    return text && (acceptance_parse(text, acceptance, reader->error) ||
                    yaml_fail_at(&reader->file, node, reader->error));
}

/* Their short names wait for the cells, which may come later in the text. */
static void settle_acceptances(struct contract *contract)
{
    OWNED struct acceptances written = contract->accept;
    contract->accept = (struct acceptances){0};
    VECTOR_EACH (acceptance, &written)
        (void)contract_accept(contract, *acceptance);
}

static bool read_item(struct reader *reader, const struct yaml_entry *item, enum key_type type,
                      void *field)
{
    struct contract_cell *cell = field;
    if (type == KEY_BUDGETS)
        return read_budget(reader, item, field);
    if (type == KEY_METRICS) {
        struct own_metric *metric = vector_push(&cell->metrics);
        metric->name = metric_expand_short_name(item->key);
        return read_keys(reader, item->value, metric_keys, metric);
    }
    if (type == KEY_SERVICES)
        return read_service(reader, item->value);
    if (type == KEY_ACCEPT)
        return read_acceptance(reader, item->value);
    if (type == KEY_CELLS)
        return read_cell(reader, item);
    const char *text = yaml_get_text(&reader->file, item->value, reader->error);
    if (!text)
        return false;
    if (type == KEY_BUDGETED) {
        *vector_push(&cell->budgeted) = metric_expand_short_name(text);
    } else if (type == KEY_ENV) {
        if (!*item->key || strchr(item->key, '='))
            return refuse(reader, item->key_node, "\"%s\" can't name a variable", item->key);
        *vector_push((struct text_pairs *)field) =
            (struct text_pair){copy_text(item->key), copy_text(text)};
    } else {
        struct expectation *expectation = vector_push(&cell->expect);
        expectation->metric = copy_text(item->key);
        return parse_number(text, &expectation->value, reader->error) ||
               yaml_fail_at(&reader->file, item->value, reader->error);
    }
    return true;
}

static bool read_value(struct reader *reader, const struct yaml_entry *entry, enum key_type type,
                       void *field)
{
    if (yaml_is_null(entry->value))
        return true;
    if (type == KEY_ROUNDS)
        return read_rounds(reader, entry, field);
    if (type == KEY_SIDE)
        return read_keys(reader, entry->value, side_keys, field);
    if (type < KEY_ROUNDS)
        return read_single(reader, entry, type, field);
    if (type == KEY_BUDGETED)
        ((struct contract_cell *)field)->has_budgeted = true;
    OWNED struct yaml_entries items = {0};
    bool ok = type == KEY_ENV || type == KEY_EXPECT || type == KEY_METRICS || type == KEY_BUDGETS
                  ? yaml_get_mapping(&reader->file, entry->value, &items, reader->error)
                  : yaml_get_list(&reader->file, entry->value, &items, reader->error);
    if (ok && type != KEY_CELLS && items.count > MOST_LIST_ITEMS)
        ok = refuse(reader, entry->value, "%s: more than the limit of %d items", entry->key,
                    MOST_LIST_ITEMS);
    VECTOR_EACH (item, &items)
        ok = ok && read_item(reader, item, type, field);
    return ok;
}

static bool read_entry(struct reader *reader, const struct yaml_entry *entry,
                       const struct key *keys, void *owner)
{
    struct suggestion suggestion = {.typed = entry->key};
    for (const struct key *key = keys; key->name; key++)
        if (text_equals(key->name, entry->key))
            return read_value(reader, entry, key->type, (char *)owner + key->offset);
    SCOPED(buffer) known = {0};
    for (const struct key *key = keys; key->name; key++) {
        suggestion_offer(&suggestion, key->name);
        buffer_printf(&known, "%s%s", known.length ? ", " : "; known here: ", key->name);
    }
    error_set(reader->error, "unknown key \"%s\"%s", entry->key,
              suggestion.nearest ? suggestion_hint(&suggestion).text : buffer_text(&known));
    return yaml_fail_at(&reader->file, entry->key_node, reader->error);
}

static bool read_keys(struct reader *reader, const yaml_node_t *node, const struct key *keys,
                      void *owner)
{
    OWNED struct yaml_entries entries = {0};
    bool ok = yaml_get_mapping(&reader->file, node, &entries, reader->error);
    VECTOR_EACH (entry, &entries)
        ok = ok && read_entry(reader, entry, keys, owner);
    return ok;
}

static bool check_budgeted(struct reader *reader, const struct contract_cell *cell,
                           const yaml_node_t *node)
{
    VECTOR_EACH (name, &cell->budgeted) {
        struct suggestion suggestion = {.typed = *name};
        bool found = contract_find_budget(reader->contract, cell, *name) != NULL;
        VECTOR_EACH (budget, &reader->contract->budgets) {
            if (found)
                break;
            found = wildcard_matches(*name, budget->metric);
            suggestion_offer(&suggestion, budget->metric);
        }
        if (!found)
            return refuse(reader, node, "the cell \"%s\" lists %s, which has no budget%s", cell->id,
                          *name, suggestion_hint(&suggestion).text);
    }
    return true;
}

static bool check_whole(struct reader *reader, const yaml_node_t *root)
{
    const struct contract *contract = reader->contract;
    if (!contract->cells.count)
        return refuse(reader, root, "the contract needs at least one cell under \"cells\"");
    if (contract->cells.count * contract->budgets.count > MOST_BUDGET_USES)
        return refuse(reader, root,
                      "the cells times the budgets are past the limit of %d; use wildcards, or "
                      "give each cell its own budgets",
                      MOST_BUDGET_USES);
    if (!(contract->alpha > 0 && contract->alpha <= 0.25))
        return refuse(reader, root, "\"alpha\" must be above 0 and at most 0.25");
    if (contract->rule->fixed_rounds && (contract->rounds.least != contract->rounds.most ||
                                         contract->rounds.least < LEAST_FIXED_ROUNDS))
        return refuse(reader, reader->rounds_node ? reader->rounds_node : root,
                      "the %s rule needs \"rounds\" to be one number, at least %d",
                      contract->rule->name, LEAST_FIXED_ROUNDS);
    bool judges =
        !contract->rule->compares || !contract->gate_performance || contract_has_budgets(contract);
    for (size_t i = 0; i < reader->cell_nodes.count; i++) {
        judges |= contract->cells.items[i].parse != NULL;
        if (!check_budgeted(reader, &contract->cells.items[i], reader->cell_nodes.items[i].value))
            return false;
    }
    return judges || refuse(reader, root,
                            "the contract has no \"budgets\"; add one, or set "
                            "\"gate_performance: false\" to judge correctness alone");
}

bool contract_id_is_plain(const char *id)
{
    return *id && !id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

bool contract_parse(const char *bytes, size_t length, const char *name, struct contract *contract,
                    struct error *error)
{
    contract_init(contract);
    if (length > MOST_CONTRACT_BYTES)
        return fail(error, "%s: larger than the limit of %zu MiB", name ? name : "the contract",
                    MOST_CONTRACT_BYTES >> 20);
    buffer_append(&contract->bytes, bytes, length);
    contract->digest = digest_bytes(bytes, length);
    struct reader reader = {.contract = contract, .error = error};
    const yaml_node_t *root =
        yaml_open(&reader.file, buffer_text(&contract->bytes), length, name, error);
    bool ok =
        root && read_keys(&reader, root, contract_keys, contract) && check_whole(&reader, root);
    if (ok)
        settle_acceptances(contract);
    yaml_document_delete(&reader.file.document);
    name_table_free(&reader.cell_ids);
    vector_free(&reader.cell_nodes);
    return ok;
}
