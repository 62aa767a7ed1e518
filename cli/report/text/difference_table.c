/* The differences between two sides that were measured apart, laid out as benchstat does. */
#include "report/text/text.h"

#include <math.h>

#include "base/table.h"
#include "base/utf8.h"
#include "report/model/measurements.h"
#include "rules/statistics.h"
#include "util/text.h"
#include "util/units.h"

#define ALPHA 0.05

/* The least that bound a median with 95% confidence. */
enum { LEAST_FOR_INTERVAL = 6 };

/* A longer label would push the figures apart, so it is given once above them. */
enum { MOST_LABEL_COLUMNS = 20 };

struct entry {
    uint32_t metric;
    uint32_t cell;
    enum side side;
    bool is_summary;
    double value;
};
struct entries VECTOR_OF(struct entry);

/* One metric of one cell. */
struct row {
    const struct metric *metric;
    const char *cell;
    struct samples samples[SIDE_COUNT]; /* sorted */
    double medians[SIDE_COUNT];
    bool is_summary;
};

struct report {
    const struct record *record;
    const char *labels[SIDE_COUNT];
    struct table table;
    double logs[SIDE_COUNT]; /* sums, over the rows that are in the geometric mean */
    size_t in_mean;
    size_t rows;
    bool any_tested, any_interval, any_left_out;
};

static int by_place(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->metric != b->metric)
        return a->metric < b->metric ? -1 : 1;
    return (a->cell > b->cell) - (a->cell < b->cell);
}

/* Four significant digits, so that a change of a fraction of a percent shows in the medians. */
static void add_value(struct table *table, const struct metric *metric, double value)
{
    static const char *const times[] = {" ns", " µs", " ms", " s", NULL};
    static const char *const sizes[] = {" B", " KiB", " MiB", " GiB", " TiB", NULL};
    static const char *const counts[] = {"", "k", "M", "G", "T", NULL};
    enum unit unit = unit_from_name(metric->unit);
    bool is_size = unit == UNIT_BYTES || unit == UNIT_BYTES_PER_SECOND;
    const char *const *scale = unit == UNIT_SECONDS ? times : is_size ? sizes : counts;
    double step = is_size ? 1024 : 1000;
    value *= unit == UNIT_SECONDS ? 1e9 : 1;
    bool is_whole = unit != UNIT_SECONDS && value == floor(value) && fabs(value) < 1e4;
    for (; !is_whole && fabs(value) >= step - 0.05 && scale[1]; scale++)
        value /= step;
    const char *rate = unit == UNIT_PER_SECOND || unit == UNIT_BYTES_PER_SECOND ? "/s" : "";
    if (is_whole || value == 0 || (fabs(value) >= 999.95 && fabs(value) < 1e9))
        table_printf(table, "%.0f%s%s", value, *scale, rate);
    else
        table_printf(table, "%#.4g%s%s", value, *scale, rate);
}

static double binomial_half(size_t count, size_t heads)
{
    double n = (double)count;
    double k = (double)heads;
    int sign;
    return exp(lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign) -
               n * M_LN2);
}

/* The farther end of the median's 95% interval, as a fraction of it. The interval grows from
   the middle by order statistics, the lower end first. */
static double interval_spread(const struct samples *sorted, double center)
{
    size_t count = sorted->count;
    size_t low = count / 2;
    size_t high = low;
    for (double covered = binomial_half(count, low); covered < 1 - ALPHA;)
        covered += binomial_half(count, low + high >= count ? --low : ++high);
    double reach = fmax(center - sorted->items[low - 1], sorted->items[high] - center);
    return reach == 0 ? 0 : reach / fabs(center);
}

static void add_side(struct report *report, const struct row *row, size_t side)
{
    const struct samples *samples = &row->samples[side];
    if (!samples->count) {
        table_add_all(&report->table, "-", "");
        return;
    }
    add_value(&report->table, row->metric, row->medians[side]);
    double spread = samples->count >= LEAST_FOR_INTERVAL && !row->is_summary
                        ? interval_spread(samples, row->medians[side])
                        : NAN;
    report->any_interval |= !isnan(spread);
    if (isfinite(spread))
        table_printf(&report->table, "± %.0f%%", spread * 100);
    else
        table_add(&report->table,
                  row->is_summary || row->metric->exact || samples->count == 1 ? "" : "± ?");
}

