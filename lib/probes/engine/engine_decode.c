/* Turns the records of engine hubs into a snapshot's section and series. */
#include "base/number.h"
#include "base/utf8.h"
#include "probes/common/derived_series.h"
#include "probes/engine/engine_layout.h"

#define MALFORMED "some records of an engine hub are malformed, and are absent"

const char *const tier_names[TIER_COUNT] = {"device", "host", "disk"};

static const char *const hub_labels[] = {"engine"};
static const char *const tier_labels[] = {"engine", "tier"};
static const char *const totals_labels[] = {"backend", "engine", "operator"};

static const struct snapshot_metric work_metrics[WORK_WORDS] = {
    DERIVED_TOTAL("tare_operator_rows_in_total", "Rows that operators took in.", totals_labels),
    DERIVED_TOTAL("tare_operator_rows_out_total", "Rows that operators gave out.", totals_labels),
    DERIVED_TOTAL("tare_operator_batches_total", "Batches that operators ran.", totals_labels),
    DERIVED_TOTAL_SECONDS("tare_operator_elapsed_seconds_total", "Time spent in batches.",
                          totals_labels),
    DERIVED_TOTAL("tare_operator_h2d_bytes_total", "Bytes sent to the device.", totals_labels),
    DERIVED_TOTAL("tare_operator_d2h_bytes_total", "Bytes fetched from the device.", totals_labels),
};
static const struct snapshot_metric memory_metric = DERIVED_LEVEL(
    "tare_operator_memory_bytes", "Memory of the operators that are not released.", totals_labels);
static const struct snapshot_metric peak_memory_metric = DERIVED_MAX(
    "tare_operator_peak_memory_bytes", "The most memory that one operator has had.", totals_labels);

static const struct snapshot_metric spill_metrics[SPILL_WORDS] = {
    DERIVED_TOTAL("tare_engine_demotions_total", "Moves to a slower tier.", hub_labels),
    DERIVED_TOTAL("tare_engine_promotions_total", "Moves back to a faster tier.", hub_labels),
    DERIVED_TOTAL("tare_engine_spilled_bytes_total", "Bytes moved by demotions.", hub_labels),
    DERIVED_TOTAL("tare_engine_reloaded_bytes_total", "Bytes moved by promotions.", hub_labels),
};
static const struct snapshot_metric tier_metric =
    DERIVED_LEVEL("tare_engine_tier_bytes", "Bytes held in a memory tier.", tier_labels);
static const struct snapshot_metric tier_peak_metric =
    DERIVED_MAX("tare_engine_tier_peak_bytes", "The most that a tier has held.", tier_labels);
static const struct snapshot_metric tier_capacity_metric =
    DERIVED_LEVEL("tare_engine_tier_capacity_bytes", "What a tier may hold.", tier_labels);

double mean_batch_ms(const tare_operator_snapshot *op)
{
    return op->batches ? (double)op->elapsed_ns / (double)op->batches / 1e6 : 0;
}

void operator_set_figures(tare_operator_snapshot *op, const uint64_t *state, const uint64_t *work)
{
    op->id = state[OPERATOR_ID];
    op->memory_bytes = state[OPERATOR_MEMORY];
    op->rows_in = work[WORK_ROWS_IN];
    op->rows_out = work[WORK_ROWS_OUT];
    op->batches = work[WORK_BATCHES];
    op->elapsed_ns = work[WORK_ELAPSED];
    op->bytes_h2d = work[WORK_H2D];
    op->bytes_d2h = work[WORK_D2H];
    op->mean_batch_ms = mean_batch_ms(op);
}

void engine_set_figures(tare_engine_snapshot *engine, const uint64_t *state, const uint64_t *spill)
{
    for (size_t tier = 0; tier < TIER_COUNT; tier++) {
        uint64_t bytes = state[HUB_TIER_BYTES + tier];
        /* A writer raises the peak just after the bytes. */
        uint64_t peak = state[HUB_TIER_PEAKS + tier];
        engine->tiers[tier] = (tare_tier_snapshot){bytes, peak > bytes ? peak : bytes,
                                                   state[HUB_TIER_CAPACITIES + tier]};
    }
    engine->spill = (tare_spill_snapshot){spill[SPILL_DEMOTIONS], spill[SPILL_PROMOTIONS],
                                          spill[SPILL_BYTES_OUT], spill[SPILL_BYTES_BACK]};
}

/* The text at `*at`, which moves past it; NULL if it is malformed. */
static const char *unpack_text(const char **at, const char *end)
{
    const char *text = *at;
    const char *nul = memchr(text, '\0', (size_t)(end - text));
    if (!nul || !utf8_is_valid(text, (size_t)(nul - text)))
        return NULL;
    *at = nul + 1;
    return text;
}

static tare_backend local_backend(const uint8_t *backends, uint64_t number)
{
    if (number >= BACKEND_COUNT)
        return TARE_BACKEND_INVALID;
    return (tare_backend)(backends && number >= FIRST_NAMED_BACKEND ? backends[number] : number);
}

