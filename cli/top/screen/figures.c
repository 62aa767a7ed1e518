/* Numbers on the screen. */
#include "top/screen/figures.h"

#include <math.h>
#include <stdio.h>

enum { LABELLED_GAP = 2 };

struct figure mean_time_figure(uint64_t total_ns, uint64_t samples)
{
    return figure_of(samples ? (double)total_ns / (double)samples / 1e9 : NAN, UNIT_SECONDS);
}

enum unit rate_unit(enum unit unit)
{
    return unit == UNIT_BYTES ? UNIT_BYTES_PER_SECOND : UNIT_PER_SECOND;
}

struct short_text format_age(double seconds)
{
    struct short_text age = {"-"};
    if (isnan(seconds))
        return age;
    int whole = (int)fmin(fmax(seconds, 0), INT32_MAX);
    if (whole < 60)
        (void)snprintf(age.text, sizeof age.text, "%d s", whole);
    else if (whole < 3600)
        (void)snprintf(age.text, sizeof age.text, "%dm%02ds", whole / 60, whole % 60);
    else if (whole < 86400)
        (void)snprintf(age.text, sizeof age.text, "%dh%02dm", whole / 3600, whole / 60 % 60);
    else
        (void)snprintf(age.text, sizeof age.text, "%dd%02dh", whole / 86400, whole / 3600 % 24);
    return age;
}

struct short_text format_share(double fraction)
{
    return format_percent(round(fraction * 100) / 100);
}

static struct short_text fit_quantity(struct canvas canvas, struct figure figure, int width)
{
    static const char *const suffixes[] = {[UNIT_COUNT] = "",
                                           [UNIT_SECONDS] = "s",
                                           [UNIT_BYTES] = "B",
                                           [UNIT_PER_SECOND] = "/s",
                                           [UNIT_BYTES_PER_SECOND] = "B/s"};
    struct short_text fitted = format_quantity(figure.value, figure.unit);
    for (int digits = 3; digits > 0 && text_columns(canvas, fitted.text) > width; digits--)
        (void)snprintf(fitted.text, sizeof fitted.text, "%.*g%s", digits, figure.value,
                       suffixes[figure.unit]);
    return fitted;
}

/* Right-aligned in the whole canvas. */
static int draw_figure(struct canvas place, int y, enum style style, struct figure figure)
{
    if (figure.text)
        return draw_right(place, place.width, y, style, figure.text);
    bool quiet = figure.value == 0 || isnan(figure.value);
    return draw_right(place, place.width, y, quiet ? STYLE_QUIET : style,
                      fit_quantity(place, figure, place.width).text);
}

int columns_width(struct canvas canvas, const struct column *columns)
{
    int width = 0;
    for (; columns->title; columns++)
        width += canvas.width >= columns->shown_from ? columns->width : 0;
    return width;
}

int draw_titles(struct canvas canvas, int x, int y, const struct column *columns)
{
    for (; columns->title; columns++)
        if (canvas.width >= columns->shown_from)
            draw_right(canvas, x += columns->width, y, STYLE_QUIET, columns->title);
    return x;
}

int draw_figures(struct canvas canvas, int x, int y, const struct column *columns,
                 const struct figure *figures)
{
    for (size_t i = 0; columns[i].title; i++) {
        if (canvas.width < columns[i].shown_from)
            continue;
        draw_figure(canvas_columns(canvas, x + 1, columns[i].width - 1), y, STYLE_PLAIN,
                    figures[i]);
        x += columns[i].width;
    }
    return x;
}

int draw_labelled(struct canvas canvas, int x, int y, const char *label, struct figure figure)
{
    struct short_text quantity = format_quantity(figure.value, figure.unit);
    const char *text = figure.text ? figure.text : quantity.text;
    if (x + text_columns(canvas, label) + 1 + text_columns(canvas, text) > canvas.width)
        return canvas.width;
    x = draw_text(canvas, x, y, STYLE_QUIET, label);
    return draw_text(canvas, x + 1, y, STYLE_STRONG, text) + LABELLED_GAP;
}

void draw_entry(struct canvas canvas, int y, const char *label, struct figure figure)
{
    int start = draw_figure(canvas, y, STYLE_PLAIN, figure);
    draw_text(canvas_columns(canvas, 0, start - 1), 0, y, STYLE_QUIET, label);
}
