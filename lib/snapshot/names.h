/* The rules for names and bounds, which the library applies when an instrument is made
   and the tool applies to whatever it reads. Nothing here allocates. */
#pragma once

#include "segment/layout.h"
#include "snapshot/snapshot.h"

/* NULL, or what is wrong, worded to follow the name: "is reserved". */
const char *metric_name_problem(const char *name);
const char *label_name_problem(const char *name);

/* The tool labels each series with its `program` and `pid`. Where a series has such a label of
   its own, the tool's is `tare_program` or `tare_pid`, so the two can't be used together. */
bool label_is_exporters(const char *name);
bool labels_clash(const char *a, const char *b);
/* What to call the tool's label "program" or "pid" on this metric's series. */
const char *exporters_label(const struct snapshot_metric *metric, const char *name);

/* NULL, or what is wrong, as a clause. */
const char *bounds_problem(const uint64_t *bounds, size_t count);

enum series_type kind_series_type(enum series_kind kind);

enum { EXPORTED_NAME_SIZE = NAME_LIMIT + sizeof "_seconds_bucket" };

/* The names that a metric takes up in Prometheus text. The first is its own: a counter's
   ends in _total and a timer's in _seconds, which are added where they are missing
   unless the name is exact. */
struct exported_names {
    size_t count;
    char names[5][EXPORTED_NAME_SIZE];
};

void exported_names_make(struct exported_names *exported, const struct snapshot_metric *metric);
