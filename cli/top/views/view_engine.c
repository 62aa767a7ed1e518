/* The Engine view: each engine's plan as a tree, then the operators that are not in it. */
#include <math.h>

#include "top/screen/chart.h"
#include "top/views/engine_panels.h"

enum sort { BY_PLAN, BY_TIME, BY_ROWS, BY_MEMORY };
enum { INDENT = 3, DEEPEST_DRAWN = 32, TAG_WIDTH = 9, BAR_WIDTH = 22 };

static const struct column columns[] = {{"rows in", 10, 0},
                                        {"rows out", 10, 70},
                                        {"batches", 10, 100},
                                        {"mean", 10, 0},
                                        {"memory", 11, 60},
                                        {"time", 10, 100},
                                        {0}};

struct tree {
    const struct engine_section *section;
    bool natural;      /* the rows are all there in the plan's order, and can be drawn as a tree */
    double longest_ns; /* of the rows' operators */
};

static bool has_engines(const struct snapshot_process *process)
{
    const struct engine_section *section = process_section(process, &engine_probe);
    return section && section->count > 0;
}

/* A row's item counts the plan's nodes, and then the operators. */
static struct engine_item item_of(const struct engine_section *section, const struct row *row)
{
    struct engine_item item = {.engine = &section->engines[row->owner]};
    size_t nodes = item.engine->plan_node_count;
    if (row->item < nodes) {
        item.node = &item.engine->plan[row->item];
        item.op = plan_node_operator(item.engine, item.node);
    } else if (row->item - nodes < item.engine->operator_count) {
        item.op = &item.engine->operators[row->item - nodes];
    }
    return item;
}

static void offer_item(const struct scene *scene, const struct engine_section *section,
                       size_t engine, size_t position)
{
    struct row row = {.owner = engine, .item = position};
    struct engine_item item = item_of(section, &row);
    const tare_operator_snapshot *op = item.op;
    const double orders[] = {
        [BY_PLAN] = -(double)position,
        [BY_TIME] = op ? (double)op->elapsed_ns : NAN,
        [BY_ROWS] = op ? (double)op->rows_in : NAN,
        [BY_MEMORY] = op ? (double)op->memory_bytes : NAN,
    };
    row.name = item.node ? item.node->name : op ? op->name : item.engine->name;
    row.key = row_key(row_key(op ? op->id : 0, item.engine->name), row.name);
    row.group = (unsigned)engine * 2 + !item.node;
    row.order = orders[scene->list->sort];
    list_offer(scene->list, row);
}

static void offer_engines(const struct scene *scene)
{
    const struct engine_section *section = process_section(&scene->watch->now, &engine_probe);
    for (size_t e = 0; e < section->count; e++) {
        const tare_engine_snapshot *engine = &section->engines[e];
        OWNED bool *planned = allocate(engine->operator_count, sizeof *planned);
        for (size_t i = 0; i < engine->plan_node_count; i++) {
            const tare_operator_snapshot *op = plan_node_operator(engine, &engine->plan[i]);
            if (op)
                planned[op - engine->operators] = true;
            offer_item(scene, section, e, i);
        }
        for (size_t i = 0; i < engine->operator_count; i++)
            if (!planned[i])
                offer_item(scene, section, e, engine->plan_node_count + i);
        if (engine->plan_node_count + engine->operator_count == 0)
            offer_item(scene, section, e, 0);
    }
}

static int figures_start(struct canvas line)
{
    return line.width - columns_width(line, columns) - (line.width >= WIDE_WIDTH ? BAR_WIDTH : 0);
}

static void draw_heading(struct canvas line, const struct row *first, const void *context)
{
    const struct tree *tree = context;
    struct engine_item item = item_of(tree->section, first);
    struct canvas title = canvas_columns(line, 0, figures_start(line));
    int x = draw_text(title, 0, 0, STYLE_HEADING, item.node ? "Plan" : "Operators");
    draw_text(title, x + 2, 0, STYLE_QUIET, item.engine->name);
    draw_titles(line, title.width, 0, columns);
}

