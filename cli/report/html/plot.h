/* The parts that SVG plots are made of. A plot is as wide as its place on the page: x is a
   share of that width, from 0 to 1, and y is in pixels, so that text and marks keep their
   size on any screen. */
#pragma once

#include "record/record.h"

/* A linear axis with some room past its data, and the round values on it. */
struct axis {
    double low, high;
    size_t tick_count;
    double ticks[8];
    struct phrase labels[8];
};

struct axis axis_around(double least, double most, const struct metric *metric);

/* From 0 at the low end to 1 at the high one. */
double axis_share(const struct axis *axis, double value);

/* `description` is for those who can't see the plot; it is escaped here. */
void plot_begin(struct buffer *out, const char *class_name, int height, const char *description);
void plot_end(struct buffer *out);

void plot_line(struct buffer *out, const char *class_name, double x1, double y1, double x2,
               double y2);
void plot_box(struct buffer *out, const char *class_name, double x1, double y1, double x2,
              double y2);
/* `anchor` is "start", "middle" or "end". */
void plot_text(struct buffer *out, const char *anchor, double x, double y, const char *text);

/* A line across the plot, labelled in the margin to the left. */
void plot_level(struct buffer *out, const char *class_name, double y, const char *label);
/* One for each tick of an axis that runs upwards over `height`. */
void plot_value_grid(struct buffer *out, const struct axis *axis, double height);

struct plot_point {
    double x, y;
};
struct plot_points VECTOR_OF(struct plot_point);

/* One side's marks, and a faint line through them if `joined` and they are few. A mark that
   would cover an earlier one is left out, which bounds the size of a plot. Frees the points. */
void plot_marks(struct buffer *out, enum side side, bool joined, struct plot_points *points);

/* A bare line through the points, which it frees. */
void plot_sparkline(struct buffer *out, struct plot_points *points);

/* A side's mark and its name, for a legend. */
void plot_key(struct buffer *out, enum side side);

/* Two figures: each side's distribution, and the trials in run order. Nothing if no side has
   two samples. */
void write_sample_plots(const struct record *record, const struct cell *cell,
                        const struct metric *metric, struct buffer *out);
