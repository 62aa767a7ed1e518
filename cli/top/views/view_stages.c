/* The Stages view: those that have finished and those that are running, and every figure of
   the selected one. */
#include <math.h>

#include "probes/stage/stage_section.h"
#include "top/screen/chart.h"
#include "top/views/series_chart.h"

enum { LEAST_CHART = 6 };
enum sort { BY_START, BY_WALL, BY_CPU, BY_RSS };
enum { STATE_WIDTH = 19, ENTRY_WIDTH = 34, NARROWEST_BAR = 8, WIDEST_NAME = 40, LEAST_DETAIL = 9 };

static const struct column columns[] = {
    {"runs", 7, 70},    {"wall", 10, 0},      {"CPU", 10, 60},      {"peak RSS", 11, 70},
    {"items", 10, 120}, {"items/s", 10, 100}, {"written", 11, 140}, {0}};
static const enum stage_figure column_figures[] = {
    STAGE_RUNS, STAGE_WALL, STAGE_CPU, STAGE_PEAK_RSS, STAGE_ITEMS, STAGE_ITEM_RATE, STAGE_WRITTEN};

struct layout {
    const struct watch *watch;
    const struct stage_section *section;
    int name_width;
    double longest; /* wall time */
};

static bool has_stages(const struct snapshot_process *process)
{
    const struct stage_section *section = process_section(process, &stage_probe);
    return section && section->count > 0;
}

static void offer_stages(const struct scene *scene)
{
    const struct stage_section *section = process_section(&scene->watch->now, &stage_probe);
    for (size_t i = 0; i < section->count; i++) {
        const struct stage *stage = &section->stages[i];
        const double orders[] = {[BY_START] = -(double)i,
                                 [BY_WALL] = stage_figure(stage, STAGE_WALL),
                                 [BY_CPU] = stage_figure(stage, STAGE_CPU),
                                 [BY_RSS] = stage_figure(stage, STAGE_PEAK_RSS)};
        list_offer(scene->list, (struct row){.name = stage->name,
                                             .key = row_key(0, stage->name),
                                             .item = i,
                                             .order = orders[scene->list->sort]});
    }
}

static struct figure figure_of_stage(const struct stage *stage, enum stage_figure figure)
{
    return figure_of(stage_figure(stage, figure), stage_figure_types[figure].unit);
}

static void draw_heading(struct canvas line, const struct row *first, const void *context)
{
    (void)first;
    const struct layout *layout = context;
    draw_text(line, 0, 0, STYLE_HEADING, "Stages");
    int x = draw_titles(line, layout->name_width + STATE_WIDTH, 0, columns) + 2;
    if (line.width - x >= NARROWEST_BAR)
        draw_text(line, x, 0, STYLE_QUIET, "wall");
}

static void draw_state(const struct watch *watch, struct canvas place, const struct stage *stage)
{
    uint64_t now = watch->now.read_at_ns + watch->now.clock_lead_ns;
    if (stage->running && stage->began_ns && now >= stage->began_ns)
        draw_printf(place, 0, 0, STYLE_GOOD, "● running %s",
                    format_quantity((double)(now - stage->began_ns) / 1e9, UNIT_SECONDS).text);
    else if (stage->running)
        draw_text(place, 0, 0, STYLE_GOOD, "● running");
    else if (stage->unfinished)
        draw_text(place, 0, 0, STYLE_BAD, "○ unfinished");
    else
        draw_text(place, 0, 0, STYLE_QUIET, "· finished");
}

static void draw_stage(struct canvas line, const struct row *row, const void *context)
{
    const struct layout *layout = context;
    const struct stage *stage = &layout->section->stages[row->item];
    draw_name(line, 0, 0, layout->name_width, STYLE_PLAIN, stage->name);
    draw_state(layout->watch, canvas_columns(line, layout->name_width + 1, STATE_WIDTH - 1), stage);
    struct figure figures[COUNT_OF(column_figures)];
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        figures[i] = figure_of_stage(stage, column_figures[i]);
    int x = draw_figures(line, layout->name_width + STATE_WIDTH, 0, columns, figures) + 2;
    if (line.width - x >= NARROWEST_BAR)
        draw_bar(line, x, 0, line.width - x, STYLE_BLUE,
                 stage_figure(stage, STAGE_WALL) / layout->longest);
}

/* The figures that a stage has, by their names in a record, column by column. Gives the
 rows used. */
