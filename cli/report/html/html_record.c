/* The sections that a record's page has with or without a verdict. */
#include "report/html/html.h"

#include <inttypes.h>
#include <math.h>

#include "judge/cell_samples.h"
#include "report/html/page.h"
#include "report/html/plot.h"
#include "report/model/measurements.h"
#include "report/model/provenance_sheets.h"
#include "report/model/stage_times.h"

enum { MOST_TRIAL_COLUMNS = 120, MOST_STAGE_BARS = 60 };

static void write_fact(struct buffer *out, const char *name, const char *value)
{
    if (value && *value) {
        buffer_printf(out, "<div><dt>%s</dt>", name);
        page_element(out, "dd", value);
        buffer_append_text(out, "</div>");
    }
}

void html_end_banner(const struct record *record, const struct verdict *verdict,
                     const char *first_section, struct buffer *out)
{
    const struct provenance *provenance = &record->provenance;
    SCOPED(stage_times) stages = stage_times_of(record, NULL);
    buffer_append_text(out, "<dl>");
    for (enum side side = 0; verdict && side < SIDE_COUNT; side++) {
        OWNED char *subject = describe_subject(&provenance->subjects[side]);
        write_fact(out, side_names[side], subject);
    }
    write_fact(out, "rule", verdict ? verdict->contract->rule->name : NULL);
    write_fact(out, "started", provenance->started_at);
    buffer_printf(out,
                  "</dl>\n</header>\n<nav><a href=\"#figures\">%s</a>%s<a href=\"#provenance\">"
                  "Provenance</a><a href=\"#trials\">Raw trials</a></nav>\n",
                  first_section, stages.count ? "<a href=\"#stages\">Stages</a>" : "");
}

static void write_stage_bars(const struct stage_time *stage, const char *cell, double longest,
                             bool two_sided, struct buffer *out)
{
    const double *seconds = stage->wall.medians;
    buffer_append_text(out, "<div class=\"row line\">");
    page_name(out, stage->name, cell);
    plot_begin(out, "", 40, "the stage's wall time on each side");
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        double top = two_sided ? 7 + 14 * side : 14;
        if (seconds[side] >= 0 && longest > 0)
            plot_box(out, side == SIDE_REFERENCE ? "reference bar" : "candidate bar", 0, top,
                     seconds[side] / longest, top + 10);
    }
    buffer_append_text(out, "</svg><span class=\"amount\">");
    if (two_sided)
        buffer_printf(out, "<b>%s</b></span><span class=\"status\"><small>%s → %s</small>",
                      isnan(seconds[SIDE_REFERENCE])   ? "new"
                      : isnan(seconds[SIDE_CANDIDATE]) ? "gone"
                                                       : format_change(stage->wall.change).text,
                      format_quantity(seconds[SIDE_REFERENCE], UNIT_SECONDS).text,
                      format_quantity(seconds[SIDE_CANDIDATE], UNIT_SECONDS).text);
    else
        page_element(out, "b", format_quantity(fmax(seconds[0], seconds[1]), UNIT_SECONDS).text);
    buffer_append_text(out, "</span></div>\n");
}

static void write_stages(const struct record *record, const struct verdict *verdict,
                         struct buffer *out)
{
    SCOPED(stage_times) stages = stage_times_of(record, verdict);
    if (!stages.count)
        return;
    buffer_printf(out,
                  "<h2 id=\"stages\">Stages</h2>\n<p class=\"note\">Median wall time per "
                  "trial%s.</p>\n",
                  verdict ? ": the reference above, hollow, and the candidate below, solid" : "");
    size_t shown = stages.count < MOST_STAGE_BARS ? stages.count : MOST_STAGE_BARS;
    double longest = 0;
    for (size_t i = 0; i < shown; i++)
        for (size_t side = 0; side < SIDE_COUNT; side++)
            longest = fmax(longest, stages.items[i].wall.medians[side]);
    for (size_t i = 0; i < shown; i++)
        write_stage_bars(&stages.items[i],
                         record->cells.count > 1 ? stages.items[i].cell->name : NULL, longest,
                         verdict != NULL, out);
    sheet_finish_html(stages_sheet(record, verdict), out);
}

