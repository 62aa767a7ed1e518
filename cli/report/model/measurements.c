/* The figures of a record with one side. */
#include "report/model/measurements.h"

#include <inttypes.h>

#include "judge/cell_samples.h"
#include "report/model/phrases.h"
#include "report/model/provenance_sheets.h"

static int by_metric(const void *left, const void *right)
{
    const struct measurement *a = left;
    const struct measurement *b = right;
    if (a->is_main != b->is_main)
        return b->is_main - a->is_main;
    if (a->metric != b->metric)
        return a->metric < b->metric ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->cell > b->cell) - (a->cell < b->cell);
}

static void measure(const struct record *record, const struct cell *cell, uint32_t index,
                    enum side side, struct measurements *measurements)
{
    const struct metric *metric = &record->metrics.items[index];
    OWNED struct samples samples = cell_samples(record, cell, index, side);
    if (samples.count) {
        double middle = median(samples.items, samples.count);
        bool is_main = metric_is_headline(metric) || metric->source == SOURCE_WORKLOAD ||
                       metric->source == SOURCE_BENCHMARK || metric->source == SOURCE_UNKNOWN;
        double rank = metric->better == BETTER_HIGHER ? -middle : middle;
        *vector_push(&measurements->all) = (struct measurement){
            .cell = cell,
            .metric = metric,
            .is_main = is_main,
            .summary_only = record->trials.items[cell->trials.items[0]].summary != NULL,
            .count = samples.count,
            .median = middle,
            .least = samples.items[0],
            .most = samples.items[samples.count - 1],
            .rank = record->design == DESIGN_RANDOMIZED ? rank : 0,
        };
        measurements->leading += is_main;
    }
}

struct measurements measurements_of(const struct record *record)
{
    struct measurements measurements = {0};
    enum side side = record_has_side(record, SIDE_CANDIDATE) ? SIDE_CANDIDATE : SIDE_REFERENCE;
    VECTOR_EACH (cell, &record->cells) {
        OWNED struct metric_indices metrics = cell_metrics(record, cell);
        VECTOR_EACH (metric, &metrics)
            measure(record, cell, *metric, side, &measurements);
    }
    vector_sort(&measurements.all, by_metric);
    if (!measurements.leading)
        measurements.leading = measurements.all.count;
    return measurements;
}

bool record_names_cells(const struct record *record)
{
    return record->cells.count != 1 || !text_equals(record->cells.items[0].name, UNNAMED_CELL);
}

struct sheet measurements_sheet(const struct record *record,
                                const struct measurements *measurements, size_t first, size_t end)
{
    struct sheet sheet = {.alignment = "llrrrr"};
    sheet_add_all(&sheet, "cell", "metric", "median", "least", "most", "runs");
    for (size_t i = first; i < end; i++) {
        const struct measurement *row = &measurements->all.items[i];
        sheet_add_all(&sheet, record_names_cells(record) ? row->cell->name : "", row->metric->name,
                      phrase_value(row->metric, row->median).text,
                      row->count > 1 ? phrase_value(row->metric, row->least).text : "",
                      row->count > 1 ? phrase_value(row->metric, row->most).text : "");
        sheet_add(&sheet, row->summary_only ? "summary" : phrase("%zu", row->count).text);
    }
    return sheet;
}

char *describe_measurements(const struct record *record)
{
    struct buffer text = {0};
    OWNED char *subject = describe_subject(&record->provenance.subjects[SIDE_CANDIDATE]);
    size_t failed = list_failures(record, 0, NULL);
    buffer_printf(&text, "%zu trial%s", record->trials.count, plural(record->trials.count));
    if (subject)
        buffer_printf(&text, " of %s", subject);
    if (record->cells.count > 1)
        buffer_printf(&text, " in %zu cells", record->cells.count);
    if (failed)
        buffer_printf(&text, ", of which %zu failed", failed);
    if (record->incomplete)
        buffer_append_text(&text, ", from a run that was cut short");
    buffer_append_text(&text, "; with one side there is no verdict");
    return buffer_take(&text);
}

size_t list_failures(const struct record *record, size_t most, struct text_list *sentences)
{
    size_t count = 0;
    VECTOR_EACH (trial, &record->trials)
        if (trial->failure && count++ < most)
            *vector_push(sentences) = format_text(
                "%s failed in round %" PRIu32 ": %s",
                record_names_cells(record) ? record->cells.items[trial->cell].name : "the trial",
                trial->round, trial->failure);
    return count;
}