static bool unpack_node(const char **at, const char *end, const uint8_t *backends,
                        tare_plan_node_snapshot *node)
{
    struct packed_node fixed;
    if ((size_t)(end - *at) < sizeof fixed)
        return false;
    memcpy(&fixed, *at, sizeof fixed);
    *at += sizeof fixed;
    node->depth = fixed.depth;
    node->backend = local_backend(backends, fixed.backend);
    node->has_operator = fixed.has_operator != 0;
    node->operator_id = fixed.operator_id;
    return fixed.depth < PLAN_NODE_LIMIT && tare_backend_name(node->backend) &&
           (node->name = unpack_text(at, end)) && (node->detail = unpack_text(at, end));
}

bool engine_set_plan(struct snapshot_process *process, tare_engine_snapshot *engine,
                     const char *packed, size_t size, const uint8_t *backends)
{
    if (size == 0)
        return true;
    const char *end = packed + size;
    size_t count = 0;
    for (const char *at = packed; at < end; count++) {
        if (count == PLAN_NODE_LIMIT ||
            !unpack_node(&at, end, backends, &(tare_plan_node_snapshot){0})) {
            process->incomplete = MALFORMED;
            return true;
        }
    }
    tare_plan_node_snapshot *nodes = process_allocate(process, count * sizeof *nodes);
    for (size_t i = 0; nodes && i < count; i++)
        unpack_node(&packed, end, backends, &nodes[i]);
    engine->plan = nodes;
    engine->plan_node_count = nodes ? count : 0;
    return nodes != NULL;
}

static int compare_id(const void *id, const void *op)
{
    uint64_t wanted = *(const uint64_t *)id;
    uint64_t found = ((const tare_operator_snapshot *)op)->id;
    return (wanted > found) - (wanted < found);
}

const tare_operator_snapshot *plan_node_operator(const tare_engine_snapshot *engine,
                                                 const tare_plan_node_snapshot *node)
{
    if (!node->has_operator || engine->operator_count == 0)
        return NULL;
    return bsearch(&node->operator_id, engine->operators, engine->operator_count,
                   sizeof *engine->operators, compare_id);
}

/* An item whose two records were both read. */
struct item {
    const struct probe_reading *record;
    const uint64_t *state;
    const uint64_t *amounts;
    struct item *parent;          /* an operator's totals; the hub of totals */
    tare_engine_snapshot *engine; /* of a hub */
    size_t operator_count;        /* of a hub, listed or not */
    uint64_t memory_bytes;        /* of totals */
    tare_backend backend;         /* of totals */
};

/* In order of number, and so a parent comes before its children. */
struct items {
    struct item *items;
    size_t count;
    uint8_t backends[BACKEND_COUNT]; /* this process's number for each of the writer's */
};

static int compare_number(const void *number, const void *item)
{
    uint64_t wanted = *(const uint64_t *)number;
    uint64_t found = ((const struct item *)item)->state[ITEM_NUMBER];
    return (wanted > found) - (wanted < found);
}

static struct item *find_item(const struct items *items, uint64_t number, enum engine_part part)
{
    struct item *found =
        bsearch(&number, items->items, items->count, sizeof *found, compare_number);
    return found && found->record->part == part ? found : NULL;
}

static bool has_its_shape(const struct probe_reading *record)
{
    static const size_t word_counts[] = {HUB_WORDS,   TOTALS_WORDS, OPERATOR_WORDS,
                                         SPILL_WORDS, WORK_WORDS,   1};
    return record->part < COUNT_OF(word_counts) && record->word_count == word_counts[record->part];
}

/* Half an item is one that was being made or removed while it was read. */
static bool is_whole_item(const struct probe_reading *state, const struct probe_reading *amounts)
{
    return state->part <= PART_OPERATOR && has_its_shape(amounts) &&
           amounts->part == (state->part == PART_HUB ? PART_SPILL : PART_WORK) &&
           state->words[ITEM_NUMBER] == strtoull(amounts->name, NULL, 10);
}

/* Finds the item's parent among the earlier ones. False if it can't have one. */
static bool link_item(const struct items *earlier, struct item *item)
{
    if (item->record->part == PART_HUB)
        return true;
    if (item->record->part == PART_TOTALS)
        item->backend = local_backend(earlier->backends, item->state[TOTALS_BACKEND]);
    if (item->record->part == PART_OPERATOR)
        item->parent = find_item(earlier, item->state[OPERATOR_TOTALS], PART_TOTALS);
    else if (tare_backend_name(item->backend))
        item->parent = find_item(earlier, item->state[TOTALS_HUB], PART_HUB);
    if (item->parent && item->record->part == PART_OPERATOR)
        item->parent->parent->operator_count++;
    return item->parent != NULL;
}

