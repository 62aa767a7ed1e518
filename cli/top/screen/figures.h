/* Numbers on the screen, in columns or after labels. A number that is too wide is rounded
   further or left out, never cut. */
#pragma once

#include <stdint.h>

#include "base/quantity.h"
#include "top/screen/canvas.h"
#include "util/text.h"

struct figure {
    double value; /* NaN is absent */
    enum unit unit;
    const char *text; /* shown in place of the value, unless NULL */
};

static inline struct figure figure_of(double value, enum unit unit)
{
    return (struct figure){.value = value, .unit = unit};
}

static inline struct figure count_figure(uint64_t count)
{
    return figure_of((double)count, UNIT_COUNT);
}

static inline struct figure bytes_figure(uint64_t bytes)
{
    return figure_of((double)bytes, UNIT_BYTES);
}

static inline struct figure time_figure(uint64_t nanoseconds)
{
    return figure_of((double)nanoseconds / 1e9, UNIT_SECONDS);
}

static inline struct figure text_figure(const char *text)
{
    return (struct figure){.text = text};
}

/* Absent where there is no sample. */
struct figure mean_time_figure(uint64_t total_ns, uint64_t samples);

/* The unit of the rise per second of something in `unit`. */
enum unit rate_unit(enum unit unit);

/* "42 s", "3m07s", "5h03m", "2d04h"; "-" for NaN. */
struct short_text format_age(double seconds);

/* A fraction as a whole percentage, since the kernel counts CPU time in hundredths. */
struct short_text format_share(double fraction);

/* A table of these ends with a NULL title. */
struct column {
    const char *title;
    int width;      /* with the space before it */
    int shown_from; /* the least width of canvas that has room for it */
};

int columns_width(struct canvas canvas, const struct column *columns);

/* Both start at column `x`, and give the column after the last. There is a figure for every
   column, shown or not. */
int draw_titles(struct canvas canvas, int x, int y, const struct column *columns);
int draw_figures(struct canvas canvas, int x, int y, const struct column *columns,
                 const struct figure *figures);

/* "label 12.3 ms", if all of it fits. Gives the column where the next one starts. */
int draw_labelled(struct canvas canvas, int x, int y, const char *label, struct figure figure);

/* A label at the left of row `y`, and a figure at its right. */
void draw_entry(struct canvas canvas, int y, const char *label, struct figure figure);
