/* What `tare run` prints. */
#include "report/text/text.h"

#include "base/table.h"
#include "base/utf8.h"
#include "judge/cell_samples.h"
#include "provenance/stamp.h"
#include "util/units.h"

enum { MOST_ROWS = 60 };

struct section {
    const struct record *record;
    const struct cell *cell;
    size_t runs; /* that completed */
    struct buffer *out;
};

static void add_metric_row(const struct section *section, struct table *table, const char *label,
                           const struct metric *metric)
{
    struct range spread = cell_range(section->record, section->cell, metric->name);
    enum unit unit = unit_from_name(metric->unit);
    table_add_all(table, label, format_quantity(spread.median, unit).text,
                  section->runs > 1 ? format_quantity(spread.least, unit).text : "",
                  section->runs > 1 ? format_quantity(spread.most, unit).text : "");
    struct phrase gaps = phrase("in %zu of %zu runs", spread.count, section->runs);
    const char *note = metric_is_rss(metric->name)
                           ? text_pairs_get(&section->record->settings, metric->name)
                           : NULL;
    table_add(table, spread.count < section->runs ? gaps.text : note ? note : "");
}

static bool is_in_cell(const struct record *record, const struct cell *cell,
                       const struct metric *metric)
{
    VECTOR_EACH (index, &cell->trials)
        if (trial_find(&record->trials.items[*index], metric_index(record, metric)))
            return true;
    return false;
}

static void finish_table(const struct section *section, struct table *table, size_t rows,
                         size_t left_out)
{
    if (rows)
        buffer_append_char(section->out, '\n');
    table_finish(table, section->out);
    size_t more = left_out + (rows > MOST_ROWS ? rows - MOST_ROWS : 0);
    if (more)
        buffer_printf(section->out, "  and %zu more; --json has them all\n", more);
}

/* One recorder alone has more series than there are rows, and would crowd out the rest. */
static bool is_probe_detail(const struct section *section, const char *name)
{
    return metric_is_from_probe(name) &&
           (strstr(name, "_calls_total{") || strstr(name, "_max_") || strstr(name, "_commands_") ||
            cell_range(section->record, section->cell, name).most == 0);
}

/* One row for each metric from those sources, which are given as a set of bits. */
static void write_plain_metrics(const struct section *section, unsigned sources)
{
    struct table table = {.alignment = "lrrrl", .indent = 2};
    size_t rows = 0;
    size_t details = 0;
    VECTOR_EACH (metric, &section->record->metrics) {
        if (!(sources >> metric->source & 1) || !is_in_cell(section->record, section->cell, metric))
            continue;
        bool is_detail = is_probe_detail(section, metric->name);
        details += is_detail;
        if (is_detail || ++rows > MOST_ROWS)
            continue;
        if (rows == 1 && section->runs > 1)
            table_add_all(&table, "", "median", "least", "most", "");
        add_metric_row(section, &table, metric->name, metric);
    }
    finish_table(section, &table, rows, details);
}

static void write_distributions(const struct section *section, enum metric_source source)
{
    static const char *const parts[] = {"count", "sum", "mean", "p50", "p90", "p99", "max"};
    struct table table = {.alignment = "lrrrrrrr", .indent = 2};
    size_t rows = 0;
    VECTOR_EACH (metric, &section->record->metrics) {
        if (metric->source != source || !text_ends_with(metric->name, ".count") ||
            !is_in_cell(section->record, section->cell, metric) || ++rows > MOST_ROWS)
            continue;
        if (rows == 1) {
            table_add(&table, metric_source_names[source]);
            for (size_t i = 0; i < COUNT_OF(parts); i++)
                table_add(&table, parts[i]);
        }
        int length = (int)(strlen(metric->name) - strlen(".count"));
        table_printf(&table, "%.*s", length, metric->name);
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            OWNED char *name = format_text("%.*s.%s", length, metric->name, parts[i]);
            const struct metric *part = record_find_metric(section->record, name);
            double value = cell_range(section->record, section->cell, name).median;
            table_add(&table, part ? format_quantity(value, unit_from_name(part->unit)).text : "-");
        }
    }
    finish_table(section, &table, rows, 0);
}

/* Neighbours with one reason share a line. */
static void write_unmeasured(const struct record *record, struct buffer *out)
{
    const char *reason = NULL;
    bool was_partial = false;
    VECTOR_EACH (metric, &record->metrics) {
        if (!metric->absent || (metric->source != SOURCE_PROCESS && metric->source != SOURCE_HEAP))
            continue;
        bool partial = false;
        VECTOR_EACH (cell, &record->cells)
            partial = partial || is_in_cell(record, cell, metric);
        bool continues = partial == was_partial && text_equals(reason, metric->absent);
        if (reason && !continues)
            buffer_printf(out, " (%s).", reason);
        if (continues)
            buffer_append_text(out, ", ");
        else
            buffer_printf(out, "\nNot measured%s: ", partial ? " in some runs" : "");
        buffer_append_printable(out, metric->name);
        reason = metric->absent;
        was_partial = partial;
    }
    if (reason)
        buffer_printf(out, " (%s).\n", reason);
}

static const char *cell_title(const struct record *record, const struct cell *cell)
{
    const struct subject *subject = &record->provenance.subjects[SIDE_CANDIDATE];
    if (!text_equals(cell->name, "default") || !subject->command)
        return cell->name;
    return subject->label ? subject->label : subject->command;
}

static void write_cell(const struct record *record, const struct cell *cell, struct buffer *out)
{
    struct section section = {record, cell, 0, out};
    VECTOR_EACH (index, &cell->trials)
        section.runs += !record->trials.items[*index].failure;
    if (!section.runs) {
        stage_summary_write(record, cell, out);
        return;
    }
    if (out->length)
        buffer_append_char(out, '\n');
    buffer_append_printable(out, cell_title(record, cell));
    buffer_printf(out, "  (%zu run%s)\n", section.runs, plural(section.runs));
    if (cell == record->cells.items && record->provenance.stamp)
        provenance_write_text(&record->provenance, out);
    write_plain_metrics(&section, 1U << SOURCE_PROCESS | 1U << SOURCE_HEAP);
    stage_summary_write(record, cell, out);
    write_distributions(&section, SOURCE_TIMER);
    write_distributions(&section, SOURCE_HISTOGRAM);
    write_plain_metrics(&section, 1U << SOURCE_COUNTER | 1U << SOURCE_GAUGE |
                                      1U << SOURCE_WORKLOAD | 1U << SOURCE_BENCHMARK |
                                      1U << SOURCE_UNKNOWN);
}

void summary_write(const struct record *record, struct buffer *out)
{
    VECTOR_EACH (cell, &record->cells)
        write_cell(record, cell, out);
    write_unmeasured(record, out);
    const char *profiles = text_pairs_get(&record->settings, "profile_dir");
    if (profiles) {
        buffer_append_text(out, "Folded stacks are in ");
        buffer_append_printable(out, profiles);
        buffer_append_char(out, '\n');
    }
}
