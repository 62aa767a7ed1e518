/* A record with one side as an HTML page. */
#include <math.h>

#include "report/html/html.h"
#include "report/html/page.h"
#include "report/html/plot.h"
#include "report/model/measurements.h"
#include "report/model/phrases.h"
#include "report/model/ranking_sheet.h"

/* A bar from 0 to the median, with a whisker from the least sample to the most. */
static void draw_bar(const struct measurement *row, double longest, struct buffer *out)
{
    plot_begin(out, "", 40, "the median, and the range of the samples");
    if (row->least >= 0 && longest > 0) {
        plot_box(out, "candidate bar", 0, 14, row->median / longest, 26);
        if (row->least < row->most)
            plot_line(out, "middle", row->least / longest, 20, row->most / longest, 20);
    }
    plot_end(out);
}

static void write_row(const struct record *record, const struct measurement *row, double longest,
                      bool open, struct buffer *out)
{
    bool has_samples = row->count > 1;
    if (has_samples)
        buffer_printf(out, "<details class=\"row\"%s><summary class=\"line\">",
                      open ? " open" : "");
    else
        buffer_append_text(out, "<div class=\"row line\">");
    page_name(out, record->cells.count > 1 ? row->cell->name : NULL,
              record->cells.count > 1 ? NULL : row->metric->name);
    if (has_samples || record->cells.count > 1)
        draw_bar(row, longest, out);
    else
        buffer_append_text(out, "<span></span>");
    buffer_append_text(out, "<span class=\"amount\">");
    page_element(out, "b", phrase_value(row->metric, row->median).text);
    buffer_append_text(out, "</span><span class=\"status\">");
    if (!has_samples) {
        buffer_printf(out, "<small>%s</small></span></div>\n",
                      row->summary_only ? "a summary" : "1 run");
        return;
    }
    struct phrase range = phrase("%s to %s", phrase_value(row->metric, row->least).text,
                                 phrase_value(row->metric, row->most).text);
    page_element(out, "small", range.text);
    buffer_printf(out, "<small>%zu runs</small></span></summary>\n<div class=\"samples\">",
                  row->count);
    write_sample_plots(record, row->cell, row->metric, out);
    buffer_append_text(out, "</div></details>\n");
}

/* The cells of one metric, on one scale. */
static void write_metric(const struct record *record, const struct measurement *rows, size_t count,
                         bool open_first, struct buffer *out)
{
    double longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = fmax(longest, rows[i].most);
    if (record->cells.count > 1)
        page_element(out, "h3", rows->metric->name);
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_UNFOLDED_ROWS)
            buffer_printf(out, "<details class=\"fold\"><summary>%zu more</summary>\n", count - i);
        write_row(record, &rows[i], longest, open_first && i == 0, out);
    }
    buffer_append_text(out, count > MOST_UNFOLDED_ROWS ? "</details>\n" : "");
}

static void write_figures(const struct record *record, struct buffer *out)
{
    OWNED struct measurements measurements = measurements_of(record);
    const struct measurement *rows = measurements.all.items;
    size_t plotted =
        measurements.leading < MOST_PLOTTED_ROWS ? measurements.leading : MOST_PLOTTED_ROWS;
    buffer_printf(out, "<h2 id=\"figures\">Figures</h2>\n<p class=\"note\">%s</p>\n",
                  plotted ? "A bar is the median, and its whisker runs from the least sample to "
                            "the most."
                          : "No trial gave a figure.");
    for (size_t first = 0, end; first < plotted; first = end) {
        for (end = first + 1; end < plotted && rows[end].metric == rows[first].metric;)
            end++;
        write_metric(record, rows + first, end - first, first == 0, out);
    }
    page_fold(out, "The other figures",
              measurements_sheet(record, &measurements, plotted, measurements.all.count));
}

void record_write_html(const struct record *record, struct buffer *out)
{
    SCOPED(text_list) failures = {0};
    size_t failed = list_failures(record, MOST_BANNER_ITEMS, &failures);
    bool named_by_cell = !record_title(record) && record->cells.count == 1;
    page_begin(out, failed ? "bad" : "plain", failed ? "✕" : "", "Measurements",
               named_by_cell && record_names_cells(record) ? record->cells.items[0].name
                                                           : record_title(record));
    OWNED char *overview = describe_measurements(record);
    page_sentence(out, "p class=\"lead\"", overview);
    page_list(out, "rejections", &failures, failed);
    page_list(out, "warnings", &record->warnings, record->warnings.count);
    html_end_banner(record, NULL, "Figures", out);
    struct phrase footnote;
    struct sheet ranking = ranking_sheet(record, &footnote);
    if (sheet_rows(&ranking))
        buffer_printf(out, "<h2>Ranking</h2>\n<p class=\"note\">%s</p>\n", footnote.text);
    sheet_finish_html(ranking, out);
    write_figures(record, out);
    html_write_record(record, NULL, out);
    page_end(out);
}
