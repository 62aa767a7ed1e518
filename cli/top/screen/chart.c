/* Small charts made of characters. */
#include "top/screen/chart.h"

#include <math.h>

static const char *const eighths[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

/* Rounds to whole steps, but never something to nothing. */
static int steps_of(double fraction, int steps)
{
    return fraction > 0 ? larger((int)lround(fmin(fraction, 1) * steps), 1) : 0;
}

void draw_upright(struct canvas canvas, int x, int width, enum style style, double fraction)
{
    int left = steps_of(fraction, canvas.height * 8);
    for (int y = canvas.height - 1; left > 0; y--, left -= 8)
        draw_repeated(canvas, x, y, width, style, eighths[smaller(left, 8) - 1]);
}

void draw_bar(struct canvas canvas, int x, int y, int width, enum style style, double fraction)
{
    int filled = width > 0 ? steps_of(fraction, width) : 0;
    bool rich = canvas.palette == PALETTE_RICH && canvas.unicode;
    draw_repeated(canvas, x, y, filled, style, "━");
    draw_repeated(canvas, x + filled, y, width - filled, STYLE_TRACK, rich ? "━" : "·");
}

void draw_heat(struct canvas canvas, int x, int y, int width, double fraction)
{
    static const char *const shades[] = {"░", "▒", "▓", "█"};
    /* The root keeps a thin tail apart from the body of the distribution. */
    double warmth = fmin(sqrt(fraction), 0.999);
    bool rich = canvas.palette == PALETTE_RICH && canvas.unicode;
    draw_repeated(canvas, x, y, width, (enum style)(STYLE_HEAT + (int)(warmth * HEAT_LEVELS)),
                  rich ? "█" : shades[(int)(warmth * 4)]);
}

struct extent extent_of(const double *values, int count)
{
    struct extent extent = {0, 0};
    for (int i = 0; i < count; i++)
        if (isfinite(values[i]))
            extent = (struct extent){fmin(extent.low, values[i]), fmax(extent.high, values[i])};
    return extent;
}

void draw_trend(struct canvas canvas, const double *values, int count, int bar_width,
                enum style style)
{
    count = smaller(count, canvas.width / bar_width);
    struct extent extent = extent_of(values, count);
    /* A sparkline stops short of its row's top, so as not to run into the one above. */
    double reach = canvas.height == 1 ? 0.75 : 1;
    for (int i = 0; i < count; i++) {
        int x = canvas.width - (i + 1) * bar_width;
        if (values[i] == extent.low)
            draw_repeated(canvas, x, canvas.height - 1, bar_width,
                          canvas.palette == PALETTE_RICH ? STYLE_TRACK : style, "_");
        else if (isfinite(values[i]))
            draw_upright(canvas, x, bar_width, style,
                         reach * (values[i] - extent.low) / (extent.high - extent.low));
    }
}
