/* The history's trends as an HTML page. */
#include <math.h>

#include "history/views.h"
#include "report/html/page.h"
#include "report/html/plot.h"
#include "report/model/phrases.h"
#include "rules/statistics.h"
#include "util/timestamp.h"

enum { HEIGHT = 170, TOP_ROOM = 18, MOST_OPEN = 8, MOST_POINTS_LISTED = 20 };

static bool is_largest_nearby(const struct shifts *shifts, const struct shift *shift, double reach)
{
    VECTOR_EACH (other, shifts)
        if (fabs((double)other->index - (double)shift->index) < reach &&
            fabs(other->after - other->before) > fabs(shift->after - shift->before))
            return false;
    return true;
}

/* The level between each shift and the next, and the sizes that there is room for. */
static void draw_levels(const struct analysis *analysis, const struct axis *axis, double height,
                        struct buffer *out)
{
    double count = (double)analysis->trend->points.count;
    double start = 0;
    VECTOR_EACH (shift, &analysis->shifts) {
        double x = (double)shift->index / count;
        double y = height * (1 - axis_share(axis, shift->before));
        plot_line(out, "middle", start, y, x, y);
        buffer_printf(out, "<g class=\"label %s\">",
                      movement_of(analysis->trend, shift->change)->tone);
        plot_line(out, "shift", x, 0, x, height);
        if (is_largest_nearby(&analysis->shifts, shift, count * 0.07))
            plot_text(out, "middle", x, -5, phrase_relative(shift->change).text);
        buffer_append_text(out, "</g>");
        start = x;
    }
    if (analysis->shifts.count) {
        double level = analysis->shifts.items[analysis->shifts.count - 1].after;
        double y = height * (1 - axis_share(axis, level));
        plot_line(out, "middle", start, y, 1, y);
    }
}

static struct plot_points place_points(const struct trend *trend, const struct axis *axis,
                                       double height)
{
    struct plot_points points = {0};
    for (size_t i = 0; i < trend->points.count; i++)
        *vector_push(&points) =
            (struct plot_point){((double)i + 0.5) / (double)trend->points.count,
                                height * (1 - axis_share(axis, trend->points.items[i].value))};
    return points;
}

static void label_end(const struct past_run *run, double x, struct buffer *out)
{
    OWNED char *name = name_run(run);
    plot_text(out, x > 0 ? "end" : "start", x, HEIGHT + 16, name);
    plot_text(out, x > 0 ? "end" : "start", x, HEIGHT + 31,
              phrase("%.10s", timestamp_format(run->time).text).text);
}

static bool has_moved(const struct analysis *analysis)
{
    return analysis->shifts.count || analysis->drift.is_clear;
}

static void draw_trend(const struct analysis *analysis, const struct axis *axis, struct buffer *out)
{
    const struct trend *trend = analysis->trend;
    buffer_append_text(out, "<figure class=\"wide axes\">");
    plot_begin(out, "", TOP_ROOM + HEIGHT + 36, "the median of each run, oldest first");
    buffer_printf(out, "<svg y=\"%d\">", TOP_ROOM);
    plot_value_grid(out, axis, HEIGHT);
    struct plot_points points = place_points(trend, axis, HEIGHT);
    plot_marks(out, SIDE_CANDIDATE, true, &points);
    draw_levels(analysis, axis, HEIGHT, out);
    label_end(trend->points.items[0].run, 0, out);
    label_end(trend->points.items[trend->points.count - 1].run, 1, out);
    buffer_append_text(out, "</svg></svg></figure>");
}

static void write_status(const struct analysis *analysis, struct buffer *out)
{
    const struct trend *trend = analysis->trend;
    const struct shifts *shifts = &analysis->shifts;
    if (!has_moved(analysis)) {
        buffer_printf(out, "<span class=\"status\"><small>%s</small></span>",
                      trend->points.count < LEAST_POINTS_FOR_SHIFT ? "too few runs" : "no shift");
        return;
    }
    double change =
        analysis->drift.is_clear
            ? analysis->drift.change
            : relative_change(shifts->items[0].before, shifts->items[shifts->count - 1].after);
    buffer_printf(out, "<span class=\"status %s\"><b>%s %s</b>", movement_of(trend, change)->tone,
                  phrase_relative(change).text, movement_of(trend, change)->word);
    size_t steps = analysis->drift.is_clear ? analysis->drift.runs : shifts->count;
    buffer_printf(out, "<small>over %zu %s%s</small></span>", steps,
                  analysis->drift.is_clear ? "gated run" : "shift", plural(steps));
}

static void write_series(const struct analysis *analysis, bool open, struct buffer *out)
{
    const struct trend *trend = analysis->trend;
    size_t count = trend->points.count;
    double least = INFINITY;
    double most = -INFINITY;
    VECTOR_EACH (point, &trend->points) {
        least = fmin(least, point->value);
        most = fmax(most, point->value);
    }
    struct axis axis = axis_around(least, most, &trend->metric);
    buffer_printf(out, "<details class=\"row\"%s><summary class=\"line\">", open ? " open" : "");
    page_name(out, text_equals(trend->cell, UNNAMED_CELL) ? NULL : trend->cell, trend->metric.name);
    plot_begin(out, "", 36, "the trend in small");
    struct plot_points points = place_points(trend, &axis, 36);
    plot_sparkline(out, &points);
    buffer_append_text(out, "</svg><span class=\"amount\">");
    page_element(out, "b", phrase_value(&trend->metric, trend->points.items[count - 1].value).text);
    buffer_printf(out, "<small>latest of %zu</small></span>", count);
    write_status(analysis, out);
    buffer_append_text(out, "</summary>\n<div class=\"samples\">");
    draw_trend(analysis, &axis, out);
    buffer_append_text(out, "<div class=\"wide\">");
    sheet_finish_html(shifts_sheet(analysis, 1), out);
    sheet_finish_html(drifts_sheet(analysis, 1), out);
    page_fold(out, "The last runs", points_sheet(analysis, MOST_POINTS_LISTED));
    buffer_append_text(out, "</div></div></details>\n");
}

void trends_write_html(const struct analyses *analyses, struct buffer *out)
{
    page_begin(out, "plain", "", "History", NULL);
    OWNED char *summary = describe_changes(analyses);
    page_sentence(out, "p class=\"lead\"", summary);
    buffer_append_text(out, "</header>\n");
    size_t opened = 0;
    for (size_t first = 0, end; first < analyses->count; first = end) {
        end = end_of_group(analyses, first);
        OWNED char *heading = describe_group(analyses->items[first].trend);
        page_element(out, "h2", heading);
        buffer_append_text(out, "<p class=\"note\">Series that moved come first. A mark is the "
                                "median of a run, and a dashed line a lasting shift.</p>\n");
        for (int moved = 1; moved >= 0; moved--)
            for (size_t i = first; i < end; i++)
                if (has_moved(&analyses->items[i]) == moved)
                    write_series(&analyses->items[i],
                                 (moved || end - first == 1) && opened++ < MOST_OPEN, out);
    }
    page_end(out);
}
