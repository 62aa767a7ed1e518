/* One series in detail: a distribution, a gauge histogram's buckets, or a value over time. */
#include "top/views/series_chart.h"

#include <math.h>

#include "top/screen/chart.h"

enum { AXIS_WIDTH = 12, NAME_WIDTH = 3, NARROWEST_PAIR = 70, TICK_SPACING = 16, MOST_BARS = 256 };

struct figure metric_figure(const struct snapshot_metric *metric, double value)
{
    if (metric->type == SERIES_TIMER)
        return figure_of(value / 1e9, UNIT_SECONDS);
    const char *name = metric->name;
    if (metric->in_flight || text_ends_with(name, "_seconds") ||
        text_ends_with(name, "_seconds_total"))
        return figure_of(value, UNIT_SECONDS);
    bool bytes = text_ends_with(name, "_bytes") || text_ends_with(name, "_bytes_total");
    return figure_of(value, bytes ? UNIT_BYTES : UNIT_COUNT);
}

struct figure quantile_figure(const struct snapshot_metric *metric,
                              const struct distribution *distribution, double fraction)
{
    uint64_t value = distribution->max;
    bool known = fraction == 1 ? distribution->count > 0
                               : distribution_quantile(distribution, fraction, &value);
    return metric_figure(metric, known ? distribution_value(distribution, value) : NAN);
}

const char *metric_kind(const struct snapshot_metric *metric)
{
    if (metric->type == SERIES_GAUGE_HISTOGRAM)
        return metric->in_flight ? "in flight" : "gauge histogram";
    return series_type_name(metric->type);
}

struct phrase bucket_label(const struct snapshot_metric *metric, size_t bucket)
{
    if (metric->bound_count == 0)
        return phrase("all");
    const char *above = bucket >= metric->bound_count ? ">" : "";
    uint64_t bound = metric->bounds[*above ? metric->bound_count - 1 : bucket];
    struct figure figure = metric_figure(metric, (double)bound);
    if (figure.unit != UNIT_SECONDS || bound >= 100000000)
        return phrase("%s%s", above, format_quantity(figure.value, figure.unit).text);
    unsigned seconds = (unsigned)bound;
    if (seconds == 0 || seconds % 60 != 0)
        return phrase("%s%u s", above, seconds);
    return seconds % 3600 ? phrase("%s%u min", above, seconds / 60)
                          : phrase("%s%u h", above, seconds / 3600);
}

enum style metric_style(const struct snapshot_metric *metric)
{
    if (metric_is_level(metric))
        return STYLE_GREEN;
    return metric->type == SERIES_COUNTER ? STYLE_BLUE : STYLE_PURPLE;
}

void draw_time_axis(struct canvas canvas, int y, const struct watch *watch, int step)
{
    draw_right(canvas, canvas.width, y, STYLE_QUIET, watch->state == WATCH_RUNNING ? "now" : "end");
    int readings = step > 1 ? 10 : 20;
    for (int back = readings; !isnan(watch_age(watch, back)); back += readings) {
        double age = watch_age(watch, back);
        struct phrase label = age < 4.5 ? phrase("-%g s", round(age * 10) / 10)
                                        : phrase("-%s", format_age(round(age)).text);
        draw_right(canvas, canvas.width - back * step, y, STYLE_QUIET, label.text);
    }
}

/* Labels the top and the foot of a chart, and gives the room for its bars. The canvas's last
   row is left for the other axis. */
static struct canvas draw_scale(struct canvas canvas, struct extent extent, enum unit unit)
{
    int foot = canvas.height - 2;
    for (int y = 0; y <= foot; y++)
        draw_text(canvas, AXIS_WIDTH - 1, y, STYLE_RULE, "│");
    if (foot > 0)
        draw_right(canvas, AXIS_WIDTH - 1, foot, STYLE_QUIET,
                   format_quantity(extent.low, unit).text);
    if (extent.high > extent.low)
        draw_right(canvas, AXIS_WIDTH - 1, 0, STYLE_QUIET, format_quantity(extent.high, unit).text);
    return canvas_columns(canvas, AXIS_WIDTH, canvas.width);
}

void draw_timeline(struct canvas canvas, const struct watch *watch, const double *values, int count,
                   enum unit unit, enum style style)
{
    while (count > 0 && isnan(values[count - 1]))
        count--;
    if (watch->reading == 0 || count == 0 || canvas.height < 2)
        return;
    int step = canvas.width - AXIS_WIDTH > HISTORY_LENGTH ? 2 : 1;
    count = smaller(count, (canvas.width - AXIS_WIDTH) / step);
    canvas = draw_scale(canvas, extent_of(values, count), unit);
    draw_trend(canvas_rows(canvas, 0, canvas.height - 1), values, count, step, style);
    draw_time_axis(canvas, canvas.height - 1, watch, step);
}

