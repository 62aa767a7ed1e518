/* Small charts made of characters. A NaN is absent, and is drawn as nothing; a value above
   the floor is never drawn as though it were on it. */
#pragma once

#include "top/screen/canvas.h"

/* One upright bar over the canvas's height, for a fraction from 0 to 1. */
void draw_upright(struct canvas canvas, int x, int width, enum style style, double fraction);

/* One level bar on a track. */
void draw_bar(struct canvas canvas, int x, int y, int width, enum style style, double fraction);

/* A heatmap's tile, for a fraction of the peak above 0. */
void draw_heat(struct canvas canvas, int x, int y, int width, double fraction);

/* The least and greatest of some values, stretched to take in 0. */
struct extent {
    double low;
    double high;
};
struct extent extent_of(const double *values, int count);

/* Values over time, the newest first, drawn from the right edge. One row makes a sparkline. */
void draw_trend(struct canvas canvas, const double *values, int count, int bar_width,
                enum style style);
