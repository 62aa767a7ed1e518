/* Plots of changes against their budgets. */
#include "report/html/interval_plot.h"

#include <math.h>

#include "report/html/plot.h"
#include "rules/statistics.h"

enum { ROW_HEIGHT = 48, OVERVIEW_HEIGHT = 190 };
static const double FURTHEST = 10; /* a change past this is drawn at the edge */
static const double MARGIN = 0.04;

const char *concern_tone(enum concern concern)
{
    static const char *const tones[] = {"bad", "doubt", "doubt", "good", "good", "plain"};
    return tones[concern];
}

/* The budget with its slack, as a change; NaN if there is none. */
static double budget_line(const struct result *result)
{
    if (!result->budget)
        return NAN;
    double reference = fabs(result->medians[SIDE_REFERENCE]);
    return result->allowed_change + (reference > 0 ? result->slack / reference : 0);
}

static double share(const struct change_scale *scale, double change)
{
    double low = asinh(scale->low / scale->knee);
    double high = asinh(scale->high / scale->knee);
    double within = (asinh(change / scale->knee) - low) / (high - low);
    return fmax(0, fmin(1, MARGIN + within * (1 - 2 * MARGIN)));
}

static void choose_ticks(struct change_scale *scale)
{
    static const double sizes[] = {0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1,
                                   0.2,   0.5,   1,     2,    5,    10};
    scale->ticks[scale->tick_count++] = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        double last = share(scale, 0);
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            double at = share(scale, sign * sizes[i]);
            if (fabs(at - last) < 0.115 || at < MARGIN / 2 || at > 1 - MARGIN / 2)
                continue;
            scale->ticks[scale->tick_count++] = sign * sizes[i];
            last = at;
        }
    }
}

struct change_scale change_scale_for(const struct finding *findings, size_t count)
{
    struct change_scale scale = {.low = -0.01, .high = 0.01};
    OWNED struct samples budgets = {0};
    for (size_t i = 0; i < count; i++) {
        const struct result *result = findings[i].result;
        double marks[] = {result->span[0], result->span[1], result->worse_change,
                          budget_line(result) * 1.3};
        for (size_t mark = 0; mark < COUNT_OF(marks); mark++) {
            if (!isfinite(marks[mark]))
                continue;
            scale.low = fmax(-FURTHEST, fmin(scale.low, marks[mark]));
            scale.high = fmin(FURTHEST, fmax(scale.high, marks[mark]));
        }
        if (budget_line(result) > 0)
            *vector_push(&budgets) = budget_line(result);
    }
    scale.knee = budgets.count ? 2 * median(budgets.items, budgets.count) : 0.1;
    scale.knee = fmax(0.01, fmin(1, scale.knee));
    scale.low = fmin(scale.low, -fmin(scale.high, scale.knee) / 2);
    scale.high = fmax(scale.high, fmin(-scale.low, scale.knee) / 2);
    choose_ticks(&scale);
    return scale;
}

static struct short_text tick_label(double tick)
{
    return tick == 0 ? (struct short_text){"0"} : format_percent(fabs(tick));
}

void draw_change_ruler(const struct change_scale *scale, struct buffer *out)
{
    plot_begin(out, "", 38, "the scale of the changes");
    plot_text(out, "start", 0, 15, "← better");
    plot_text(out, "end", 1, 15, "worse →");
    for (size_t i = 0; i < scale->tick_count; i++)
        plot_text(out, "middle", share(scale, scale->ticks[i]), 32,
                  tick_label(scale->ticks[i]).text);
    plot_end(out);
}

/* Placed by shares of the height too, since a phone makes the row lower. */
static void draw_upright(struct buffer *out, const char *class_name, double x)
{
    buffer_printf(out, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", class_name,
                  100 * x, 100 * x);
}

static void draw_point(struct buffer *out, enum concern concern, double x)
{
    bool off_scale = x <= 0 || x >= 1;
    buffer_printf(out, "<svg x=\"%.2f%%\">", 100 * x);
    if (off_scale)
        buffer_printf(out, "<polygon class=\"point\" points=\"0,0 %d,-5 %d,5\"/>", x > 0 ? -9 : 9,
                      x > 0 ? -9 : 9);
    else if (concern <= CONCERN_ACCEPTED)
        buffer_append_text(out, "<polygon class=\"point\" points=\"0,-6 6,0 0,6 -6,0\"/>");
    else
        buffer_printf(out, "<circle class=\"point%s\" r=\"4.5\"/>",
                      concern == CONCERN_UNDECIDED ? " hollow" : "");
    plot_end(out);
}

