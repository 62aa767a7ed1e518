/* The Heatmap view: how one distribution has changed, with time across and value upward. */
#include <limits.h>
#include <math.h>

#include "top/screen/chart.h"
#include "top/views/series_chart.h"

enum sort { BY_NAME, BY_COUNT };
enum { LABEL_WIDTH = 11, TILE_WIDTH = 2, AMOUNT_WIDTH = 9, MOST_LISTED = 8 };

static const struct column columns[] = {{"type", 17, 60}, {"count", 10, 0}, {"rate", 11, 0}, {0}};

/* A band is one or more neighbouring bins, drawn on one or more rows. */
struct heatmap {
    const struct watch *watch;
    size_t position;
    const struct snapshot_metric *metric;
    struct heat_column *latest; /* for the bars at the side */
    int readings;
    int first_bin;
    int bins_per_band;
    int bands;
    int rows;
    double peak;
};

static bool has_heatmaps(const struct snapshot_process *process)
{
    for (size_t i = 0; i < process->series_count; i++)
        if (metric_has_heat(process->series[i].metric))
            return true;
    return false;
}

static void offer_heatmaps(const struct scene *scene)
{
    const struct watch *watch = scene->watch;
    for (size_t i = 0; i < watch->now.series_count; i++) {
        const struct snapshot_series *series = &watch->now.series[i];
        struct row row = {.name = watch->tracks[i]->name, .key = watch->tracks[i]->key, .item = i};
        if (!metric_has_heat(series->metric))
            continue;
        row.order = scene->list->sort == BY_NAME ? 0 : series_amount(series);
        list_offer(scene->list, row);
    }
}

static void draw_heading(struct canvas line, const struct row *first, const void *context)
{
    (void)first;
    (void)context;
    draw_text(line, 0, 0, STYLE_HEADING, "Distributions");
    draw_titles(line, line.width - columns_width(line, columns), 0, columns);
}

static void draw_choice(struct canvas line, const struct row *row, const void *context)
{
    const struct watch *watch = context;
    const struct snapshot_series *series = &watch->now.series[row->item];
    int x = line.width - columns_width(line, columns);
    int end = draw_name(line, 0, 0, x, STYLE_PLAIN, row->name);
    if (line.width >= WIDE_WIDTH)
        draw_text(canvas_columns(line, 0, x), larger(end + 2, x / 3), 0, STYLE_QUIET,
                  series->metric->help);
    struct figure rate = figure_of(watch->tracks[row->item]->rate, UNIT_PER_SECOND);
    const struct figure figures[] = {text_figure(metric_kind(series->metric)),
                                     figure_of(series_amount(series), UNIT_COUNT),
                                     metric_is_level(series->metric) ? text_figure("") : rate};
    draw_figures(line, x, 0, columns, figures);
}

static double band_amount(const struct heatmap *map, const struct heat_column *column, int band)
{
    return heat_amount(column, map->first_bin + band * map->bins_per_band, map->bins_per_band);
}

static struct canvas band_rows(const struct heatmap *map, struct canvas canvas, int band)
{
    int top = (map->bands - 1 - band) * map->rows / map->bands;
    return canvas_rows(canvas, top, (map->bands - band) * map->rows / map->bands - top);
}

/* Fits the bins that are in use to the rows. False if none is. */
static bool choose_bands(struct heatmap *map, int rows)
{
    int first = INT_MAX;
    int end = 0;
    for (int back = -1; back < map->readings; back++) {
        const struct heat_column *column =
            back < 0 ? map->latest : watch_heat(map->watch, map->position, back);
        if (column && column->count > 0) {
            first = smaller(first, column->first);
            end = larger(end, column->first + column->count);
        }
    }
    if (end == 0 || rows < 2)
        return false;

    /* Bands start at multiples of their size, so that they hold still as the range moves. */
    do {
        map->bins_per_band++;
        map->first_bin = first - first % map->bins_per_band;
        map->bands = (end - map->first_bin + map->bins_per_band - 1) / map->bins_per_band;
    } while (map->bands > rows);
    if (!metric_is_level(map->metric)) {
        /* Adds empty bands at both ends, until each has one row or two. */
        int wanted = rows >= 2 * map->bands ? rows / 2 : rows;
        int below = smaller((wanted - map->bands) / 2, map->first_bin / map->bins_per_band);
        map->first_bin -= below * map->bins_per_band;
        map->bands = wanted;
    }
    /* Bands of one row and of two would not look alike. */
    map->rows = rows >= 2 * map->bands ? rows : map->bands;
    for (int back = 0; back < map->readings; back++) {
        const struct heat_column *column = watch_heat(map->watch, map->position, back);
        for (int band = 0; column && band < map->bands; band++)
            map->peak = fmax(map->peak, band_amount(map, column, band));
    }
    return true;
}

static struct phrase band_label(const struct heatmap *map, int band)
{
    int bin = map->first_bin + (band + 1) * map->bins_per_band - 1;
    if (!metric_is_level(map->metric)) {
        struct figure upper = metric_figure(
            map->metric, heat_bin_upper(bin) / chart_scale(metric_is_real_histogram(map->metric)));
        return phrase("%s", format_quantity(upper.value, upper.unit).text);
    }
    if (bin < (int)map->metric->bound_count || map->bins_per_band == 1)
        return bucket_label(map->metric, (size_t)bin);
    /* The last band holds all that is above the band below it. */
    struct snapshot_metric coarser = *map->metric;
    coarser.bound_count = (size_t)(bin + 1 - map->bins_per_band);
    return bucket_label(&coarser, coarser.bound_count);
}