static bool learn_backend(const char *record_name, uint8_t *backends)
{
    char *name;
    unsigned long number = strtoul(record_name, &name, 10);
    if (number >= BACKEND_COUNT || *name != ' ')
        return false;
    backends[number] = (uint8_t)backend_number(name + 1);
    return true;
}

/* `items` has room for them all, so that none moves. */
static void gather_items(struct snapshot_process *process, const struct probe_reading *readings,
                         size_t count, struct items *items)
{
    memset(items->backends, TARE_BACKEND_INVALID, sizeof items->backends);
    for (size_t i = 0; i < count; i++) {
        bool sound = has_its_shape(&readings[i]);
        if (sound && readings[i].part == PART_BACKEND)
            sound = learn_backend(readings[i].name, items->backends);
        if (sound && i + 1 < count && is_whole_item(&readings[i], &readings[i + 1])) {
            struct item item = {&readings[i], readings[i].words, .amounts = readings[i + 1].words};
            sound = link_item(items, &item);
            if (sound)
                items->items[items->count++] = item;
        }
        if (!sound && !process->incomplete)
            process->incomplete = MALFORMED;
    }
}

static bool add_hub(struct snapshot_process *process, struct item *hub, const uint8_t *backends,
                    struct engine_section *section)
{
    tare_engine_snapshot *engine = hub->engine = &section->engines[section->count++];
    engine->name = hub->record->name;
    engine_set_figures(engine, hub->state, hub->amounts);
    engine->operators = process_allocate(process, hub->operator_count * sizeof *engine->operators);
    bool done = engine->operators && engine_set_plan(process, engine, hub->record->value,
                                                     hub->record->value_size, backends);
    for (size_t i = 0; done && i < SPILL_WORDS; i++)
        done = derive_series(process, &spill_metrics[i], &engine->name, hub->amounts[i]);
    for (size_t i = 0; done && i < TIER_COUNT; i++) {
        const char *labels[] = {engine->name, tier_names[i]};
        const tare_tier_snapshot *tier = &engine->tiers[i];
        done = derive_series(process, &tier_metric, labels, tier->bytes) &&
               derive_series(process, &tier_peak_metric, labels, tier->peak_bytes) &&
               (!tier->capacity_bytes ||
                derive_series(process, &tier_capacity_metric, labels, tier->capacity_bytes));
    }
    return done;
}

static void add_operator(const struct item *op)
{
    struct item *totals = op->parent;
    tare_engine_snapshot *engine = totals->parent->engine;
    if (!op->state[OPERATOR_RELEASED])
        totals->memory_bytes = saturating_add(totals->memory_bytes, op->state[OPERATOR_MEMORY]);
    uint64_t id = op->state[OPERATOR_ID];
    tare_operator_snapshot *row =
        (tare_operator_snapshot *)&engine->operators[engine->operator_count];
    if (id < totals->parent->state[HUB_FIRST_LISTED] ||
        (engine->operator_count && id <= row[-1].id))
        return;
    engine->operator_count++;
    row->name = op->record->name;
    row->backend = totals->backend;
    operator_set_figures(row, op->state, op->amounts);
}

static bool add_totals(struct snapshot_process *process, const struct item *totals)
{
    const char *labels[] = {backend_names[totals->backend], totals->parent->engine->name,
                            totals->record->name};
    for (size_t i = 0; i < WORK_WORDS; i++)
        if (!derive_series(process, &work_metrics[i], labels, totals->amounts[i]))
            return false;
    return derive_series(process, &memory_metric, labels, totals->memory_bytes) &&
           derive_series(process, &peak_memory_metric, labels, totals->state[TOTALS_PEAK_MEMORY]);
}

static bool fill_section(struct snapshot_process *process, const struct items *items,
                         struct engine_section *section)
{
    size_t hub_count = 0;
    VECTOR_EACH (item, items)
        hub_count += item->record->part == PART_HUB;
    section->engines = process_allocate(process, hub_count * sizeof *section->engines);
    bool done = section->engines != NULL;
    for (struct item *item = items->items; done && item < items->items + items->count; item++) {
        if (item->record->part == PART_HUB)
            done = add_hub(process, item, items->backends, section);
        else if (item->record->part == PART_OPERATOR)
            add_operator(item);
    }
    VECTOR_EACH (item, items)
        if (done && item->record->part == PART_TOTALS)
            done = add_totals(process, item);
    return done;
}

static bool decode_engines(struct snapshot_process *process, const struct probe_reading *readings,
                           size_t count, void **section)
{
    struct items items = {.items = calloc(count / 2 + 1, sizeof *items.items)};
    *section = items.items ? process_allocate(process, sizeof(struct engine_section)) : NULL;
    if (*section)
        gather_items(process, readings, count, &items);
    bool done = *section && fill_section(process, &items, *section);
    free(items.items);
    return done;
}

const struct probe_type engine_probe = {
    .name = ENGINE_PROBE_NAME,
    .decode = decode_engines,
    .shape = &engines_shape,
};
