/* Engine hubs in a snapshot's JSON, written and read back. docs/probes.md lists the keys. */
#include "probes/common/figure_keys.h"
#include "probes/engine/engine_layout.h"

static const struct figure_key operator_keys[] = {
    {FIGURE_KEY(tare_operator_snapshot, rows_in)},
    {FIGURE_KEY(tare_operator_snapshot, rows_out)},
    {FIGURE_KEY(tare_operator_snapshot, batches)},
    {FIGURE_KEY(tare_operator_snapshot, elapsed_ns)},
    {FIGURE_KEY(tare_operator_snapshot, bytes_h2d)},
    {FIGURE_KEY(tare_operator_snapshot, bytes_d2h)},
    {FIGURE_KEY(tare_operator_snapshot, memory_bytes)},
    {0},
};

static const struct figure_key spill_keys[] = {
    {FIGURE_KEY(tare_spill_snapshot, demotions)},
    {FIGURE_KEY(tare_spill_snapshot, promotions)},
    {FIGURE_KEY(tare_spill_snapshot, spilled_bytes)},
    {FIGURE_KEY(tare_spill_snapshot, reloaded_bytes)},
    {0},
};

/* From one member of the first tier to the same member of each. */
static const struct figure_key tier_keys[TIER_COUNT + 1] = {
    {"device_bytes", TARE_TIER_DEVICE * sizeof(tare_tier_snapshot)},
    {"host_bytes", TARE_TIER_HOST * sizeof(tare_tier_snapshot)},
    {"disk_bytes", TARE_TIER_DISK * sizeof(tare_tier_snapshot)},
};
#define TIERS_MEMBER(engine, member)                                                               \
    ((char *)(engine) + offsetof(tare_engine_snapshot, tiers[0].member))

static void write_operator(struct json_writer *json, const tare_operator_snapshot *op)
{
    json_begin_object(json, NULL);
    json_write_u64(json, "id", op->id);
    json_write_string(json, "name", op->name);
    json_write_string(json, "backend", backend_names[op->backend]);
    figures_write(json, operator_keys, op);
    json_write_double(json, "mean_batch_ms", op->mean_batch_ms);
    json_end_object(json);
}

static void write_node(struct json_writer *json, const tare_plan_node_snapshot *node)
{
    json_begin_object(json, NULL);
    json_write_u64(json, "depth", node->depth);
    json_write_string(json, "name", node->name);
    json_write_string(json, "backend", backend_names[node->backend]);
    json_write_string(json, "detail", node->detail);
    if (node->has_operator)
        json_write_u64(json, "operator_id", node->operator_id);
    json_end_object(json);
}

static void write_engine(struct json_writer *json, const tare_engine_snapshot *engine)
{
    json_begin_object(json, NULL);
    json_write_string(json, "name", engine->name);
    json_begin_array(json, "operators");
    for (size_t i = 0; i < engine->operator_count; i++)
        write_operator(json, &engine->operators[i]);
    json_end_array(json);
    figures_write_object(json, "tiers", tier_keys, TIERS_MEMBER(engine, bytes));
    figures_write_object(json, "tier_peaks", tier_keys, TIERS_MEMBER(engine, peak_bytes));
    json_begin_object(json, "tier_capacities");
    for (size_t i = 0; i < TIER_COUNT; i++)
        if (engine->tiers[i].capacity_bytes)
            json_write_u64(json, tier_keys[i].key, engine->tiers[i].capacity_bytes);
    json_end_object(json);
    figures_write_object(json, "spill", spill_keys, &engine->spill);
    json_begin_array(json, "plan");
    for (size_t i = 0; i < engine->plan_node_count; i++)
        write_node(json, &engine->plan[i]);
    json_end_array(json);
    json_end_object(json);
}

void engines_write_json(const void *section, const char *key, struct json_writer *json)
{
    const struct engine_section *hubs = section;
    /* An operator or a node to a line: they lie two levels deeper than a series does. */
    json->expand_depth += 2;
    json_begin_array(json, key);
    for (size_t i = 0; i < hubs->count; i++)
        write_engine(json, &hubs->engines[i]);
    json_end_array(json);
    json->expand_depth -= 2;
}

