/* Engine hubs for a person to read. */
#include "live/section_text.h"
#include "probes/engine/engine_section.h"

/* Past this depth a node's indent would only push the other columns off the screen. */
enum { DEEPEST_INDENT = 32 };

static void write_plan(const tare_engine_snapshot *engine, struct buffer *out)
{
    struct table table = {.alignment = "llrl", .indent = SECTION_INDENT};
    table_add_all(&table, "plan", "backend", "id", "detail");
    for (size_t i = 0; i < engine->plan_node_count; i++) {
        const tare_plan_node_snapshot *node = &engine->plan[i];
        int indent = 2 * (int)(node->depth < DEEPEST_INDENT ? node->depth : DEEPEST_INDENT);
        table_printf(&table, "%*s%s", indent, "", node->name);
        table_add(&table, backend_names[node->backend]);
        if (node->has_operator)
            table_add_count(&table, node->operator_id);
        else
            table_add(&table, "-");
        table_add(&table, node->detail);
    }
    table_finish(&table, out);
    buffer_append_char(out, '\n');
}

static void write_operators(const tare_engine_snapshot *engine, struct buffer *out)
{
    struct table table = {.alignment = "llrrrrrrrr", .indent = SECTION_INDENT};
    table_add_all(&table, "operator", "backend", "id", "rows in", "rows out", "batches", "mean",
                  "memory", "to device", "from device");
    for (size_t i = 0; i < engine->operator_count; i++) {
        const tare_operator_snapshot *op = &engine->operators[i];
        table_add_all(&table, op->name, backend_names[op->backend]);
        table_add_count(&table, op->id);
        table_add_count(&table, op->rows_in);
        table_add_count(&table, op->rows_out);
        table_add_count(&table, op->batches);
        table_add_ns(&table, op->elapsed_ns, op->batches);
        table_add_bytes(&table, op->memory_bytes);
        table_add_bytes(&table, op->bytes_h2d);
        table_add_bytes(&table, op->bytes_d2h);
    }
    table_finish(&table, out);
    buffer_append_char(out, '\n');
}

static void write_tiers(const tare_engine_snapshot *engine, struct buffer *out)
{
    struct table table = {.alignment = "lrrr", .indent = SECTION_INDENT};
    table_add_all(&table, "tier", "now", "peak", "capacity");
    for (size_t i = 0; i < TIER_COUNT; i++) {
        table_add(&table, tier_names[i]);
        table_add_bytes(&table, engine->tiers[i].bytes);
        table_add_bytes(&table, engine->tiers[i].peak_bytes);
        if (engine->tiers[i].capacity_bytes)
            table_add_bytes(&table, engine->tiers[i].capacity_bytes);
        else
            table_add(&table, "-");
    }
    table_finish(&table, out);
    buffer_append_char(out, '\n');
}

void engines_write_text(const void *section, struct buffer *out)
{
    const struct engine_section *hubs = section;
    for (size_t i = 0; i < hubs->count; i++) {
        const tare_engine_snapshot *engine = &hubs->engines[i];
        write_section_heading(out, "engine", engine->name);
        if (engine->plan_node_count > 0)
            write_plan(engine, out);
        if (engine->operator_count > 0)
            write_operators(engine, out);
        write_tiers(engine, out);

        struct table table = {.alignment = "lrr", .indent = SECTION_INDENT};
        table_add_all(&table, "spill", "count", "bytes", "demotions");
        table_add_count(&table, engine->spill.demotions);
        table_add_bytes(&table, engine->spill.spilled_bytes);
        table_add(&table, "promotions");
        table_add_count(&table, engine->spill.promotions);
        table_add_bytes(&table, engine->spill.reloaded_bytes);
        table_finish(&table, out);
    }
}