/* What a trial has besides the values that get a column. */
static char *describe_trial(const struct record *record, const struct trial *trial,
                            bool with_values)
{
    struct buffer text = {0};
    if (trial->failure)
        buffer_printf(&text, "failed: %s", trial->failure);
    if (trial->summary)
        buffer_printf(&text, "%sa summary, not a sample", text.length ? "; " : "");
    VECTOR_EACH (note, &trial->notes)
        buffer_printf(&text, "%s%s: %s", text.length ? "; " : "", note->key, note->value);
    for (size_t i = 0; with_values && i < trial->values.count; i++) {
        const struct value *value = &trial->values.items[i];
        buffer_printf(&text, "%s%s: ", text.length ? "; " : "",
                      record->metrics.items[value->metric].name);
        buffer_append_value(&text, value);
    }
    return buffer_take(&text);
}

static void add_trial(struct sheet *sheet, const struct record *record, const struct trial *trial,
                      const struct metric_indices *columns)
{
    sheet_printf(sheet, "%" PRIu64, trial->order);
    sheet_printf(sheet, "%" PRIu32, trial->round);
    sheet_add(sheet, side_names[trial->side]);
    *vector_push(&sheet->texts) = describe_trial(record, trial, !columns->count);
    VECTOR_EACH (metric, columns) {
        SCOPED(buffer) digits = {0};
        if (trial_find(trial, *metric))
            buffer_append_value(&digits, trial_find(trial, *metric));
        sheet_add(sheet, digits.length ? digits.data : "-");
    }
}

static void write_cell_trials(const struct record *record, const struct cell *cell,
                              struct buffer *out)
{
    OWNED struct metric_indices columns = cell_metrics(record, cell);
    if (columns.count > MOST_TRIAL_COLUMNS)
        vector_free(&columns);
    SCOPED(buffer) alignment = {0};
    buffer_append_text(&alignment, "rrll");
    buffer_repeat(&alignment, 'r', columns.count);
    struct sheet sheet = {.alignment = must_have(alignment.data)};
    sheet_add_all(&sheet, "order", "round", "side", "notes");
    VECTOR_EACH (metric, &columns)
        sheet_add(&sheet, record->metrics.items[*metric].name);
    VECTOR_EACH (index, &cell->trials)
        add_trial(&sheet, record, &record->trials.items[*index], &columns);
    page_fold(out, record_names_cells(record) ? cell->name : "Every trial", sheet);
}

void html_write_record(const struct record *record, const struct verdict *verdict,
                       struct buffer *out)
{
    html_write_flame_graphs(record, out);
    write_stages(record, verdict, out);

    buffer_append_text(out, "<h2 id=\"provenance\">Provenance</h2>\n<div class=\"facts\">\n");
    sheet_finish_html(subjects_sheet(record), out);
    sheet_finish_html(circumstances_sheet(record), out);
    page_fold(out, "Not measured", absences_sheet(record));
    buffer_append_text(out, "</div>\n");

    bool many = record->cells.count > MOST_UNFOLDED_ROWS;
    buffer_append_text(out, "<h2 id=\"trials\">Raw trials</h2>\n<p class=\"note\">Every digit as "
                            "recorded. Times are in seconds and sizes in bytes.</p>\n");
    if (many)
        buffer_printf(out, "<details class=\"fold\"><summary>%zu trials in %zu cells</summary>\n",
                      record->trials.count, record->cells.count);
    VECTOR_EACH (cell, &record->cells)
        write_cell_trials(record, cell, out);
    buffer_append_text(out, many ? "</details>\n" : "");
}
