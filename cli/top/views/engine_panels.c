/* The lower part of the Engine view. */
#include "top/views/engine_panels.h"

#include <inttypes.h>
#include <math.h>

#include "top/screen/chart.h"
#include "top/views/series_chart.h"

enum { OPERATOR_HEIGHT = 5, TIERS_HEIGHT = 4, SPILL_HEIGHT = 4, LEAST_CHART = 5, TWO_CHARTS = 16 };
enum { WIDEST_ENTRIES = 88 };

static const tare_engine_snapshot *earlier_engine(const struct watch *watch, const char *name)
{
    const struct engine_section *section = process_section(&watch->earlier, &engine_probe);
    for (size_t i = 0; section && i < section->count; i++)
        if (text_equals(section->engines[i].name, name))
            return &section->engines[i];
    return NULL;
}

static void draw_operator_figures(const struct watch *watch, struct canvas canvas,
                                  struct engine_item item)
{
    const tare_operator_snapshot *op = item.op;
    const tare_engine_snapshot *engine = earlier_engine(watch, item.engine->name);
    tare_plan_node_snapshot by_id = {.has_operator = true, .operator_id = op->id};
    const tare_operator_snapshot *earlier = engine ? plan_node_operator(engine, &by_id) : NULL;
    double rate = earlier ? watch_rate(watch, op->rows_in, earlier->rows_in) : NAN;
    const struct {
        const char *label;
        struct figure figure;
    } entries[] = {
        {"rows in", count_figure(op->rows_in)},
        {"rows out", count_figure(op->rows_out)},
        {"rate in", figure_of(rate, UNIT_PER_SECOND)},
        {"batches", count_figure(op->batches)},
        {"mean latency", mean_time_figure(op->elapsed_ns, op->batches)},
        {"time", time_figure(op->elapsed_ns)},
        {"memory", bytes_figure(op->memory_bytes)},
        {"to device", bytes_figure(op->bytes_h2d)},
        {"from device", bytes_figure(op->bytes_d2h)},
    };
    canvas = canvas_columns(canvas, 0, WIDEST_ENTRIES);
    for (int i = 0; i < (int)COUNT_OF(entries); i++)
        draw_entry(canvas_part(canvas, i / 3, 3), i % 3, entries[i].label, entries[i].figure);
}

static void draw_operator(const struct watch *watch, struct canvas canvas, struct engine_item item)
{
    const tare_operator_snapshot *op = item.op;
    struct phrase note =
        op ? phrase("operator %" PRIu64 " on %s", op->id, backend_names[op->backend])
           : (struct phrase){""};
    const char *name = item.node ? item.node->name : item.engine->name;
    canvas = draw_panel(canvas, op ? op->name : name, note.text);
    int y = item.node && *item.node->detail;
    if (y)
        draw_text(canvas, 0, 0, STYLE_PLAIN, item.node->detail);
    if (op)
        draw_operator_figures(watch, canvas_rows(canvas, y, 3), item);
    else
        draw_text(canvas, 0, y, STYLE_QUIET,
                  !item.node                ? "This engine has no plan and no operators."
                  : item.node->has_operator ? "Its operator has left the engine's list."
                                            : "No operator measures this node.");
}

static void draw_tiers(struct canvas canvas, const tare_engine_snapshot *engine)
{
    static const enum style styles[TIER_COUNT] = {STYLE_PURPLE, STYLE_GREEN, STYLE_ORANGE};
    static const struct column columns[] = {
        {"used", 11, 0}, {"peak", 11, 56}, {"capacity", 11, 0}, {0}};
    int x = canvas.width - 1 - columns_width(canvas, columns);
    draw_rule(canvas_columns(canvas, 0, x + 4), 0, "Memory", "");
    draw_titles(canvas, x, 0, columns);
    /* Tiers with no capacity share a scale, so that their bars can be compared. */
    double scale = 0;
    for (const tare_tier_snapshot *tier = engine->tiers; tier < engine->tiers + TIER_COUNT; tier++)
        scale = fmax(scale, fmax((double)tier->bytes, (double)tier->peak_bytes));
    for (int i = 0; i < TIER_COUNT; i++) {
        const tare_tier_snapshot *tier = &engine->tiers[i];
        double capacity = tier->capacity_bytes ? (double)tier->capacity_bytes : NAN;
        draw_text(canvas, 1, 1 + i, STYLE_PLAIN, tier_names[i]);
        draw_bar(canvas, 9, 1 + i, x - 9, (double)tier->bytes > capacity ? STYLE_BAD : styles[i],
                 (double)tier->bytes / (isnan(capacity) ? scale : capacity));
        draw_figures(canvas, x, 1 + i, columns,
                     (struct figure[]){bytes_figure(tier->bytes), bytes_figure(tier->peak_bytes),
                                       figure_of(capacity, UNIT_BYTES)});
    }
}