/* Draws the lines that lead to a node, and gives the column after them. */
static int draw_branches(struct canvas line, struct engine_item item)
{
    int depth = (int)item.node->depth;
    bool continues[DEEPEST_DRAWN + 1] = {false};
    const tare_plan_node_snapshot *end = item.engine->plan + item.engine->plan_node_count;
    /* A tree too deep for the room loses its outermost levels. */
    int hidden = larger(depth - smaller(line.width / 2 / INDENT, DEEPEST_DRAWN), 0);
    int open = depth;
    for (const tare_plan_node_snapshot *next = item.node + 1; next < end && open > hidden; next++) {
        if ((int)next->depth > open)
            continue;
        continues[larger((int)next->depth - hidden, 0)] = true;
        open = (int)next->depth - 1;
    }
    depth -= hidden;
    for (int level = 1; level <= depth; level++)
        draw_text(line, (level - 1) * INDENT, 0, STYLE_QUIET,
                  level < depth      ? (continues[level] ? "│" : "")
                  : continues[level] ? "├─"
                                     : "└─");
    if (hidden)
        draw_text(line, 0, 0, STYLE_QUIET, "…");
    return depth * INDENT;
}

static void draw_node(struct canvas line, const struct row *row, const void *context)
{
    const struct tree *tree = context;
    struct engine_item item = item_of(tree->section, row);
    const tare_operator_snapshot *op = item.op;
    struct canvas label = canvas_columns(line, 0, figures_start(line));
    int x = item.node && tree->natural ? draw_branches(label, item) : 0;
    x = draw_name(label, x, 0, label.width - x - TAG_WIDTH, STYLE_STRONG, row->name);
    if (!item.node && !op)
        return;
    tare_backend backend = item.node ? item.node->backend : op->backend;
    bool on_host = backend == TARE_BACKEND_CPU || backend == TARE_BACKEND_CPU_SIMD;
    x = draw_printf(label, x + 1, 0, on_host ? STYLE_GOOD : STYLE_DEVICE, "[%s]",
                    backend_names[backend]);
    if (item.node && line.width >= 100)
        draw_text(label, x + 2, 0, STYLE_QUIET, item.node->detail);
    if (!op)
        return;
    x = draw_figures(
        line, label.width, 0, columns,
        (struct figure[]){count_figure(op->rows_in), count_figure(op->rows_out),
                          count_figure(op->batches), mean_time_figure(op->elapsed_ns, op->batches),
                          bytes_figure(op->memory_bytes), time_figure(op->elapsed_ns)});
    draw_bar(line, x + 2, 0, line.width - x - 2, STYLE_BLUE,
             (double)op->elapsed_ns / tree->longest_ns);
}

static void draw_engine(const struct scene *scene, struct canvas canvas)
{
    const struct list *list = scene->list;
    bool natural = list->sort == 0 && !list->reversed && list->rows.count == list->offered;
    struct tree tree = {process_section(&scene->watch->now, &engine_probe), natural, 0};
    VECTOR_EACH (row, &scene->list->rows) {
        const tare_operator_snapshot *op = item_of(tree.section, row).op;
        tree.longest_ns = fmax(tree.longest_ns, op ? (double)op->elapsed_ns : 0);
    }
    bool roomy = canvas.height >= ROOMY_HEIGHT;
    int room = larger(canvas.height - engine_panels_height(canvas) - (roomy ? 2 : 0), 3);
    int listed = smaller(list_height(scene->list, roomy) + 1, room);
    list_draw(scene->list, canvas_rows(canvas, 0, listed),
              (struct list_painter){draw_heading, draw_node, &tree, roomy});
    draw_engine_panels(scene->watch, canvas_rows(canvas, listed, canvas.height),
                       item_of(tree.section, list_selected(scene->list)));
}

const struct view engine_view = {
    .title = "Engine",
    .sorts = (const char *const[]){"plan", "time", "rows", "memory", NULL},
    .has_content = has_engines,
    .offer_rows = offer_engines,
    .draw = draw_engine,
};
