/* Writes the programs' metrics, then the exporter's own. */
#include "serve/http/pages.h"

#include "os/seconds.h"
#include "serve/collect/rollup.h"
#include "serve/collect/series_sets.h"
#include "serve/wire/families.h"

/* A page goes on after its first part, so only the last part may end it. */
static size_t write_part(const struct snapshot *part, enum page page,
                         struct exposition_options options, struct buffer *out)
{
    if (page == PAGE_PROTOBUF)
        return families_write(part, &options, out);
    options.openmetrics = page == PAGE_OPENMETRICS;
    size_t left_out = snapshot_write_prometheus(part, &options, out);
    if (options.openmetrics && !out->failed)
        buffer_truncate(out, out->length - strlen("# EOF\n"));
    return left_out;
}

/* Trackers have names and bounds of their users' choosing. This gives an alert rule one
   name and one number to look at, whatever those are. */
static void add_oldest_age(struct snapshot_process *figures, const struct snapshot_series *ages)
{
    const struct snapshot_metric metric = {
        .name = OWN_METRIC_PREFIX "in_flight_older_than_seconds",
        .help = "The greatest of the tracker's bounds that an open request has passed, or 0.",
        .type = SERIES_GAUGE,
        .merge = MERGE_MAX,
        .label_count = 1,
        .label_names = (const char *const[]){"tracker"},
    };
    size_t bucket = ages->metric->bound_count;
    while (bucket > 0 && ages->counts[bucket] == 0)
        bucket--;
    struct snapshot_series oldest = {
        .metric = &metric,
        .labels = ages->metric->name,
        .labels_size = (uint32_t)strlen(ages->metric->name) + 1,
        .value.as_unsigned = bucket ? ages->metric->bounds[bucket - 1] : 0,
    };
    (void)merge_series(figures, &oldest);
}

static void write_program_figures(const struct rollup *rollup, enum page page, struct buffer *out)
{
    SCOPED(snapshot) all = {0};
    SCOPED(name_table) programs = {0};
    for (size_t i = 0; i < rollup->rows.count; i++) {
        const struct snapshot_process *process = &rollup->snapshot.processes[i];
        size_t position = name_table_intern(&programs, process->program);
        if (position >= all.process_count)
            add_number(add_program(&all, process->program), SERIES_GAUGE,
                       OWN_METRIC_PREFIX "processes", "Running processes of the program.", 0);
        struct snapshot_process *figures = &all.processes[position];
        figures->series[0].value.as_double += (double)rollup->rows.items[i].living_count;
        for (size_t j = 0; j < process->series_count; j++)
            if (process->series[j].metric->in_flight)
                add_oldest_age(figures, &process->series[j]);
    }
    (void)write_part(&all, page, (struct exposition_options){.program_label = true}, out);
}

static void write_own_metrics(const struct collector *collector, size_t conflicts, double began,
                              enum page page, struct buffer *out)
{
    size_t incomplete = 0;
    VECTOR_EACH (member, &collector->accounts.members)
        incomplete += member->reading.incomplete != NULL;
    const struct {
        const char *name;
        const char *help;
        double value;
    } figures[] = {
        {OWN_METRIC_PREFIX "scrape_duration_seconds",
         "Time taken to read the segments and write this page.", monotonic_seconds() - began},
        {OWN_METRIC_PREFIX "skipped_segments", "Segments that could not be read for this page.",
         (double)collector->skipped.entries.count},
        {OWN_METRIC_PREFIX "incomplete_segments", "Segments that lack some of their series.",
         (double)incomplete},
        {OWN_METRIC_PREFIX "conflicting_series",
         "Series left out because their name is in use with another type or other bounds.",
         (double)(conflicts + collector->reserved_series)},
        {OWN_METRIC_PREFIX "folded_series", "Series in the folded totals.",
         (double)collector->accounts.totals.series_count},
        {OWN_METRIC_PREFIX "folded_segments_total", "Segments folded by this exporter.",
         (double)collector->folded_count},
        {OWN_METRIC_PREFIX "dropped_series_total", "Series that the folded totals had no room for.",
         (double)collector->accounts.totals.dropped_series},
        {OWN_METRIC_PREFIX "save_failures_total", "Failed attempts to save the folded totals.",
         (double)collector->save_failures},
    };
    SCOPED(snapshot) own = {0};
    struct snapshot_process *process = add_program(&own, "tare");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        add_number(process,
                   text_ends_with(figures[i].name, "_total") ? SERIES_COUNTER : SERIES_GAUGE,
                   figures[i].name, figures[i].help, figures[i].value);
    (void)write_part(&own, page, (struct exposition_options){0}, out);
}

/* Nothing is merged, so that each process keeps its stages, engines and checkpoints. */
static void write_snapshot(const struct accounts *accounts, struct buffer *out)
{
    const struct snapshot *totals = &accounts->totals.programs;
    OWNED VECTOR(struct snapshot_process) all = {0};
    VECTOR_EACH (member, &accounts->members)
        *vector_push(&all) = member->reading;
    for (size_t i = 0; i < totals->process_count; i++)
        *vector_push(&all) = totals->processes[i];
    snapshot_write_json(&(struct snapshot){.processes = all.items, .process_count = all.count},
                        out);
}

void page_write(enum page page, struct collector *collector, const struct page_options *options,
                double began, struct buffer *out)
{
    if (page == PAGE_SNAPSHOT) {
        write_snapshot(&collector->accounts, out);
    } else {
        SCOPED(rollup) rollup = {0};
        rollup_make(&rollup, &collector->accounts, options->per_process);
        struct exposition_options exposition = {
            .native_gauge_histograms = options->native_gauge_histograms,
            .program_label = true,
            .pid_label = options->per_process,
            .choose_edges = bucket_choices_edges,
            .choices = &options->buckets,
        };
        size_t conflicts = rollup.conflicts + write_part(&rollup.snapshot, page, exposition, out);
        write_program_figures(&rollup, page, out);
        write_own_metrics(collector, conflicts, began, page, out);
        if (options->more)
            (void)write_part(options->more, page, (struct exposition_options){0}, out);
        buffer_append_text(out, page == PAGE_OPENMETRICS ? "# EOF\n" : "");
    }
    if (out->failed)
        out_of_memory();
}