static int draw_all_figures(struct canvas canvas, const struct stage *stage)
{
    enum stage_figure known[STAGE_FIGURE_COUNT];
    int count = 0;
    for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++)
        if (!isnan(stage_figure(stage, figure)))
            known[count++] = figure;
    int parts = larger(canvas.width / ENTRY_WIDTH, 1);
    int rows = (count + parts - 1) / parts;
    if (rows > canvas.height) {
        rows = larger(canvas.height - 1, 0);
        draw_printf(canvas, 0, rows, STYLE_QUIET, "… and %d more, which tare dump shows",
                    count - rows * parts);
    }
    for (int i = 0; i < count && i < rows * parts; i++) {
        bool is_heap = known[i] == STAGE_PEAK_HEAP || known[i] == STAGE_HELD_HEAP;
        struct phrase label = phrase("%s%s", stage_figure_types[known[i]].name,
                                     is_heap && stage->sampled ? " (sampled)" : "");
        draw_entry(canvas_part(canvas, i / rows, parts), i % rows, label.text,
                   figure_of_stage(stage, known[i]));
    }
    return rows;
}

/* Gives the rows used. */
static int draw_latencies(struct canvas canvas, const struct stage *stage)
{
    static const struct snapshot_metric timer = {.name = "", .type = SERIES_TIMER};
    const struct distribution *distributions[] = {&stage->hot, &stage->syncs};
    const char *const titles[] = {stage->hot_operation ? stage->hot_operation : "hot operation",
                                  "fsync"};
    int count = (stage->hot.bucket_count > 0) + (stage->syncs.bucket_count > 0);
    if (count == 0 || canvas.height < LEAST_CHART)
        return 0;
    for (int i = 0, drawn = 0; i < (int)COUNT_OF(distributions); i++) {
        if (distributions[i]->bucket_count == 0)
            continue;
        struct canvas part = canvas_part(canvas, drawn++, count);
        part = draw_panel(part, titles[i], "within the stage");
        draw_distribution(part, &timer, distributions[i]);
    }
    return canvas.height + 1;
}

static void draw_usage(const struct watch *watch, struct canvas canvas)
{
    int count = watch->reading < HISTORY_LENGTH ? (int)watch->reading + 1 : HISTORY_LENGTH;
    if (canvas.height < LEAST_CHART || count < 2 || extent_of(watch->rss_bytes, count).high == 0)
        return;
    for (int i = 0; i < 2; i++) {
        struct canvas part = canvas_part(canvas, i, 2);
        part =
            draw_panel(part, i ? "RSS" : "CPU", i ? "of the process" : "of the process, in cores");
        draw_timeline(part, watch, i ? watch->rss_bytes : watch->cpu_shares, count,
                      i ? UNIT_BYTES : UNIT_COUNT, i ? STYLE_GREEN : STYLE_BLUE);
    }
}

/* Gives the rows used. */
static int draw_detail(struct canvas canvas, const struct stage *stage)
{
    bool has_ended = stage_figure(stage, STAGE_RUNS) > 0;
    canvas = draw_panel(canvas, stage->name,
                        has_ended ? "over its finished runs" : "no run has finished");
    int y = stage->notes ? draw_paragraph(canvas_rows(canvas, 0, 2), STYLE_PLAIN, stage->notes) : 0;
    if (stage->hot_operation)
        draw_labelled(canvas, 0, y++, "hot operation", text_figure(stage->hot_operation));
    return 1 + y + draw_all_figures(canvas_rows(canvas, y, canvas.height), stage);
}

static void draw_stages(const struct scene *scene, struct canvas canvas)
{
    struct layout layout = {scene->watch, process_section(&scene->watch->now, &stage_probe), 0, 0};
    struct canvas inner = canvas_inset(canvas);
    int room = inner.width - STATE_WIDTH - columns_width(inner, columns);
    layout.name_width =
        smaller(larger(list_name_width(scene->list, canvas, WIDEST_NAME) + 1, 10), room);
    for (size_t i = 0; i < layout.section->count; i++)
        layout.longest = fmax(layout.longest, stage_figure(&layout.section->stages[i], STAGE_WALL));
    int listed = smaller(list_height(scene->list, false) + 1,
                         larger(canvas.height - LEAST_DETAIL, canvas.height / 2));
    list_draw(scene->list, canvas_rows(canvas, 0, listed),
              (struct list_painter){draw_heading, draw_stage, &layout, false});
    const struct stage *selected = &layout.section->stages[list_selected(scene->list)->item];
    canvas = canvas_rows(canvas, listed, canvas.height);
    canvas = canvas_rows(canvas, draw_detail(canvas, selected) + 1, canvas.height);
    int used = draw_latencies(canvas_rows(canvas, 0, canvas.height / 2), selected);
    draw_usage(scene->watch, canvas_rows(canvas, used, canvas.height));
}

const struct view stages_view = {
    .title = "Stages",
    .sorts = (const char *const[]){"start", "wall", "CPU", "RSS", NULL},
    .has_content = has_stages,
    .offer_rows = offer_stages,
    .draw = draw_stages,
};
