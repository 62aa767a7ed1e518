/* Plots of the raw samples of one metric in one cell. */

#include <math.h>

#include "judge/cell_samples.h"
#include "report/html/plot.h"
#include "report/model/phrases.h"

enum { HEIGHT = 132, LABEL_ROOM = 20, LANE_TITLE = 18 };

struct plotted {
    const struct record *record;
    const struct cell *cell;
    const struct metric *metric;
    struct samples samples[SIDE_COUNT];
    bool two_sided;
    struct axis axis;
};

static double sample_share(const struct plotted *plotted, enum side side, double quantile)
{
    const struct samples *samples = &plotted->samples[side];
    double position = quantile * (double)(samples->count - 1);
    double below = axis_share(&plotted->axis, samples->items[(size_t)floor(position)]);
    double above = axis_share(&plotted->axis, samples->items[(size_t)ceil(position)]);
    return below + (above - below) * (position - floor(position));
}

static void draw_lane(const struct plotted *plotted, enum side side, double top, double bottom,
                      struct buffer *out)
{
    const struct samples *samples = &plotted->samples[side];
    struct phrase title = phrase(
        "%s%smedian %s of %zu", plotted->two_sided ? side_names[side] : "",
        plotted->two_sided ? ": " : "",
        phrase_value(plotted->metric, median(samples->items, samples->count)).text, samples->count);
    plot_text(out, "start", 0, top + 11, title.text);
    top += LANE_TITLE;
    plot_box(out, side == SIDE_REFERENCE ? "reference box" : "candidate box",
             sample_share(plotted, side, 0.25), top, sample_share(plotted, side, 0.75), bottom);
    struct plot_points points = {0};
    for (size_t i = 0; i < samples->count; i++) {
        /* Steps of the golden ratio keep neighbours apart. */
        double scatter = fmod(0.5 + (double)i * 0.6180339887, 1);
        *vector_push(&points) = (struct plot_point){axis_share(&plotted->axis, samples->items[i]),
                                                    top + 5 + scatter * (bottom - top - 10)};
    }
    plot_marks(out, side, false, &points);
    double middle = sample_share(plotted, side, 0.5);
    plot_line(out, "middle", middle, top, middle, bottom);
}

static void draw_distribution(const struct plotted *plotted, struct buffer *out)
{
    buffer_append_text(out, "<figure><figcaption>Distribution, with the middle half "
                            "shaded</figcaption>");
    plot_begin(out, "", HEIGHT + LABEL_ROOM, "the distribution of the samples");
    for (size_t i = 0; i < plotted->axis.tick_count; i++) {
        double x = axis_share(&plotted->axis, plotted->axis.ticks[i]);
        plot_line(out, "zero", x, HEIGHT, x, HEIGHT + 4);
        plot_text(out,
                  x < 0.05   ? "start"
                  : x > 0.95 ? "end"
                             : "middle",
                  x, HEIGHT + 17, plotted->axis.labels[i].text);
    }
    plot_line(out, "zero", 0, HEIGHT, 1, HEIGHT);
    double lane = plotted->two_sided ? HEIGHT / 2.0 : HEIGHT;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        double top = plotted->two_sided ? (double)side * lane : 0;
        if (plotted->samples[side].count)
            draw_lane(plotted, side, top, top + lane - 6, out);
    }
    buffer_append_text(out, "</svg></figure>");
}

struct step {
    uint64_t order;
    uint32_t trial;
};

static int in_run_order(const void *left, const void *right)
{
    const struct step *a = left;
    const struct step *b = right;
    return a->order != b->order ? (a->order < b->order ? -1 : 1)
                                : (a->trial > b->trial) - (a->trial < b->trial);
}

static void draw_run_order(const struct plotted *plotted, struct buffer *out)
{
    OWNED VECTOR(struct step) steps = {0};
    VECTOR_EACH (index, &plotted->cell->trials)
        *vector_push(&steps) = (struct step){plotted->record->trials.items[*index].order, *index};
    vector_sort(&steps, in_run_order);
    struct plot_points points[SIDE_COUNT] = {0};
    for (size_t i = 0; i < steps.count; i++) {
        const struct trial *trial = &plotted->record->trials.items[steps.items[i].trial];
        double value = trial_get(trial, metric_index(plotted->record, plotted->metric));
        if (!trial->failure && !isnan(value))
            *vector_push(&points[trial->side]) =
                (struct plot_point){((double)i + 0.5) / (double)steps.count,
                                    HEIGHT * (1 - axis_share(&plotted->axis, value))};
    }
    buffer_append_text(out, "<figure><figcaption><span class=\"key\">In run order</span> ");
    for (enum side side = 0; plotted->two_sided && side < SIDE_COUNT; side++)
        plot_key(out, side);
    buffer_append_text(out, "</figcaption><div class=\"axes\">");
    plot_begin(out, "", HEIGHT + LABEL_ROOM, "the samples in the order that they ran");
    plot_value_grid(out, &plotted->axis, HEIGHT);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        plot_marks(out, side, true, &points[side]);
    plot_text(out, "start", 0, HEIGHT + 17, "first trial");
    plot_text(out, "end", 1, HEIGHT + 17, "last");
    buffer_append_text(out, "</svg></div></figure>");
}

void write_sample_plots(const struct record *record, const struct cell *cell,
                        const struct metric *metric, struct buffer *out)
{
    struct plotted plotted = {.record = record, .cell = cell, .metric = metric, .two_sided = true};
    double least = INFINITY;
    double most = -INFINITY;
    bool several = false;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct samples samples = cell_samples(record, cell, metric_index(record, metric), side);
        plotted.samples[side] = samples;
        plotted.two_sided &= samples.count > 0;
        several |= samples.count > 1;
        if (samples.count) {
            least = fmin(least, samples.items[0]);
            most = fmax(most, samples.items[samples.count - 1]);
        }
    }
    if (several) {
        plotted.axis = axis_around(least, most, metric);
        draw_distribution(&plotted, out);
        draw_run_order(&plotted, out);
    }
    vector_free(&plotted.samples[SIDE_REFERENCE]);
    vector_free(&plotted.samples[SIDE_CANDIDATE]);
}