static void draw_band(const struct heatmap *map, struct canvas rows, int band)
{
    draw_right(rows, LABEL_WIDTH - 2, 0, STYLE_QUIET, band_label(map, band).text);
    for (int y = 0; y < rows.height; y++) {
        draw_text(rows, LABEL_WIDTH - 1, y, STYLE_RULE, "│");
        for (int back = 0; back < map->readings; back++) {
            const struct heat_column *column = watch_heat(map->watch, map->position, back);
            double amount = column ? band_amount(map, column, band) : 0;
            int x = rows.width - (back + 1) * TILE_WIDTH;
            if (amount > 0)
                draw_heat(rows, x, y, TILE_WIDTH, amount / map->peak);
            else if (column && y == 0)
                draw_text(rows, x + TILE_WIDTH - 1, y, STYLE_TRACK, "·");
        }
    }
}

static void draw_latest(const struct heatmap *map, struct canvas side, const char *title)
{
    static const struct column amount_column[] = {{"", AMOUNT_WIDTH - 1, 0}, {0}};
    double peak = 0;
    for (int band = 0; band < map->bands; band++)
        peak = fmax(peak, band_amount(map, map->latest, band));
    for (int band = 0; band < map->bands; band++) {
        struct canvas rows = band_rows(map, side, band);
        double amount = band_amount(map, map->latest, band);
        if (amount == 0)
            continue;
        draw_figures(rows, 0, 0, amount_column, (struct figure[]){figure_of(amount, UNIT_COUNT)});
        draw_bar(rows, AMOUNT_WIDTH, 0, side.width - AMOUNT_WIDTH, STYLE_ORANGE, amount / peak);
    }
    draw_right(side, side.width, map->rows, STYLE_QUIET, title);
}

static void draw_legend(const struct heatmap *map, struct canvas line)
{
    struct short_text peak =
        format_quantity(map->peak, metric_is_level(map->metric) ? UNIT_COUNT : UNIT_PER_SECOND);
    int x = line.width;
    if (map->peak > 0 && line.width > 40) {
        x = draw_right(line, line.width, 0, STYLE_QUIET, peak.text) - 1 - HEAT_LEVELS;
        for (int level = 0; level < HEAT_LEVELS; level++)
            draw_heat(line, x + level, 0, 1, pow((level + 0.5) / HEAT_LEVELS, 2));
        x = draw_right(line, x - 1, 0, STYLE_QUIET, "0") - 2;
    }
    draw_text(canvas_columns(line, 0, x), 0, 0, STYLE_PLAIN, map->metric->help);
}

static void draw_map(const struct scene *scene, struct canvas canvas, size_t position)
{
    struct watch *watch = scene->watch;
    /* With one reading there is no time to show, and the bars take the room. */
    bool still = watch->reading == 0 && watch->state != WATCH_RUNNING;
    int map_width = still ? LABEL_WIDTH : canvas.width - larger(canvas.width / 6, 16);
    const struct snapshot_series *series = &watch->now.series[position];
    SCOPED(distribution) seen = {0};
    if (!metric_is_level(series->metric))
        seen = watch_distribution(watch, position, scene->since_start);
    OWNED struct heat_column *latest =
        metric_is_level(series->metric) ? heat_of_levels(series) : heat_of_distribution(&seen, 1);
    struct heatmap map = {
        .watch = watch,
        .position = position,
        .metric = series->metric,
        .latest = latest,
        .readings = (map_width - LABEL_WIDTH) / TILE_WIDTH,
    };
    int top = canvas.height > 20 ? 2 : 1;
    struct canvas body = canvas_rows(canvas, top, canvas.height);
    if (choose_bands(&map, body.height - 1)) {
        struct canvas tiles = canvas_columns(body, 0, map_width);
        for (int band = 0; band < map.bands; band++)
            draw_band(&map, band_rows(&map, tiles, band), band);
        draw_time_axis(canvas_columns(tiles, LABEL_WIDTH, map_width), map.rows, watch, TILE_WIDTH);
        draw_latest(&map, canvas_columns(body, map_width, body.width),
                    metric_is_level(map.metric) ? "latest"
                    : scene->since_start        ? "since start"
                                                : "last interval");
    } else {
        draw_centered(body, body.height / 2, STYLE_QUIET, "No samples to show.");
    }
    draw_legend(&map, canvas_rows(canvas, 0, 1));
}

static void draw_heatmap(const struct scene *scene, struct canvas canvas)
{
    const struct row *selected = list_selected(scene->list);
    watch_keep_heat(scene->watch, selected->item);
    int listed = smaller(list_height(scene->list, false),
                         1 + smaller(larger(canvas.height / 6, 1), MOST_LISTED));
    list_draw(scene->list, canvas_rows(canvas, 0, listed),
              (struct list_painter){draw_heading, draw_choice, scene->watch, false});
    int y = listed + (canvas.height >= ROOMY_HEIGHT);
    const struct snapshot_metric *metric = scene->watch->now.series[selected->item].metric;
    draw_rule(canvas, y, selected->name,
              metric->in_flight         ? "open requests by age"
              : metric_is_level(metric) ? "count by value"
                                        : "samples by value");
    draw_map(scene, canvas_inset(canvas_rows(canvas, y + 1, canvas.height)), selected->item);
}

const struct view heatmap_view = {
    .title = "Heatmap",
    .sorts = (const char *const[]){"name", "count", NULL},
    .has_window = true,
    .has_content = has_heatmaps,
    .offer_rows = offer_heatmaps,
    .draw = draw_heatmap,
};