void draw_history(struct canvas canvas, const struct watch *watch, size_t position,
                  enum style style)
{
    if (position == NAME_NOT_FOUND)
        return;
    const struct snapshot_metric *metric = watch->now.series[position].metric;
    enum unit unit = metric_figure(metric, 0).unit;
    double values[HISTORY_LENGTH];
    int count = watch_trend(watch, position, values);
    draw_timeline(canvas, watch, values, count, metric_is_level(metric) ? unit : rate_unit(unit),
                  style);
}

static void draw_buckets(struct canvas canvas, const struct snapshot_series *series)
{
    int buckets = (int)series->metric->bound_count + 1;
    int room = smaller(larger(canvas.width - AXIS_WIDTH, 1), MOST_BARS);
    int merged = (buckets + room - 1) / room;
    int bars = (buckets + merged - 1) / merged;
    double counts[MOST_BARS] = {0};
    for (int i = 0; i < buckets; i++)
        counts[i / merged] += (double)series->counts[i];
    struct extent extent = extent_of(counts, bars);
    canvas = draw_scale(canvas, extent, UNIT_COUNT);
    int step = larger(canvas.width / bars, 1);
    for (int bar = 0, free_from = 0; bar < bars; bar++) {
        draw_upright(canvas_rows(canvas, 0, canvas.height - 1), bar * step + (step > 1),
                     step - (step > 1), STYLE_GREEN, counts[bar] / extent.high);
        struct phrase label = bucket_label(series->metric, (size_t)((bar + 1) * merged - 1));
        int end = (bar + 1) * step;
        if (end - text_columns(canvas, label.text) >= free_from) {
            draw_right(canvas, end, canvas.height - 1, STYLE_QUIET, label.text);
            free_from = end + 1;
        }
    }
}

/* The scale is logarithmic, with 1 added so that it can hold 0, and mirrored below that. */
static double place_of(const struct distribution *distribution, const struct bucket *bucket)
{
    double value = bucket_value(distribution, bucket);
    return copysign(log1p(fabs(value)), value);
}

static double value_at(const struct distribution *distribution, double place)
{
    return copysign(round(expm1(fabs(place))), place) / chart_scale(distribution->real);
}

void draw_distribution(struct canvas canvas, const struct snapshot_metric *metric,
                       const struct distribution *distribution)
{
    double low = place_of(distribution, distribution->buckets);
    double span =
        place_of(distribution, &distribution->buckets[distribution->bucket_count - 1]) - low;
    int step = canvas.width > 100 ? 2 : 1;
    int bars = smaller(larger((canvas.width - AXIS_WIDTH) / step, 2), MOST_BARS);
    double counts[MOST_BARS] = {0};
    for (size_t i = 0; i < distribution->bucket_count; i++) {
        const struct bucket *bucket = &distribution->buckets[i];
        double place = span > 0 ? (place_of(distribution, bucket) - low) / span : 0;
        counts[lround(fmin(fmax(place, 0), 1) * (bars - 1))] += (double)bucket->count;
    }
    struct extent extent = extent_of(counts, bars);
    canvas = draw_scale(canvas, extent, UNIT_COUNT);
    double share = 0;
    for (int bar = 0; bar < bars; bar++) {
        enum style style = share < 0.5 ? STYLE_BLUE : share < 0.99 ? STYLE_PURPLE : STYLE_ORANGE;
        draw_upright(canvas_rows(canvas, 0, canvas.height - 1), bar * step, step, style,
                     counts[bar] / extent.high);
        share += counts[bar] / (double)distribution->count;
    }
    int gaps = span > 0 ? larger(bars * step / TICK_SPACING, 1) : 0;
    for (int tick = 0; tick <= gaps; tick++) {
        double place = gaps ? (double)tick / gaps : 0;
        struct figure figure = metric_figure(metric, value_at(distribution, low + span * place));
        struct short_text label = format_quantity(figure.value, figure.unit);
        int width = text_columns(canvas, label.text);
        int x = (int)lround(place * (bars * step - width));
        draw_right(canvas, x + width, canvas.height - 1, STYLE_QUIET, label.text);
    }
}

