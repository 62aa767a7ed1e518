/* What the views share about one series: its unit, and its charts. */
#pragma once

#include "top/views/view.h"

/* One of the metric's values, in the unit that its type or the end of its name gives. */
struct figure metric_figure(const struct snapshot_metric *metric, double value);

/* Absent where there is no sample. */
struct figure quantile_figure(const struct snapshot_metric *metric,
                              const struct distribution *distribution, double fraction);

/* "timer", "in flight" and so on. */
const char *metric_kind(const struct snapshot_metric *metric);

/* "30 s" for the bucket up to that bound, and ">24 h" for the last. */
struct phrase bucket_label(const struct snapshot_metric *metric, size_t bucket);

enum style metric_style(const struct snapshot_metric *metric);

/* How long ago, along row `y`, for readings `step` columns wide that end at the right edge. */
void draw_time_axis(struct canvas canvas, int y, const struct watch *watch, int step);

/* A chart with both axes, of a value for each reading, the newest first. */
void draw_timeline(struct canvas canvas, const struct watch *watch, const double *values, int count,
                   enum unit unit, enum style style);

/* The same for a series' trend; nothing for NAME_NOT_FOUND. */
void draw_history(struct canvas canvas, const struct watch *watch, size_t position,
                  enum style style);

/* A chart with both axes, of a distribution that has at least one bucket. */
void draw_distribution(struct canvas canvas, const struct snapshot_metric *metric,
                       const struct distribution *distribution);

/* Its name, help text, figures, and the chart that suits its type. */
void draw_series_detail(const struct scene *scene, struct canvas canvas, size_t position);