static void draw_spills(const struct watch *watch, struct canvas canvas,
                        const tare_engine_snapshot *engine)
{
    static const struct column columns[] = {
        {"count", 10, 56}, {"rate", 11, 56}, {"bytes", 11, 0}, {"rate", 13, 0}, {0}};
    const tare_engine_snapshot *earlier = earlier_engine(watch, engine->name);
    const tare_spill_snapshot *now = &engine->spill;
    const tare_spill_snapshot before = earlier ? earlier->spill : (tare_spill_snapshot){0};
    int x = canvas.width - 1 - columns_width(canvas, columns);
    draw_rule(canvas_columns(canvas, 0, x + 2), 0, "Spill", "");
    draw_titles(canvas, x, 0, columns);
    draw_text(canvas, 1, 1, STYLE_PLAIN, "demoted");
    draw_text(canvas, 1, 2, STYLE_PLAIN, "promoted");
    const uint64_t counts[][2] = {{now->demotions, before.demotions},
                                  {now->promotions, before.promotions}};
    const uint64_t bytes[][2] = {{now->spilled_bytes, before.spilled_bytes},
                                 {now->reloaded_bytes, before.reloaded_bytes}};
    for (int i = 0; i < 2; i++) {
        const struct figure figures[] = {
            count_figure(counts[i][0]),
            figure_of(watch_rate(watch, counts[i][0], counts[i][1]), UNIT_PER_SECOND),
            bytes_figure(bytes[i][0]),
            figure_of(watch_rate(watch, bytes[i][0], bytes[i][1]), UNIT_BYTES_PER_SECOND),
        };
        draw_figures(canvas, x, 1 + i, columns, figures);
    }
}

static void draw_charts(const struct watch *watch, struct canvas canvas, struct engine_item item)
{
    const char *engine = item.engine->name;
    const tare_operator_snapshot *op = item.op;
    const struct {
        const char *title;
        const char *note;
        size_t series;
        enum style style;
    } charts[] = {
        {"Rows in", op ? op->name : "",
         op ? watch_find(watch, "tare_operator_rows_in_total",
                         (const char *[]){backend_names[op->backend], engine, op->name, NULL})
            : NAME_NOT_FOUND,
         STYLE_BLUE},
        {"Spilled", "",
         watch_find(watch, "tare_engine_spilled_bytes_total", (const char *[]){engine, NULL}),
         STYLE_ORANGE},
        {"Host memory", "",
         watch_find(watch, "tare_engine_tier_bytes", (const char *[]){engine, "host", NULL}),
         STYLE_GREEN},
    };
    bool stacked = canvas.height >= TWO_CHARTS;
    int count = stacked || canvas.width >= WIDE_WIDTH ? 3 : 2;
    int half = canvas.height / 2;
    for (int i = 0; i < count; i++) {
        struct canvas part = !stacked ? canvas_part(canvas, i, count)
                             : i == 0 ? canvas_rows(canvas, 0, half)
                                      : canvas_part(canvas_rows(canvas, half + 1, half), i - 1, 2);
        part = draw_panel(part, charts[i].title, charts[i].note);
        draw_history(part, watch, charts[i].series, charts[i].style);
    }
}

int engine_panels_height(struct canvas canvas)
{
    return OPERATOR_HEIGHT + TIERS_HEIGHT + (canvas.width >= WIDE_WIDTH ? 0 : SPILL_HEIGHT - 1);
}

void draw_engine_panels(const struct watch *watch, struct canvas canvas, struct engine_item item)
{
    int gap = canvas.height >= engine_panels_height(canvas) + 2;
    bool wide = canvas.width >= WIDE_WIDTH;
    draw_operator(watch, canvas_rows(canvas, 0, OPERATOR_HEIGHT), item);
    canvas = canvas_rows(canvas, OPERATOR_HEIGHT + gap, canvas.height);
    draw_tiers(wide ? canvas_part(canvas, 0, 2) : canvas, item.engine);
    if (!wide)
        canvas = canvas_rows(canvas, TIERS_HEIGHT + gap, canvas.height);
    draw_spills(watch, wide ? canvas_part(canvas, 1, 2) : canvas, item.engine);
    canvas = canvas_rows(canvas, SPILL_HEIGHT + wide, canvas.height);
    if (canvas.height >= LEAST_CHART && watch->reading > 0)
        draw_charts(watch, canvas, item);
}