/* Each has a scale of its own, since a tail would flatten the median. */
static void draw_quantile_history(struct canvas canvas, const struct watch *watch, size_t position)
{
    const struct snapshot_metric *metric = watch->now.series[position].metric;
    double values[2][HISTORY_LENGTH];
    for (int back = 0; back < HISTORY_LENGTH; back++) {
        const struct heat_column *column = watch_heat(watch, position, back);
        values[0][back] = column ? metric_figure(metric, column->p99).value : NAN;
        values[1][back] = column ? metric_figure(metric, column->p50).value : NAN;
    }
    static const char *const names[] = {"p99", "p50"};
    static const enum style styles[] = {STYLE_ORANGE, STYLE_BLUE};
    enum unit unit = metric_figure(metric, 0).unit;
    int step = canvas.width - NAME_WIDTH - AXIS_WIDTH > HISTORY_LENGTH ? 2 : 1;
    int count = smaller(HISTORY_LENGTH, (canvas.width - NAME_WIDTH - AXIS_WIDTH) / step);
    int height = (canvas.height - 1) / 2;
    for (int i = 0; i < 2; i++) {
        struct canvas part = canvas_rows(canvas, canvas.height - 1 - (2 - i) * height, height + 1);
        struct canvas bars = draw_scale(canvas_columns(part, NAME_WIDTH, part.width),
                                        extent_of(values[i], count), unit);
        draw_text(part, 0, 0, styles[i], names[i]);
        draw_trend(canvas_rows(bars, 0, height), values[i], count, step, styles[i]);
    }
    draw_time_axis(canvas_columns(canvas, NAME_WIDTH + AXIS_WIDTH, canvas.width), canvas.height - 1,
                   watch, step);
}

static void draw_observations(const struct scene *scene, struct canvas canvas, size_t position)
{
    const struct snapshot_metric *metric = scene->watch->now.series[position].metric;
    watch_keep_heat(scene->watch, position);
    bool ready = watch_use_buckets(scene->watch, position, scene->since_start);
    SCOPED(distribution) seen = watch_distribution(scene->watch, position, scene->since_start);
    int x = draw_labelled(canvas, 0, 0, "samples",
                          ready ? count_figure(seen.count) : figure_of(NAN, UNIT_COUNT));
    x = draw_labelled(canvas, x, 0, "p50", quantile_figure(metric, &seen, 0.5));
    x = draw_labelled(canvas, x, 0, "p90", quantile_figure(metric, &seen, 0.9));
    x = draw_labelled(canvas, x, 0, "p99", quantile_figure(metric, &seen, 0.99));
    x = draw_labelled(canvas, x, 0, "max", quantile_figure(metric, &seen, 1));
    draw_labelled(canvas, x, 0, "mean",
                  metric_figure(metric, distribution_sum(&seen, seen.sum) / (double)seen.count));
    canvas = canvas_rows(canvas, canvas.height > 10 ? 2 : 1, canvas.height);
    if (scene->watch->reading > 0 && canvas.height >= 3 && canvas.width >= NARROWEST_PAIR) {
        int half = canvas.width / 2;
        draw_quantile_history(canvas_columns(canvas, half + 2, canvas.width), scene->watch,
                              position);
        canvas = canvas_columns(canvas, 0, half);
    }
    if (!ready)
        draw_centered(canvas, canvas.height / 2, STYLE_QUIET, "Waiting for the next readings.");
    else if (seen.bucket_count > 0 && canvas.height >= 2)
        draw_distribution(canvas, metric, &seen);
    else if (seen.count == 0)
        draw_centered(canvas, canvas.height / 2, STYLE_QUIET,
                      scene->since_start  ? "No samples."
                      : canvas.width < 50 ? "No samples in the last interval."
                                          : "No samples in the last interval; t shows them all.");
    else if (seen.bucket_count == 0)
        draw_centered(canvas, canvas.height / 2, STYLE_QUIET, "The snapshot has no buckets.");
}

static void draw_number(const struct watch *watch, struct canvas canvas, size_t position)
{
    const struct snapshot_series *series = &watch->now.series[position];
    bool is_level = metric_is_level(series->metric);
    SCOPED(buffer) exact = {0};
    series_append_value(series, &exact);
    int x =
        draw_labelled(canvas, 0, 0, is_level ? "value" : "total", text_figure(buffer_text(&exact)));
    if (!is_level)
        draw_labelled(canvas, x, 0, "rate",
                      figure_of(watch->tracks[position]->rate,
                                rate_unit(metric_figure(series->metric, 0).unit)));
    canvas = canvas_rows(canvas, canvas.height > 10 ? 2 : 1, canvas.height);
    draw_history(canvas, watch, position, metric_style(series->metric));
}

void draw_series_detail(const struct scene *scene, struct canvas canvas, size_t position)
{
    const struct snapshot_series *series = &scene->watch->now.series[position];
    const struct snapshot_metric *metric = series->metric;
    canvas = draw_panel(canvas, scene->watch->tracks[position]->name, metric_kind(metric));
    int used = draw_paragraph(canvas_rows(canvas, 0, canvas.height > 6 ? 2 : 1), STYLE_PLAIN,
                              metric->help);
    canvas = canvas_rows(canvas, used, canvas.height);
    if (metric_is_distribution(metric)) {
        draw_observations(scene, canvas, position);
    } else if (metric->type != SERIES_GAUGE_HISTOGRAM) {
        draw_number(scene->watch, canvas, position);
    } else {
        draw_labelled(canvas, 0, 0, "count", figure_of(series_amount(series), UNIT_COUNT));
        if (canvas.height > 2)
            draw_buckets(canvas_rows(canvas, canvas.height > 10 ? 2 : 1, canvas.height), series);
    }
}
