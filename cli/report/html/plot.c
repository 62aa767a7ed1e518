/* The parts that SVG plots are made of. */
#include "report/html/plot.h"

#include <float.h>
#include <math.h>

#include "report/model/escape.h"
#include "util/units.h"

enum { PATH_WIDTH = 1000, MOST_JOINED = 400, MOST_LARGE_MARKS = 60, GRID = 256 };

static double round_step(double rough)
{
    double power = pow(10, floor(log10(rough)));
    double lead = rough / power;
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

static void add_tick(struct axis *axis, double shown, double step, struct scaled_quantity unit)
{
    int decimals = step >= 1 ? 0 : (int)ceil(-log10(step) - 1e-9);
    axis->labels[axis->tick_count] =
        decimals > 6 || fabs(shown) >= 1e7
            ? phrase("%.8g%s%s", shown, unit.symbol, unit.rate)
            : phrase("%.*f%s%s", decimals, shown + 0.0, unit.symbol, unit.rate);
    axis->ticks[axis->tick_count++] = shown * unit.scale;
}

struct axis axis_around(double least, double most, const struct metric *metric)
{
    least = fmax(least, -DBL_MAX / 4);
    most = fmin(most, DBL_MAX / 4);
    double size = fmax(fabs(least), fabs(most));
    /* Values that hardly differ must not fill the plot as if they did. */
    double room = fmax(fmax((most - least) * 0.06, size * 0.002), size == 0 ? 1 : 1e-300);
    struct axis axis = {.low = least - room, .high = most + room};
    /* Labels are round in the unit that they are shown in, in KiB as well as in ms. */
    struct scaled_quantity unit = scale_quantity(size, unit_from_name(metric->unit));
    double scale = unit.scale;
    double step = round_step((axis.high - axis.low) / scale / 5.5);
    double first = ceil(axis.low / scale / step);
    for (int i = 0; i < (int)COUNT_OF(axis.ticks); i++)
        if ((first + i) * step * scale <= axis.high && (least < 0 || first + i >= 0))
            add_tick(&axis, (first + i) * step, step, unit);
    return axis;
}

double axis_share(const struct axis *axis, double value)
{
    return fmax(0, fmin(1, (value - axis->low) / (axis->high - axis->low)));
}

void plot_begin(struct buffer *out, const char *class_name, int height, const char *description)
{
    buffer_printf(out, "<svg class=\"%s\" height=\"%d\" role=\"img\" aria-label=\"", class_name,
                  height);
    buffer_append_xml(out, description);
    buffer_append_text(out, "\">");
}

void plot_end(struct buffer *out)
{
    buffer_append_text(out, "</svg>");
}

void plot_line(struct buffer *out, const char *class_name, double x1, double y1, double x2,
               double y2)
{
    buffer_printf(out, "<line class=\"%s\" x1=\"%.2f%%\" y1=\"%.4g\" x2=\"%.2f%%\" y2=\"%.4g\"/>",
                  class_name, 100 * x1, y1, 100 * x2, y2);
}

void plot_box(struct buffer *out, const char *class_name, double x1, double y1, double x2,
              double y2)
{
    buffer_printf(out,
                  "<rect class=\"%s\" x=\"%.2f%%\" y=\"%.4g\" width=\"%.2f%%\" height=\"%.4g\"/>",
                  class_name, 100 * x1, y1, 100 * (x2 - x1), y2 - y1);
}

void plot_text(struct buffer *out, const char *anchor, double x, double y, const char *text)
{
    buffer_printf(out, "<text text-anchor=\"%s\" x=\"%.2f%%\" y=\"%.4g\">", anchor, 100 * x, y);
    buffer_append_xml(out, text);
    buffer_append_text(out, "</text>");
}

void plot_level(struct buffer *out, const char *class_name, double y, const char *label)
{
    plot_line(out, class_name, 0, y + 0.5, 1, y + 0.5);
    buffer_printf(out, "<text text-anchor=\"end\" x=\"-8\" y=\"%.4g\">%s</text>", y + 4.5, label);
}

void plot_value_grid(struct buffer *out, const struct axis *axis, double height)
{
    for (size_t i = 0; i < axis->tick_count; i++)
        plot_level(out, "grid", round(height * (1 - axis_share(axis, axis->ticks[i]))),
                   axis->labels[i].text);
}

/* Paths take no percentages, so they lie in a frame that stretches sideways alone. */
static void begin_path_frame(struct buffer *out)
{
    buffer_printf(out, "<svg viewBox=\"0 0 %d 100\" height=\"100\" preserveAspectRatio=\"none\">",
                  PATH_WIDTH);
}

static void trace_points(struct buffer *out, const char *class_name,
                         const struct plot_points *points)
{
    buffer_printf(out, "<path class=\"%s\" d=\"M", class_name);
    VECTOR_EACH (point, points)
        buffer_printf(out, " %.0f %.0f", point->x * PATH_WIDTH, point->y);
    buffer_append_text(out, "\"/>");
}

void plot_sparkline(struct buffer *out, struct plot_points *points)
{
    begin_path_frame(out);
    trace_points(out, "candidate", points);
    plot_end(out);
    vector_free(points);
}

static void draw_dots(struct buffer *out, enum side side, bool small, const char *path)
{
    const char *size = small ? " small" : "";
    buffer_printf(out, "<path class=\"%s dots%s\" d=\"%s\"/>", side_names[side], size, path);
    if (side == SIDE_REFERENCE)
        buffer_printf(out, "<path class=\"holes%s\" d=\"%s\"/>", size, path);
}

void plot_marks(struct buffer *out, enum side side, bool joined, struct plot_points *points)
{
    SCOPED(buffer) path = {0};
    uint64_t taken[GRID][GRID / 64] = {0};
    VECTOR_EACH (point, points) {
        size_t column = (size_t)(point->x * (GRID - 1)) % GRID;
        size_t row = (size_t)(point->y / 2) % GRID;
        if (!(taken[column][row / 64] >> row % 64 & 1))
            buffer_printf(&path, "M%.0f %.0fh.1", point->x * PATH_WIDTH, point->y);
        taken[column][row / 64] |= (uint64_t)1 << row % 64;
    }
    begin_path_frame(out);
    if (joined && points->count > 1 && points->count <= MOST_JOINED)
        trace_points(out, side == SIDE_REFERENCE ? "reference trace" : "candidate trace", points);
    draw_dots(out, side, points->count > MOST_LARGE_MARKS, buffer_text(&path));
    plot_end(out);
    out->failed |= path.failed;
    vector_free(points);
}

void plot_key(struct buffer *out, enum side side)
{
    buffer_append_text(out, "<span class=\"key\"><svg aria-hidden=\"true\">");
    draw_dots(out, side, false, "M7 6h.1");
    buffer_printf(out, "</svg>%s</span>", side_names[side]);
}
