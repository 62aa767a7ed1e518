/* Reads Prometheus text (0.0.4 or OpenMetrics), and turns two scrapes of a service into
   what happened between them. */
#pragma once

#include "record/record.h"

enum scraped_kind { SCRAPED_GAUGE, SCRAPED_COUNTER, SCRAPED_DISTRIBUTION };

struct scraped_bucket {
    double upper_bound;
    double count; /* cumulative */
};

struct scraped_series {
    char *name; /* with its labels as they were written, less `le` */
    enum scraped_kind kind;
    struct value value; /* a distribution's count; NaN if there is none */
    double sum;         /* NaN if there is none */
    VECTOR(struct scraped_bucket) buckets;
};

/* Zero-initialise to use. */
struct scrape {
    struct name_table keys; /* a series' name with its labels sorted */
    VECTOR(struct scraped_series) series;
};

/* Messages start "NAME:LINE". Of a series that is repeated, the last value counts. The caller
   frees the scrape even after a failure. */
bool prometheus_parse(const char *text, size_t length, const char *name, struct scrape *scrape,
                      struct error *error);
void scrape_free(struct scrape *scrape);

/* Takes one figure. The name is a series', with ".count", ".sum", ".mean", ".p50", ".p90" or
   ".p99" after a histogram's or summary's; `value.metric` is not set. */
typedef void scraped_value_fn(void *context, const char *name, enum metric_source source,
                              struct value value);

/* Gives the differences of counters and histograms, and the last values of gauges. Quantiles
   are interpolated within their bucket, and infinite when that is the unbounded one. It fails,
   with the reason that the trial failed, if a count fell. */
bool prometheus_difference(const struct scrape *before, const struct scrape *after,
                           scraped_value_fn *take, void *context, struct error *error);