static tare_backend read_backend(struct json_input *input, void *object)
{
    const char *name = input->text(input, input->member(input, object, "backend"));
    for (size_t i = 0; i < BACKEND_COUNT; i++)
        if (strcmp(name, backend_names[i]) == 0)
            return (tare_backend)i;
    input->refuse(input, "a backend (cpu, cuda, metal or opencl)");
    return TARE_BACKEND_CPU;
}

static bool read_operators(struct snapshot_process *process, struct json_input *input, void *array,
                           tare_engine_snapshot *engine)
{
    size_t count = input->count(input, array);
    tare_operator_snapshot *ops = process_allocate(process, count * sizeof *ops);
    for (size_t i = 0; ops && i < count; i++) {
        void *object = input->item(input, array, i);
        ops[i].id = input->u64(input, saved_member(input, object, "id"));
        if (i > 0 && ops[i].id <= ops[i - 1].id)
            input->refuse(input, "operators in rising order of id");
        ops[i].backend = read_backend(input, object);
        figures_read(input, object, operator_keys, &ops[i]);
        ops[i].mean_batch_ms = mean_batch_ms(&ops[i]);
        if (!(ops[i].name = saved_name_copy(process, input, object)))
            return false;
    }
    engine->operators = ops;
    engine->operator_count = ops ? count : 0;
    return ops != NULL;
}

static bool read_node(struct snapshot_process *process, struct json_input *input, void *object,
                      tare_plan_node_snapshot *node)
{
    uint64_t depth = input->u64(input, saved_member(input, object, "depth"));
    if (depth < PLAN_NODE_LIMIT)
        node->depth = (uint32_t)depth;
    else
        input->refuse(input, "a depth of at most 4095");
    node->backend = read_backend(input, object);
    void *id = input->member(input, object, "operator_id");
    node->has_operator = id != NULL;
    node->operator_id = input->u64(input, id);
    const char *detail = input->text(input, input->member(input, object, "detail"));
    return (node->name = saved_name_copy(process, input, object)) &&
           (node->detail = process_copy_text(process, detail));
}

static bool read_plan(struct snapshot_process *process, struct json_input *input, void *array,
                      tare_engine_snapshot *engine)
{
    size_t count = input->count(input, array);
    if (count > PLAN_NODE_LIMIT) {
        input->refuse(input, "at most 4096 nodes");
        return true;
    }
    tare_plan_node_snapshot *nodes = process_allocate(process, count * sizeof *nodes);
    for (size_t i = 0; nodes && i < count; i++)
        if (!read_node(process, input, input->item(input, array, i), &nodes[i]))
            return false;
    engine->plan = nodes;
    engine->plan_node_count = nodes ? count : 0;
    return nodes != NULL;
}

/* Capacities and peaks are optional. A peak that is missing is the least that it can have been. */
static void read_tiers(struct json_input *input, void *object, tare_engine_snapshot *engine)
{
    figures_read_object(input, object, "tiers", tier_keys, TIERS_MEMBER(engine, bytes));
    void *peaks = input->member(input, object, "tier_peaks");
    void *capacities = input->member(input, object, "tier_capacities");
    for (size_t i = 0; i < TIER_COUNT; i++) {
        tare_tier_snapshot *tier = &engine->tiers[i];
        uint64_t peak = input->u64(input, input->member(input, peaks, tier_keys[i].key));
        tier->peak_bytes = peak > tier->bytes ? peak : tier->bytes;
        tier->capacity_bytes =
            input->u64(input, input->member(input, capacities, tier_keys[i].key));
    }
}

static bool read_engine(struct snapshot_process *process, struct json_input *input, void *object,
                        tare_engine_snapshot *engine)
{
    read_tiers(input, object, engine);
    figures_read_object(input, object, "spill", spill_keys, &engine->spill);
    return (engine->name = saved_name_copy(process, input, object)) &&
           read_operators(process, input, input->member(input, object, "operators"), engine) &&
           read_plan(process, input, input->member(input, object, "plan"), engine);
}

bool engines_read_json(struct snapshot_process *process, struct json_input *input, void *node,
                       void **section)
{
    size_t count = input->count(input, node);
    struct engine_section *hubs = *section = process_allocate(process, sizeof *hubs);
    if (!hubs || !(hubs->engines = process_allocate(process, count * sizeof *hubs->engines)))
        return false;
    for (; hubs->count < count; hubs->count++)
        if (!read_engine(process, input, input->item(input, node, hubs->count),
                         &hubs->engines[hubs->count]))
            return false;
    return true;
}
