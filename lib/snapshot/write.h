/* Snapshots as text. Each call appends to `out`; check out->failed afterwards. */
#pragma once

#include "base/buffer.h"
#include "snapshot/edges.h"

enum { SNAPSHOT_FORMAT_VERSION = 1 };

/* What JSON calls the figures of a histogram or of a timer. */
struct distribution_keys {
    const char *count;
    const char *sum;
    const char *max;
    const char *quantiles[USUAL_QUANTILES];
};
const struct distribution_keys *distribution_keys(enum series_type type);

/* Loses nothing but `path` and `read_at_ns`, so it reads back to an equal snapshot. */
void snapshot_write_json(const struct snapshot *snapshot, struct buffer *out);

struct exposition_options {
    bool openmetrics;             /* else the text format 0.0.4 */
    bool native_gauge_histograms; /* in OpenMetrics, its own type rather than gauges */
    bool program_label;
    bool pid_label;
    /* Unless NULL, it gives a histogram's or timer's classic bounds: at least one. */
    struct edges (*choose_edges)(const void *choices, const struct snapshot_metric *metric);
    const void *choices;
};

static inline struct edges exposition_edges(const struct exposition_options *options,
                                            const struct snapshot_metric *metric)
{
    return options->choose_edges ? options->choose_edges(options->choices, metric)
                                 : edges_of(metric);
}

/* Prometheus text, with the series of all processes grouped by name. No two processes may
   have the same program and PID, as far as those are labels: merge such ones first.

   Where metrics disagree on what a name is, the first that is met keeps it. Returns the
   number of series that were left out for that. */
size_t snapshot_write_prometheus(const struct snapshot *snapshot,
                                 const struct exposition_options *options, struct buffer *out);
