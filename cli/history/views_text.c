/* The history as tables for a terminal. */
#include <inttypes.h>
#include <math.h>

#include "base/utf8.h"
#include "history/views.h"
#include "report/model/phrases.h"
#include "rules/statistics.h"
#include "util/timestamp.h"

enum { SPARKLINE_WIDTH = 32, MOST_POINTS_LISTED = 20 };

void runs_write_text(const struct past *past, const struct selection *selection, struct buffer *out)
{
    struct sheet sheet = {.alignment = "lllllrll"};
    sheet_add_all(&sheet, "run", "time", "revision", "branch", "contract", "trials", "verdict",
                  "machine");
    VECTOR_EACH (run, &past->runs) {
        if (!run_is_selected(run, selection))
            continue;
        sheet_add_all(&sheet, run->name, timestamp_format(run->time).text);
        *vector_push(&sheet.texts) = run->revision ? name_run(run) : copy_text("");
        sheet_add_all(&sheet, run->branch, run->contract);
        sheet_printf(&sheet, "%" PRId64, run->trials);
        sheet_add_all(&sheet, run->verdict, run->machine);
    }
    buffer_append_text(out, sheet_rows(&sheet) ? "" : "No runs.\n");
    sheet_finish_text(sheet, 0, out);
}

size_t end_of_group(const struct analyses *analyses, size_t first)
{
    const struct trend *trend = analyses->items[first].trend;
    size_t end = first + 1;
    while (end < analyses->count &&
           text_equals(analyses->items[end].trend->machine, trend->machine) &&
           text_equals(analyses->items[end].trend->branch, trend->branch))
        end++;
    return end;
}

char *describe_group(const struct trend *trend)
{
    return format_text("Machine: %s%s%s", trend->machine, trend->branch ? "; branch: " : "",
                       trend->branch ? trend->branch : "");
}

/* "+21.9% (+20.1% to +23.7%)" */
static char *describe_drift(const struct drift *drift)
{
    if (!drift->runs)
        return copy_text("");
    if (isnan(drift->interval[0]))
        return copy_text(format_change(drift->change).text);
    return format_text("%s (%s to %s)", format_change(drift->change).text,
                       format_change(drift->interval[0]).text,
                       format_change(drift->interval[1]).text);
}

char *describe_changes(const struct analyses *analyses)
{
    size_t shifts = 0;
    size_t drifts = 0;
    size_t too_short = 0;
    VECTOR_EACH (analysis, analyses) {
        shifts += analysis->shifts.count;
        drifts += analysis->drift.is_clear;
        too_short += analysis->trend->points.count < LEAST_POINTS_FOR_SHIFT;
    }
    struct buffer text = {0};
    size_t tested = analyses->count - too_short;
    if (shifts)
        buffer_printf(&text, "%zu lasting shift%s in %zu series", shifts, plural(shifts), tested);
    else if (tested)
        buffer_printf(&text, "No lasting shift in %zu series", tested);
    if (too_short)
        buffer_printf(&text, "%s%zu series too short to show a shift, which takes %d runs",
                      text.length ? "; " : "", too_short, LEAST_POINTS_FOR_SHIFT);
    if (drifts)
        buffer_printf(&text, "; %zu drifted over gated runs", drifts);
    buffer_append_text(&text, analyses->count ? "" : "The history has no series");
    return buffer_take(&text);
}

static void add_series_name(struct sheet *sheet, const struct trend *trend)
{
    sheet_add_all(sheet, text_equals(trend->cell, UNNAMED_CELL) ? "" : trend->cell,
                  trend->metric.name);
}

struct sheet shifts_sheet(const struct analysis *analyses, size_t count)
{
    struct sheet sheet = {.alignment = "llllrrrll"};
    sheet_add_all(&sheet, "cell", "metric", "shift at", "date", "before", "after", "change", "",
                  "");
    for (size_t i = 0; i < count; i++) {
        const struct trend *trend = analyses[i].trend;
        VECTOR_EACH (shift, &analyses[i].shifts) {
            const struct past_run *run = trend->points.items[shift->index].run;
            add_series_name(&sheet, trend);
            *vector_push(&sheet.texts) = name_run(run);
            sheet_printf(&sheet, "%.10s", timestamp_format(run->time).text);
            sheet_add_all(&sheet, phrase_value(&trend->metric, shift->before).text,
                          phrase_value(&trend->metric, shift->after).text,
                          phrase_relative(shift->change).text,
                          movement_of(trend, shift->change)->word);
            bool is_new = analyses[i].follow_ups &&
                          analyses[i].follow_ups[shift - analyses[i].shifts.items].is_new;
            sheet_add(&sheet, is_new ? "new" : "");
        }
    }
    return sheet;
}

struct text_list list_bisect_commands(const struct analysis *analyses, size_t count)
{
    struct text_list commands = {0};
    SCOPED(name_table) seen = {0};
    for (const struct analysis *analysis = analyses; analysis < analyses + count; analysis++) {
        for (size_t i = 0; i < analysis->shifts.count; i++) {
            const struct follow_up *follow_up = &analysis->follow_ups[i];
            if (!follow_up->command)
                continue;
            OWNED char *key = format_text("%s\n%s\n%s", analysis->trend->cell, follow_up->older,
                                          follow_up->newer);
            if (name_table_intern(&seen, key) < commands.count)
                continue;
            /* Spelling a control character out would make another command of it. */
            SCOPED(buffer) shown = {0};
            buffer_append_printable(&shown, follow_up->command);
            text_list_add(&commands,
                          text_equals(buffer_text(&shown), follow_up->command)
                              ? follow_up->command
                              : "# --json has a command that can't be shown on one line");
        }
    }
    return commands;
}

