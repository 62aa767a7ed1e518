/* Reads the tables of divan, which draw benchmarks as a tree and give their medians. */
#include <math.h>

#include "formats/tools/cargo.h"
#include "util/bounds.h"

#define BAR "\u2502"
#define COLUMN BAR "((?:(?!" BAR ").)*+)"
/* After the name and the fastest time come the slowest, median, mean, samples and iterations. */
#define COLUMNS COLUMN COLUMN COLUMN COLUMN COLUMN "$"
enum { SLOWEST = 1, MEDIAN, MEAN, SAMPLES };

static struct span trimmed(struct span text)
{
    return span_between(text.start, span_end(text));
}

/* Goes to the branch that starts `indent` characters into its line. */
static void enter(struct divan *divan, size_t indent, struct span name)
{
    while (divan->depth && divan->levels[divan->depth - 1].indent >= indent)
        buffer_truncate(&divan->path, divan->levels[--divan->depth].path_length);
    if (divan->depth == COUNT_OF(divan->levels))
        buffer_truncate(&divan->path, divan->levels[--divan->depth].path_length);
    divan->levels[divan->depth].indent = indent;
    divan->levels[divan->depth++].path_length = divan->path.length;
    buffer_printf(&divan->path, "%s%.*s", divan->path.length ? "/" : "", SPAN_SHOWN(name));
}

static bool read_times(struct divan *divan, struct suite_log *log, struct span fastest,
                       struct match *row, struct error *error)
{
    struct value values[3];
    struct span texts[] = {trimmed(row->groups[MEDIAN]), fastest, trimmed(row->groups[SLOWEST])};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (!cargo_take_value(log, &texts[i], "/iter", &values[i], error))
            return false;
    struct trial *trial = suite_log_trial(log, SPAN_OF(buffer_text(&divan->path)), error);
    if (!trial)
        return false;
    trial_set(trial, values[0]);
    import_summary(trial, strtoull(row->groups[SAMPLES].start, NULL, 10),
                   value_as_double(&values[1]), value_as_double(&values[2]));
    divan->result = log->import.record->trials.count;
    divan->in_allocations = false;
    return true;
}

/* Rows under a result have its rates, then for each heading such as "alloc:" a count and a size. */
static bool read_extra(struct divan *divan, struct suite_log *log, struct span first,
                       struct span median, struct error *error)
{
    if (!median.length) {
        divan->in_allocations = span_has(first, " alloc:") && !span_has(first, "max alloc:");
        return true;
    }
    bool is_rate = span_has(median, "/s") || span_has(median, "Hz");
    bool is_count = decimal_length(median.start) == median.length;
    if (!is_rate && !divan->in_allocations)
        return true;
    struct trial *trial = &log->import.record->trials.items[divan->result - 1];
    struct value value;
    if (is_count) {
        value = decimal_read(median.start, median.length, UNSCALED);
        value.metric = import_metric(&log->import, "allocs", NULL);
    } else if (!cargo_take_value(log, &median, is_rate ? "" : "/iter", &value, error)) {
        return false;
    }
    trial_set(trial, value);
    return true;
}

bool divan_read_line(struct divan *divan, struct suite_log *log, struct span line, bool *ok,
                     struct error *error)
{
    struct match header;
    if (pattern_find(PATTERN(DIVAN_HEADER), line, &header)) {
        buffer_free(&divan->path);
        *divan = (struct divan){.in_table = true};
        buffer_truncate(&log->qualifiers, 0);
        buffer_printf(&log->qualifiers, "%.*s" QUALIFIER_END,
                      SPAN_SHOWN(span_between(line.start, header.groups[0].start)));
        return true;
    }
    struct match row;
    struct match branch;
    struct match fastest;
    bool is_row = pattern_find(PATTERN(COLUMNS), line, &row);
    struct span first = {line.start,
                         is_row ? (size_t)(row.groups[0].start - line.start) : line.length};
    bool is_branch =
        pattern_find(PATTERN("^(?:\\h|" BAR ")*+(?:\u251c|\u2570)\u2500 "), first, &branch);
    if (!divan->in_table || (!is_row && !is_branch)) {
        if (is_row && pattern_find(PATTERN(BAR " [\\d.]++ \\S*s\\h"), line, NULL))
            suite_log_stray(log);
        return false;
    }
    bool has_times = is_row && trimmed(row.groups[SAMPLES]).length;
    if (!pattern_find(PATTERN("(?<!\\S)[\\d.]++ \\S++\\h*+$"), first, &fastest) && has_times)
        *ok = fail(error, "the row has no fastest time");
    if (is_branch) {
        size_t indent = 0;
        for (const char *at = line.start; at < span_end(branch.groups[0]); at++)
            indent += (*at & 0xc0) != 0x80;
        struct span name =
            span_between(span_end(branch.groups[0]),
                         has_times && *ok ? fastest.groups[0].start : span_end(first));
        if (span_has(name, BAR))
            *ok = fail(error, "the row lacks some columns; is it cut short?");
        if (span_has(name, "(ignored)"))
            return true;
        enter(divan, indent, name);
        divan->result = 0;
        /* A benchmark that prints, or panics, parts its name from its times. */
        log->running = is_row ? SPAN_OF("") : name;
    }
    if (*ok && has_times && divan->depth && !divan->result)
        *ok = read_times(divan, log, trimmed(fastest.groups[0]), &row, error);
    else if (*ok && has_times)
        suite_log_stray(log);
    else if (*ok && is_row && divan->result)
        *ok = read_extra(divan, log, first, trimmed(row.groups[MEDIAN]), error);
    return true;
}
