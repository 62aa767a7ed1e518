/* Engine hubs in a snapshot's JSON. docs/probes.md lists the keys. */
#include "probes/engine/engine_layout.h"

#define BACKEND(owner)                                                                             \
    MEMBER(owner, backend), MEMBER_CHOICE, .names = backend_names, .limit = BACKEND_COUNT,         \
                                           .add_name = backend_number

static const struct member operator_members[] = {
    {MEMBER(tare_operator_snapshot, id)},
    {MEMBER(tare_operator_snapshot, name), MEMBER_TEXT},
    {BACKEND(tare_operator_snapshot)},
    {MEMBER(tare_operator_snapshot, rows_in)},
    {MEMBER(tare_operator_snapshot, rows_out)},
    {MEMBER(tare_operator_snapshot, batches)},
    {MEMBER(tare_operator_snapshot, elapsed_ns)},
    {MEMBER(tare_operator_snapshot, bytes_h2d)},
    {MEMBER(tare_operator_snapshot, bytes_d2h)},
    {MEMBER(tare_operator_snapshot, memory_bytes)},
    {MEMBER(tare_operator_snapshot, mean_batch_ms), MEMBER_REAL, MEMBER_OPTIONAL},
    {0},
};

static const struct member node_members[] = {
    {MEMBER(tare_plan_node_snapshot, depth), .limit = PLAN_NODE_LIMIT},
    {MEMBER(tare_plan_node_snapshot, name), MEMBER_TEXT},
    {BACKEND(tare_plan_node_snapshot)},
    {MEMBER(tare_plan_node_snapshot, detail), MEMBER_TEXT, MEMBER_OPTIONAL},
    {MEMBER(tare_plan_node_snapshot, operator_id), .presence = MEMBER_IF_FLAGGED,
     .other_offset = offsetof(tare_plan_node_snapshot, has_operator)},
    {0},
};

static const struct member spill_members[] = {
    {MEMBER(tare_spill_snapshot, demotions)},
    {MEMBER(tare_spill_snapshot, promotions)},
    {MEMBER(tare_spill_snapshot, spilled_bytes)},
    {MEMBER(tare_spill_snapshot, reloaded_bytes)},
    {0},
};

/* From one figure of the first tier to the same figure of each. */
static const struct member tier_members[] = {
    {"device_bytes", TARE_TIER_DEVICE * sizeof(tare_tier_snapshot), .size = 8},
    {"host_bytes", TARE_TIER_HOST * sizeof(tare_tier_snapshot), .size = 8},
    {"disk_bytes", TARE_TIER_DISK * sizeof(tare_tier_snapshot), .size = 8},
    {0},
};
#define TIERS(figure) MEMBER_AT(tare_engine_snapshot, tiers[0].figure), OBJECT_OF(tier_members)

static const struct member engine_members[] = {
    {MEMBER(tare_engine_snapshot, name), MEMBER_TEXT},
    {"operators", LIST_OF(tare_engine_snapshot, operators, operator_count, operator_members)},
    {"tiers", TIERS(bytes)},
    {"tier_peaks", TIERS(peak_bytes), .presence = MEMBER_OPTIONAL},
    {"tier_capacities", TIERS(capacity_bytes), .presence = MEMBER_UNLESS_ZERO},
    {MEMBER(tare_engine_snapshot, spill), OBJECT_OF(spill_members)},
    {"plan", LIST_OF(tare_engine_snapshot, plan, plan_node_count, node_members),
     .limit = PLAN_NODE_LIMIT},
    {0},
};

const struct member engines_shape = {ENGINE_PROBE_NAME,
                                     LIST_OF(struct engine_section, engines, count, engine_members),
                                     .extra_depth = 2};