static char *describe_change(double change)
{
    return isinf(change) ? copy_text("from 0") : format_text("%+.2f%%", change * 100);
}

static void add_test(struct report *report, const struct row *row, const char *counts)
{
    const struct samples *old = &row->samples[SIDE_REFERENCE];
    const struct samples *new = &row->samples[SIDE_CANDIDATE];
    double change = relative_change(row->medians[SIDE_REFERENCE], row->medians[SIDE_CANDIDATE]);
    OWNED char *shown = describe_change(change);
    double p_value = two_sided(mann_whitney(old->items, old->count, new->items, new->count));
    bool is_tested = !row->metric->exact && !row->is_summary;
    report->any_tested |= is_tested;
    table_add(&report->table, !is_tested || p_value < ALPHA ? shown : "~");
    if (is_tested)
        table_printf(&report->table, "(p=%.3f %s)", p_value, counts);
    else
        table_printf(&report->table, "(%s)", row->metric->exact ? counts : "summaries, not tested");
    if (is_tested && 2 * least_p_value(old->count, new->count) >= ALPHA)
        table_printf(&report->table, "%s, too few samples to test", shown);
    else if (row->metric->exact && (old->items[0] != old->items[old->count - 1] ||
                                    new->items[0] != new->items[new->count - 1]))
        table_add(&report->table, "marked exact, but it varies");
    else if (!row->metric->better || change == 0 ||
             !(row->metric->exact || (is_tested && p_value < ALPHA)))
        table_add(&report->table, "");
    else
        table_add(&report->table,
                  (change > 0) == (row->metric->better == BETTER_HIGHER) ? "better" : "worse");
}

static void add_row(struct report *report, const struct row *row, const char *name)
{
    size_t old = row->samples[SIDE_REFERENCE].count;
    size_t new = row->samples[SIDE_CANDIDATE].count;
    table_add(&report->table, name);
    add_side(report, row, SIDE_REFERENCE);
    add_side(report, row, SIDE_CANDIDATE);
    report->rows++;
    if (!old || !new) {
        table_add_all(&report->table, "", "");
        table_printf(&report->table, "only in %s",
                     report->labels[old ? SIDE_REFERENCE : SIDE_CANDIDATE]);
        return;
    }
    struct phrase counts = old == new ? phrase("n=%zu", old) : phrase("n=%zu+%zu", old, new);
    add_test(report, row, counts.text);
    if (row->medians[SIDE_REFERENCE] > 0 && row->medians[SIDE_CANDIDATE] > 0) {
        report->in_mean++;
        for (size_t side = 0; side < SIDE_COUNT; side++)
            report->logs[side] += log(row->medians[side]);
    }
}

static void add_mean(struct report *report, const struct metric *metric)
{
    double count = (double)report->in_mean;
    table_add(&report->table, "geomean");
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        add_value(&report->table, metric, exp(report->logs[side] / count));
        table_add(&report->table, "");
    }
    OWNED char *change = describe_change(
        expm1((report->logs[SIDE_CANDIDATE] - report->logs[SIDE_REFERENCE]) / count));
    table_add(&report->table, change);
    if (report->in_mean < report->rows) {
        table_printf(&report->table, "(of %zu in %zu)", report->in_mean, report->rows);
        report->any_left_out = true;
    }
}

static void begin_table(struct report *report, const char *heading)
{
    report->table = (struct table){.alignment = "lrlrlrll"};
    report->logs[SIDE_REFERENCE] = report->logs[SIDE_CANDIDATE] = 0;
    report->rows = report->in_mean = 0;
    table_add_all(&report->table, heading, report->labels[SIDE_REFERENCE], "",
                  report->labels[SIDE_CANDIDATE], "", "change", "", "");
}

