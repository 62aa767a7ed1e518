/* The Checkpoints view: capture beside restore. Host phases may overlap, and the device works
   while the host waits, so no line is ever added to another. */
#include <math.h>

#include "top/screen/chart.h"
#include "top/views/checkpoint_lines.h"
#include "top/views/series_chart.h"

enum sort { BY_PHASE, BY_TOTAL, BY_MAX };
enum { LABEL_WIDTH = 20, WIDE_LABEL_WIDTH = 26, COUNT_WIDTH = 8, LEAST_DETAIL = 3 };

static const char *const titles[LINE_KINDS] = {"Host phases", "Copies", "Device time", "Cache"};
static const char *const side_names[] = {"capture", "restore"};
static const enum style side_styles[] = {STYLE_BLUE, STYLE_ORANGE};

static const struct column time_columns[] = {
    {"", COUNT_WIDTH, 0}, {"mean", 10, 18}, {"max", 10, 28}, {"total", 11, 39}, {0}};
static const struct column copy_columns[] = {{"", COUNT_WIDTH, 0},
                                             {"mean", 10, 18},
                                             {"max", 10, 28},
                                             {"total", 11, 39},
                                             {"commands", 11, 50},
                                             {"max", 8, 58},
                                             {0}};

struct layout {
    const struct snapshot_process *process;
    bool several;               /* recorders, so that headings must name theirs */
    double longest[LINE_KINDS]; /* of the means, as the scale of the bars */
};

static bool has_checkpoints(const struct snapshot_process *process)
{
    return checkpoint_owner_count(process) > 0;
}

static void offer_lines(const struct scene *scene)
{
    const struct snapshot_process *process = &scene->watch->now;
    struct checkpoint_line line;
    for (size_t owner = 0; owner < checkpoint_owner_count(process); owner++) {
        for (size_t i = 0; checkpoint_line_at(process, owner, i, &line); i++) {
            const double orders[] = {
                [BY_PHASE] = -(double)i,
                [BY_TOTAL] = fmax((double)line.tallies[0].total, (double)line.tallies[1].total),
                [BY_MAX] = fmax((double)line.tallies[0].max, (double)line.tallies[1].max),
            };
            list_offer(
                scene->list,
                (struct row){.name = line.name,
                             .key = row_key(row_key(line.of_recorder, line.owner), line.name),
                             .item = i,
                             .owner = owner,
                             .group = (unsigned)owner * LINE_KINDS + line.kind,
                             .order = orders[scene->list->sort]});
        }
    }
}

static struct checkpoint_line line_of(const struct layout *layout, const struct row *row)
{
    struct checkpoint_line line = {0};
    checkpoint_line_at(layout->process, row->owner, row->item, &line);
    return line;
}

static int label_width(struct canvas row)
{
    return row.width >= WIDE_WIDTH ? WIDE_LABEL_WIDTH : LABEL_WIDTH;
}

/* The room for one side's figures, with the line that parts it from the other. */
static struct canvas side_of(struct canvas row, int side)
{
    int gap = row.width >= WIDE_WIDTH ? 4 : 2;
    int width = (row.width - label_width(row) - gap) / 2;
    if (side)
        draw_text(row, label_width(row) + width + gap / 2, 0, STYLE_RULE, "│");
    return canvas_columns(row, label_width(row) + side * (width + gap), width);
}

static void draw_heading(struct canvas row, const struct row *first, const void *context)
{
    const struct layout *layout = context;
    struct checkpoint_line line = line_of(layout, first);
    struct canvas label = canvas_columns(row, 0, label_width(row));
    int x = draw_text(label, 0, 0, STYLE_HEADING, titles[line.kind]) + 1;
    if (layout->several || !line.of_recorder)
        draw_name(label, x, 0, label.width - x, STYLE_QUIET, line.owner);
    for (int side = 0; side < line.sides; side++) {
        struct canvas part = side_of(row, side);
        draw_titles(part, 0, 0, line.kind == LINE_COPIES ? copy_columns : time_columns);
        draw_right(part, COUNT_WIDTH, 0, line.sides == 2 ? side_styles[side] : STYLE_QUIET,
                   line.sides == 2 ? side_names[side] : "count");
    }
}

static double mean_of(const struct tally *tally)
{
    return tally->has_amounts && tally->count ? (double)tally->total / (double)tally->count : NAN;
}

static struct figure amount_figure(enum line_kind kind, const struct tally *tally, double amount)
{
    amount = tally->count ? amount : NAN;
    return kind == LINE_COPIES ? figure_of(amount, UNIT_BYTES)
                               : figure_of(amount / 1e9, UNIT_SECONDS);
}

