/* What one cell of a record holds: its metrics, and their values on each side. */
#pragma once

#include "record/record.h"
#include "rules/statistics.h"

struct metric_indices VECTOR_OF(uint32_t);

/* Puts them in the record's order, each once. */
void metric_indices_sort(struct metric_indices *metrics);

/* The metrics that any of the cell's trials has, in the record's order. The caller frees
   each of these vectors. */
struct metric_indices cell_metrics(const struct record *record, const struct cell *cell);

/* The values of one side's completed trials, sorted. */
struct samples cell_samples(const struct record *record, const struct cell *cell, uint32_t metric,
                            enum side side);

/* NaN if the side has no value. */
double cell_median(const struct record *record, const struct cell *cell, uint32_t metric,
                   enum side side);

/* A metric over one cell's completed trials; the figures are NaN if none has it. */
struct range {
    size_t count;
    double median, least, most;
};
struct range cell_range(const struct record *record, const struct cell *cell, const char *metric);