/* Fills the row from the entries of one metric and cell, and gives the entry after them. */
static size_t take_row(const struct record *record, const struct entries *entries, size_t at,
                       struct row *row)
{
    const struct entry *first = &entries->items[at];
    row->metric = &record->metrics.items[first->metric];
    row->cell = record->cells.items[first->cell].name;
    row->is_summary = false;
    row->samples[SIDE_REFERENCE].count = row->samples[SIDE_CANDIDATE].count = 0;
    for (; at < entries->count && by_place(first, &entries->items[at]) == 0; at++) {
        *vector_push(&row->samples[entries->items[at].side]) = entries->items[at].value;
        row->is_summary |= entries->items[at].is_summary;
    }
    for (size_t side = 0; side < SIDE_COUNT; side++)
        row->medians[side] = median(row->samples[side].items, row->samples[side].count);
    return at;
}

/* Results that name no benchmark are a single table, whose rows are the metrics. */
static void write_tables(struct report *report, struct buffer *out)
{
    const struct record *record = report->record;
    bool by_metric = record_names_cells(record);
    OWNED struct entries entries = {0};
    struct row row = {0};
    VECTOR_EACH (trial, &record->trials)
        if (!trial->failure)
            VECTOR_EACH (value, &trial->values)
                *vector_push(&entries) =
                    (struct entry){value->metric, trial->cell, trial->side, trial->summary != NULL,
                                   value_as_double(value)};
    vector_sort(&entries, by_place);
    for (size_t at = 0; at < entries.count;) {
        uint32_t metric = entries.items[at].metric;
        begin_table(report, by_metric ? record->metrics.items[metric].name : "metric");
        do {
            at = take_row(record, &entries, at, &row);
            add_row(report, &row, by_metric ? row.cell : row.metric->name);
        } while (at < entries.count && (!by_metric || entries.items[at].metric == metric));
        if (by_metric && report->in_mean && report->rows > 1)
            add_mean(report, row.metric);
        table_finish(&report->table, out);
        buffer_append_char(out, '\n');
    }
    vector_free(&row.samples[SIDE_REFERENCE]);
    vector_free(&row.samples[SIDE_CANDIDATE]);
}

static void write_line(struct buffer *out, char *line)
{
    buffer_append_printable(out, line);
    buffer_append_char(out, '\n');
    free(line);
}

static void write_failures(const struct report *report, const struct cell *cell, size_t side,
                           struct buffer *out)
{
    const char *reason = NULL;
    size_t count = 0;
    VECTOR_EACH (index, &cell->trials) {
        const struct trial *trial = &report->record->trials.items[*index];
        if (trial->side == side && trial->failure && !count++)
            reason = trial->failure;
    }
    if (reason)
        write_line(out, format_text("Failed in %s: %s, %zu time%s: %s", report->labels[side],
                                    cell->name, count, plural(count), reason));
}

void difference_table_text(const struct record *joined, struct buffer *out)
{
    struct report report = {.record = joined};
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const char *label = joined->provenance.subjects[side].label;
        report.labels[side] = label ? label : side_names[side];
    }
    if (utf8_width(report.labels[SIDE_REFERENCE]) > MOST_LABEL_COLUMNS ||
        utf8_width(report.labels[SIDE_CANDIDATE]) > MOST_LABEL_COLUMNS) {
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            write_line(out, format_text("%s: %s", side_names[side], report.labels[side]));
            report.labels[side] = side_names[side];
        }
        buffer_append_char(out, '\n');
    }
    write_tables(&report, out);
    VECTOR_EACH (cell, &joined->cells)
        for (size_t side = 0; side < SIDE_COUNT; side++)
            write_failures(&report, cell, side, out);
    VECTOR_EACH (warning, &joined->warnings)
        write_line(out, format_text("Warning: %s", *warning));
    if (report.any_tested || report.any_interval)
        buffer_append_text(out, "Medians ± their 95% interval, which takes 6 samples; ~ is no "
                                "difference shown.\n");
    if (report.any_left_out)
        buffer_append_text(out, "A geomean leaves out rows that one side lacks or has at 0.\n");
    buffer_append_text(out, "The sides were measured apart, so drift can pass for a change; tare "
                            "compare\nruns them in pairs.\n");
}