static void draw_side(const struct layout *layout, struct canvas part,
                      const struct checkpoint_line *line, int side)
{
    static const struct column count_column[] = {{"", COUNT_WIDTH, 0}, {0}};
    const struct tally *tally = &line->tallies[side];
    const struct figure figures[] = {
        count_figure(tally->count),
        amount_figure(line->kind, tally, mean_of(tally)),
        amount_figure(line->kind, tally, (double)tally->max),
        amount_figure(line->kind, tally, (double)tally->total),
        count_figure(tally->commands),
        figure_of(tally->count ? (double)tally->most_commands : NAN, UNIT_COUNT),
    };
    int x = draw_figures(part, 0, 0,
                         !tally->has_amounts         ? count_column
                         : line->kind == LINE_COPIES ? copy_columns
                                                     : time_columns,
                         figures);
    const char *reason = tally->reason ? tally->reason : "";
    if (COUNT_WIDTH + 2 + (int)strlen(reason) > part.width && text_starts_with(reason, "backend_"))
        reason += strlen("backend_");
    draw_text(part, COUNT_WIDTH + 2, 0, STYLE_WARNING, reason);
    if (tally->has_amounts && line->kind != LINE_COPIES && part.width - x >= 10)
        draw_bar(part, x + 2, 0, part.width - x - 2,
                 line->sides == 2 ? side_styles[side] : STYLE_GREEN,
                 mean_of(tally) / layout->longest[line->kind]);
}

static void draw_line(struct canvas row, const struct row *listed, const void *context)
{
    struct checkpoint_line line = line_of(context, listed);
    bool used = line.tallies[0].count || line.tallies[1].count;
    draw_text(row, 1, 0, used ? STYLE_PLAIN : STYLE_QUIET, line.name);
    for (int side = 0; side < line.sides; side++)
        draw_side(context, side_of(row, side), &line, side);
}

static void draw_trends(const struct watch *watch, struct canvas canvas,
                        const struct checkpoint_line *line)
{
    bool timed = line->tallies[0].has_amounts;
    enum unit unit = line->kind == LINE_COPIES ? UNIT_BYTES_PER_SECOND
                     : timed                   ? UNIT_SECONDS
                                               : UNIT_PER_SECOND;
    for (int side = 0; side < line->sides; side++) {
        struct canvas part = canvas_part(canvas, side, line->sides);
        struct phrase note = phrase("%s of %s", unit == UNIT_SECONDS ? "mean time" : "rate",
                                    line->sides == 2 ? side_names[side] : "the phase");
        part = draw_panel(part, line->name, note.text);
        double values[HISTORY_LENGTH];
        int count = checkpoint_trend(watch, line, side, values);
        draw_timeline(part, watch, values, count, unit,
                      line->sides == 2 ? side_styles[side] : STYLE_GREEN);
    }
}

static void draw_checkpoints(const struct scene *scene, struct canvas canvas)
{
    const struct snapshot_process *process = &scene->watch->now;
    struct checkpoint_line second;
    struct layout layout = {.process = process,
                            .several =
                                checkpoint_line_at(process, 1, 0, &second) && second.of_recorder};
    VECTOR_EACH (row, &scene->list->rows) {
        struct checkpoint_line line = line_of(&layout, row);
        for (int side = 0; side < line.sides; side++)
            layout.longest[line.kind] =
                fmax(layout.longest[line.kind], mean_of(&line.tallies[side]));
    }
    struct checkpoint_line selected = line_of(&layout, list_selected(scene->list));
    draw_rule(canvas, 0, selected.owner,
              selected.of_recorder ? "phases may overlap; device time is not host time" : "");
    bool roomy = canvas.height >= ROOMY_HEIGHT;
    int listed = list_height(scene->list, roomy);
    list_draw(scene->list, canvas_rows(canvas, 1, listed),
              (struct list_painter){draw_heading, draw_line, &layout, roomy});
    canvas = canvas_rows(canvas, listed + 2, canvas.height);
    if (canvas.height >= LEAST_DETAIL && selected.of_recorder && scene->watch->reading > 0)
        draw_trends(scene->watch, canvas, &selected);
}

const struct view checkpoints_view = {
    .title = "Checkpoints",
    .sorts = (const char *const[]){"phase", "total", "max", NULL},
    .has_content = has_checkpoints,
    .offer_rows = offer_lines,
    .draw = draw_checkpoints,
};
