/* The Metrics view: every series in a table by type, and the selected one in detail. */
#include <math.h>

#include "top/screen/chart.h"
#include "top/views/series_chart.h"

enum group { COUNTERS, GAUGES, DISTRIBUTIONS };
enum sort { BY_NAME, BY_RATE, BY_VALUE, BY_P99 };
enum { NARROWEST_NAMES = 22, NARROWEST_TREND = 6, TREND_GAP = 2 };

static const struct {
    const char *title;
    struct column columns[6];
} groups[] = {
    [COUNTERS] = {"Counters", {{"total", 10, 0}, {"rate", 12, 0}}},
    [GAUGES] = {"Gauges", {{"value", 10, 0}, {"", 12, 0}}},
    [DISTRIBUTIONS] =
        {"Timers and histograms",
         {{"count", 10, 100}, {"rate", 12, 0}, {"p50", 10, 62}, {"p99", 10, 0}, {"max", 10, 72}}},
};

struct table_layout {
    const struct scene *scene;
    int name_width;
};

static bool has_series(const struct snapshot_process *process)
{
    for (size_t i = 0; i < process->series_count; i++)
        if (!process->series[i].metric->derived)
            return true;
    return false;
}

static double order_of(const struct scene *scene, size_t position)
{
    const struct snapshot_series *series = &scene->watch->now.series[position];
    if (scene->list->sort == BY_RATE)
        return scene->watch->tracks[position]->rate;
    if (scene->list->sort == BY_VALUE)
        return series_amount(series);
    if (scene->list->sort == BY_NAME || !metric_is_distribution(series->metric))
        return NAN;
    SCOPED(distribution) seen = watch_distribution(scene->watch, position, scene->since_start);
    return quantile_figure(series->metric, &seen, 0.99).value;
}

static void offer_series(const struct scene *scene)
{
    const struct watch *watch = scene->watch;
    for (size_t i = 0; i < watch->now.series_count; i++) {
        const struct snapshot_metric *metric = watch->now.series[i].metric;
        if (metric->derived)
            continue;
        struct row row = {.name = watch->tracks[i]->name, .key = watch->tracks[i]->key, .item = i};
        row.group = metric_is_distribution(metric) ? DISTRIBUTIONS
                    : metric_is_level(metric)      ? GAUGES
                                                   : COUNTERS;
        row.order = order_of(scene, i);
        list_offer(scene->list, row);
    }
}

static void draw_heading(struct canvas line, const struct row *first, const void *context)
{
    const struct table_layout *layout = context;
    draw_name(line, 0, 0, layout->name_width, STYLE_HEADING, groups[first->group].title);
    int x = draw_titles(line, layout->name_width, 0, groups[first->group].columns) + TREND_GAP;
    if (line.width - x >= NARROWEST_TREND && layout->scene->watch->reading > 0)
        draw_right(line, line.width, 0, STYLE_QUIET, "trend");
}

static int draw_values(const struct table_layout *layout, struct canvas line, const struct row *row)
{
    struct watch *watch = layout->scene->watch;
    const struct snapshot_series *series = &watch->now.series[row->item];
    const struct snapshot_metric *metric = series->metric;
    const struct column *columns = groups[row->group].columns;
    double rate = watch->tracks[row->item]->rate;
    if (row->group != DISTRIBUTIONS) {
        struct figure amount = metric_figure(metric, series_amount(series));
        if (metric->type == SERIES_GAUGE_HISTOGRAM)
            amount.unit = UNIT_COUNT;
        struct figure after =
            row->group == COUNTERS ? figure_of(rate, rate_unit(amount.unit)) : text_figure("");
        return draw_figures(line, layout->name_width, 0, columns, (struct figure[]){amount, after});
    }
    SCOPED(distribution) seen = watch_distribution(watch, row->item, layout->scene->since_start);
    struct figure figures[] = {
        count_figure(series->distribution.count), figure_of(rate, UNIT_PER_SECOND),
        quantile_figure(metric, &seen, 0.5),      quantile_figure(metric, &seen, 0.99),
        quantile_figure(metric, &seen, 1),
    };
    return draw_figures(line, layout->name_width, 0, columns, figures);
}

static void draw_series(struct canvas line, const struct row *row, const void *context)
{
    const struct table_layout *layout = context;
    const struct watch *watch = layout->scene->watch;
    int end = draw_name(line, 0, 0, layout->name_width, STYLE_PLAIN, row->name);
    const char *labels = strchr(row->name, '{');
    if (labels && !line.selected && end == text_columns(line, row->name))
        draw_text(line, (int)(labels - row->name), 0, STYLE_QUIET, labels);
    int x = draw_values(layout, line, row) + TREND_GAP;
    if (line.width - x < NARROWEST_TREND || watch->reading == 0)
        return;
    double values[HISTORY_LENGTH];
    int count = watch_trend(watch, row->item, values);
    draw_trend(canvas_columns(line, x, line.width), values, count, 1,
               metric_style(watch->now.series[row->item].metric));
}

/* Long names take the room of the timers' sparklines on a narrow screen, but not the counters'. */
static int choose_name_width(const struct list *list, struct canvas line)
{
    unsigned widest = list->rows.items[list->rows.count - 1].group;
    int room = line.width - columns_width(line, groups[widest].columns);
    int for_trend = line.width >= 120 || widest != DISTRIBUTIONS ? line.width / 6 : 0;
    int wanted = list_name_width(list, line, room - for_trend - 1) + 1;
    return smaller(larger(wanted, NARROWEST_NAMES), room);
}

static void draw_metrics(const struct scene *scene, struct canvas canvas)
{
    int least_detail = canvas.height < 14 ? 0 : larger(canvas.height / 3, 7);
    bool roomy = canvas.height >= ROOMY_HEIGHT ||
                 list_height(scene->list, true) + 1 + least_detail <= canvas.height;
    int spare = canvas.height - list_height(scene->list, roomy) - 1;
    int detail = larger(least_detail, spare >= 3 ? smaller(spare, canvas.height * 3 / 4) : 0);
    struct table_layout layout = {scene, choose_name_width(scene->list, canvas_inset(canvas))};
    list_draw(scene->list, canvas_rows(canvas, 0, canvas.height - detail),
              (struct list_painter){draw_heading, draw_series, &layout, roomy});
    draw_series_detail(scene, canvas_rows(canvas, canvas.height - detail, detail),
                       list_selected(scene->list)->item);
}

const struct view metrics_view = {
    .title = "Metrics",
    .sorts = (const char *const[]){"name", "rate", "value", "p99", NULL},
    .has_window = true,
    .has_content = has_series,
    .offer_rows = offer_series,
    .draw = draw_metrics,
};
