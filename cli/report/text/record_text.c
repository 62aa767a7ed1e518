/* A record with one side, for a terminal or a log. */
#include "report/text/text.h"

#include "base/utf8.h"
#include "report/model/lead_sheets.h"
#include "report/model/measurements.h"
#include "report/model/ranking_sheet.h"

enum { MOST_FAILURES = 20, MOST_CELLS_IN_FULL = 3 };

static void write_lines(struct buffer *out, const char *lead, const struct text_list *lines)
{
    VECTOR_EACH (line, lines) {
        buffer_append_text(out, lead);
        buffer_append_printable_lines(out, *line);
        buffer_append_char(out, '\n');
    }
}

static void write_figures(const struct record *record, bool all_metrics, struct buffer *out)
{
    size_t before = out->length;
    if (!all_metrics)
        ranking_write_text(record, out);
    if (out->length > before)
        return;
    bool from_benchmarks = false;
    VECTOR_EACH (metric, &record->metrics)
        from_benchmarks |= metric->source == SOURCE_BENCHMARK;
    VECTOR_EACH (trial, &record->trials)
        from_benchmarks |= trial->summary != NULL;
    if (!from_benchmarks && record->cells.count <= MOST_CELLS_IN_FULL) {
        summary_write(record, out);
        return;
    }
    OWNED struct measurements measurements = measurements_of(record);
    size_t shown = all_metrics ? measurements.all.count : measurements.leading;
    sheet_finish_text(measurements_sheet(record, &measurements, 0, shown), 0, out);
    if (shown < measurements.all.count)
        buffer_printf(out, "--all-metrics shows %zu more.\n", measurements.all.count - shown);
}

void record_write_text(const struct record *record, bool all_metrics, struct buffer *out)
{
    SCOPED(text_list) failures = {0};
    size_t failed = list_failures(record, MOST_FAILURES, &failures);
    write_figures(record, all_metrics, out);
    record_write_functions(record, out);
    if (out->length && (failed || record->warnings.count || record->incomplete))
        buffer_append_char(out, '\n');
    write_lines(out, "Failed: ", &failures);
    if (failed > failures.count)
        buffer_printf(out, "and %zu more trials failed.\n", failed - failures.count);
    write_lines(out, "Warning: ", &record->warnings);
    if (record->incomplete)
        buffer_append_text(out, "Warning: the run was cut short, and its record is incomplete\n");
    if (!record->trials.count)
        buffer_append_text(out, "The record has no trials.\n");
}