struct sheet drifts_sheet(const struct analysis *analyses, size_t count)
{
    struct sheet sheet = {.alignment = "llllrrl"};
    sheet_add_all(&sheet, "cell", "metric", "from", "to", "gated runs", "product of ratios", "");
    for (size_t i = 0; i < count; i++) {
        const struct drift *drift = &analyses[i].drift;
        if (!drift->is_clear)
            continue;
        add_series_name(&sheet, analyses[i].trend);
        *vector_push(&sheet.texts) = name_run(drift->first);
        *vector_push(&sheet.texts) = name_run(drift->last);
        sheet_printf(&sheet, "%zu", drift->runs);
        *vector_push(&sheet.texts) = describe_drift(drift);
        sheet_add(&sheet, movement_of(analyses[i].trend, drift->change)->word);
    }
    return sheet;
}

struct sheet points_sheet(const struct analysis *analysis, size_t most)
{
    const struct trend *trend = analysis->trend;
    struct sheet sheet = {.alignment = "lllrrl"};
    sheet_add_all(&sheet, "run", "time", "revision", "median", "against its reference", "verdict");
    size_t count = trend->points.count;
    for (size_t i = count > most ? count - most : 0; i < count; i++) {
        const struct past_point *point = &trend->points.items[i];
        sheet_add_all(&sheet, point->run->name, timestamp_format(point->run->time).text);
        *vector_push(&sheet.texts) = point->run->revision ? name_run(point->run) : copy_text("");
        sheet_add_all(&sheet, phrase_value(&trend->metric, point->value).text,
                      isnan(point->ratio) ? "" : format_change(point->ratio - 1).text,
                      point->run->verdict);
    }
    return sheet;
}

/* A long series gets the median of several runs in each column. */
static char *sparkline(const struct trend *trend)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = trend->points.count;
    size_t width = count < SPARKLINE_WIDTH ? count : SPARKLINE_WIDTH;
    OWNED double *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = trend->points.items[i].value / 2;
    double columns[SPARKLINE_WIDTH];
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < width; i++) {
        size_t first = i * count / width;
        columns[i] = median(values + first, (i + 1) * count / width - first);
        least = fmin(least, columns[i]);
        most = fmax(most, columns[i]);
    }
    struct buffer line = {0};
    for (size_t i = 0; i < width; i++)
        buffer_append_text(
            &line, bars[most > least ? lround((columns[i] - least) / (most - least) * 7) : 3]);
    return buffer_take(&line);
}

static struct sheet trends_sheet(const struct analysis *analyses, size_t count)
{
    struct sheet sheet = {.alignment = "llrlrrrr"};
    sheet_add_all(&sheet, "cell", "metric", "runs", "trend", "first", "latest", "shifts",
                  "product of ratios");
    for (size_t i = 0; i < count; i++) {
        const struct trend *trend = analyses[i].trend;
        const struct past_point *points = trend->points.items;
        add_series_name(&sheet, trend);
        sheet_printf(&sheet, "%zu", trend->points.count);
        *vector_push(&sheet.texts) = sparkline(trend);
        sheet_add_all(&sheet, phrase_value(&trend->metric, points[0].value).text,
                      phrase_value(&trend->metric, points[trend->points.count - 1].value).text);
        sheet_printf(&sheet, "%.0zu", analyses[i].shifts.count);
        *vector_push(&sheet.texts) = describe_drift(&analyses[i].drift);
    }
    return sheet;
}

/* Writes the machine and the branch above the sheets that have rows, and frees them all. */
static void write_group(const struct trend *trend, struct sheet *sheets, size_t count,
                        struct buffer *out)
{
    size_t start = out->length;
    OWNED char *heading = describe_group(trend);
    for (size_t i = 0; i < count; i++) {
        if (sheet_rows(&sheets[i]) && out->length > start) {
            buffer_append_char(out, '\n');
        } else if (sheet_rows(&sheets[i])) {
            buffer_append_text(out, start ? "\n" : "");
            buffer_append_printable(out, heading);
            buffer_append_char(out, '\n');
        }
        sheet_finish_text(sheets[i], 2, out);
    }
}

void trends_write_text(const struct analyses *analyses, struct buffer *out)
{
    for (size_t first = 0, end; first < analyses->count; first = end) {
        const struct analysis *group = &analyses->items[first];
        end = end_of_group(analyses, first);
        struct sheet sheets[3] = {trends_sheet(group, end - first)};
        if (end - first == 1) {
            sheets[1] = shifts_sheet(group, 1);
            sheets[2] = points_sheet(group, MOST_POINTS_LISTED);
        }
        write_group(group->trend, sheets, end - first == 1 ? 3 : 1, out);
        if (end - first == 1 && group->trend->points.count > MOST_POINTS_LISTED)
            buffer_printf(out, "  Those are the last %d runs; --json has all.\n",
                          MOST_POINTS_LISTED);
    }
    buffer_append_text(out, analyses->count ? "" : "The history has no series.\n");
}

void changes_write_text(const struct analyses *analyses, struct buffer *out)
{
    for (size_t first = 0, end; first < analyses->count; first = end) {
        const struct analysis *group = &analyses->items[first];
        end = end_of_group(analyses, first);
        struct sheet sheets[] = {shifts_sheet(group, end - first),
                                 drifts_sheet(group, end - first)};
        write_group(group->trend, sheets, COUNT_OF(sheets), out);
        SCOPED(text_list) commands = list_bisect_commands(group, end - first);
        buffer_append_text(out, commands.count ? "\n  To find the commit:\n" : "");
        VECTOR_EACH (command, &commands)
            buffer_printf(out, "    %s\n", *command);
    }
    OWNED char *summary = describe_changes(analyses);
    buffer_printf(out, "%s%s.\n", out->length ? "\n" : "", summary);
}
