/* Stages for a person to read. */
#include "probes/stage/stage_text.h"

#include <math.h>

#include "base/table.h"
#include "base/utf8.h"
#include "base/vector.h"

enum { FIGURE_WIDTH = 10, GAP = 2, ROOM_FOR_STAGES = 56 };

static bool is_shown(const struct stage_column *columns, size_t count, enum stage_figure figure)
{
    for (size_t i = 0; i < count; i++) {
        double value = columns[i].figures[figure];
        if (!isnan(value) && (figure != STAGE_RUNS || value != 1))
            return true;
    }
    return false;
}

static void add_figure(struct table *table, const struct stage_column *column,
                       enum stage_figure figure)
{
    double value = column->figures[figure];
    bool is_heap = figure == STAGE_PEAK_HEAP || figure == STAGE_HELD_HEAP;
    struct short_text shown = figure == STAGE_GC_CPU_FRACTION
                                  ? format_percent(round(value * 1000) / 1000)
                                  : format_quantity(value, stage_figure_types[figure].unit);
    table_printf(table, "%s%s", is_heap && column->sampled && !isnan(value) ? "~" : "", shown.text);
}

static void write_table(const struct stage_column *columns, size_t count, struct buffer *out)
{
    char alignment[2 + ROOM_FOR_STAGES / FIGURE_WIDTH] = "l";
    memset(alignment + 1, 'r', count);
    struct table table = {.alignment = alignment, .indent = 2};
    bool has_state = false;
    table_add(&table, "stage");
    for (size_t i = 0; i < count; i++) {
        table_add(&table, columns[i].name);
        has_state |= columns[i].state != NULL;
    }
    for (size_t i = 0; has_state && i <= count; i++)
        table_add(&table, i && columns[i - 1].state ? columns[i - 1].state : "");
    for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++) {
        if (!is_shown(columns, count, figure))
            continue;
        table_add(&table, stage_figure_types[figure].name);
        for (size_t i = 0; i < count; i++)
            add_figure(&table, &columns[i], figure);
    }
    buffer_append_char(out, '\n');
    table_finish(&table, out);
}

static void write_remark(const char *name, const char *lead, const char *text, struct buffer *out)
{
    if (!text)
        return;
    buffer_append_text(out, "  ");
    buffer_append_printable(out, name);
    buffer_printf(out, ": %s", lead);
    buffer_append_printable(out, text);
    buffer_append_char(out, '\n');
}

static size_t columns_that_fit(const struct stage_column *columns, size_t count)
{
    size_t fitting = 0;
    for (size_t used = 0; fitting < count; fitting++) {
        size_t width = utf8_width(columns[fitting].name);
        used += GAP + (width > FIGURE_WIDTH ? width : FIGURE_WIDTH);
        if (fitting && used > ROOM_FOR_STAGES)
            break;
    }
    return fitting;
}

void stage_columns_write(const struct stage_column *columns, size_t count, struct buffer *out)
{
    for (size_t done = 0, fitting; done < count; done += fitting) {
        fitting = columns_that_fit(columns + done, count - done);
        write_table(columns + done, fitting, out);
        bool sampled = false;
        for (const struct stage_column *at = columns + done; at < columns + done + fitting; at++) {
            write_remark(at->name, "the hot operation is ", at->hot_operation, out);
            write_remark(at->name, "", at->notes, out);
            sampled |= at->sampled;
        }
        if (sampled)
            buffer_append_text(out, "  ~ is sampled from the allocator's statistics\n");
    }
}

void stage_section_write_text(const struct stage_section *section, struct buffer *out)
{
    struct stage_column *columns = calloc(section->count + 1, sizeof *columns);
    if (!columns) {
        out->failed = true;
        return;
    }
    for (size_t i = 0; i < section->count; i++) {
        const struct stage *stage = &section->stages[i];
        columns[i] = (struct stage_column){.name = stage->name,
                                           .state = stage->running ? "running" : NULL,
                                           .notes = stage->notes,
                                           .hot_operation = stage->hot_operation,
                                           .sampled = stage->sampled};
        if (stage->unfinished)
            columns[i].state = "unfinished";
        for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++)
            columns[i].figures[figure] = stage_figure(stage, figure);
    }
    stage_columns_write(columns, section->count, out);
    free(columns);
}