void draw_interval(const struct change_scale *scale, const struct finding *finding,
                   struct buffer *out)
{
    const struct result *result = finding->result;
    plot_begin(out, "interval", ROW_HEIGHT, "the change and its interval, against the budget");
    for (size_t i = 0; i < scale->tick_count; i++)
        draw_upright(out, i ? "grid" : "zero", share(scale, scale->ticks[i]));
    if (!isnan(budget_line(result))) {
        double x = share(scale, budget_line(result));
        buffer_printf(out, "<rect class=\"past\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>",
                      100 * x, 100 * (1 - x));
        draw_upright(out, "budget", x);
    }
    if (!isnan(result->worse_change)) {
        double at = share(scale, result->worse_change);
        buffer_append_text(out, "<svg y=\"50%\">");
        for (size_t end = 0; end < 2; end++) {
            double change = result->span[end];
            plot_line(out, isnan(change) ? "span open" : "span", at, 0,
                      isnan(change) ? (double)end : share(scale, change), 0);
        }
        draw_point(out, finding->concern, at);
        plot_end(out);
    }
    plot_end(out);
}

static int by_change(const void *left, const void *right)
{
    double a = ((const struct finding *)left)->result->worse_change;
    double b = ((const struct finding *)right)->result->worse_change;
    return (a > b) - (a < b);
}

static double height_of(const struct change_scale *scale, double change)
{
    return round(OVERVIEW_HEIGHT * (1 - share(scale, change)));
}

static void draw_stroke(const struct change_scale *scale, const struct finding *finding, double x,
                        double width, struct buffer *out)
{
    const struct result *result = finding->result;
    double low = result->span[0];
    double high = result->span[1];
    double y = height_of(scale, result->worse_change);
    buffer_printf(out, "<g class=\"%s\">", concern_tone(finding->concern));
    plot_box(out, isnan(high) ? "stroke unbounded" : "stroke", x + width * 0.15,
             isnan(high) ? 0 : fmin(y, height_of(scale, high)), x + width * 0.85, y);
    plot_box(out, isnan(low) ? "stroke unbounded" : "stroke", x + width * 0.15, y, x + width * 0.85,
             isnan(low) ? OVERVIEW_HEIGHT : fmax(y, height_of(scale, low)));
    plot_line(out, "span", x, y, x + width, y);
    if (finding->concern == CONCERN_BROKEN) {
        buffer_printf(out, "<svg y=\"%.0f\">", y);
        draw_point(out, finding->concern, x + width / 2);
        plot_end(out);
    }
    buffer_append_text(out, "</g>");
}

void draw_change_overview(const struct change_scale *scale, const struct finding *findings,
                          size_t count, struct buffer *out)
{
    OWNED struct finding *sorted = allocate(count, sizeof *sorted);
    memcpy(sorted, findings, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_change);
    plot_begin(out, "", OVERVIEW_HEIGHT + 22, "every change, from the best to the worst");
    for (size_t i = 0; i < scale->tick_count; i++)
        plot_level(out, i ? "grid" : "zero", height_of(scale, scale->ticks[i]),
                   tick_label(scale->ticks[i]).text);
    double width = 1 / (double)count;
    for (size_t first = 0, end; first < count; first = end) {
        double budget = budget_line(sorted[first].result);
        for (end = first + 1; end < count && budget_line(sorted[end].result) == budget;)
            end++;
        if (!isnan(budget))
            plot_line(out, "budget", (double)first * width, height_of(scale, budget),
                      (double)end * width, height_of(scale, budget));
    }
    for (size_t i = 0; i < count; i++)
        draw_stroke(scale, &sorted[i], (double)i * width, width, out);
    plot_text(out, "start", 0, OVERVIEW_HEIGHT + 16, "best (below 0 is better)");
    plot_text(out, "end", 1, OVERVIEW_HEIGHT + 16, "worst");
    plot_end(out);
}
