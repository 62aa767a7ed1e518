/* What a metric's name means: its unit, which way is better, and where its
   values come from. */
#pragma once

#include <stdbool.h>

#include "base/quantity.h"
#include "record/direction.h"

enum metric_source {
    SOURCE_UNKNOWN,
    SOURCE_PROCESS, /* the process tree, or a service's */
    SOURCE_HEAP,
    SOURCE_STAGE,
    SOURCE_COUNTER,
    SOURCE_GAUGE,
    SOURCE_HISTOGRAM,
    SOURCE_TIMER,
    SOURCE_WORKLOAD,  /* the JSON line that a workload prints */
    SOURCE_BENCHMARK, /* another tool's result */
};
extern const char *const metric_source_names[];

/* What a budget compares across runs. A suffix on the metric's name chooses one. */
enum statistic { STATISTIC_MEDIAN, STATISTIC_P90, STATISTIC_P99, STATISTIC_MEAN, STATISTIC_COUNT };
extern const char *const statistic_suffixes[];

struct metric {
    const char *name;
    char *unit; /* a name from unit_name(), or a foreign one such as "cycles" */
    enum direction better;
    enum metric_source source;
    bool exact;   /* its file says that it does not vary */
    char *absent; /* why trials lack it, or NULL */
};

/* What a name says by itself. */
struct metric_meaning {
    enum unit unit;
    enum direction better;
    enum metric_source source;
};

/* Knows tare's own metrics, also under `stage.NAME.` and `service.NAME.`, and
   otherwise follows the name's ending: `_seconds`, `_bytes`, `_per_second`. */
struct metric_meaning metric_meaning_of(const char *name);

/* Whether a program's own name would collide with one of tare's, and so needs
   `user.` before it. */
bool metric_name_is_reserved(const char *name);

struct suggestion;
void metric_offer_built_in_names(struct suggestion *suggestion);

/* The full name for `wall`, `cpu` or `rss`, also after a stage's or a service's
   prefix and before a statistic's suffix; else a copy of `name`. The caller frees it. */
char *metric_expand_short_name(const char *name);

/* The statistic that the name's suffix stands for, and the name without it, which the caller
   frees. A metric that has the whole name, as a timer's .p99 does, comes before this reading. */
enum statistic metric_statistic(const char *name);
char *metric_without_statistic(const char *name);

/* Whether it counts instructions, of the whole workload or of a stage. */
bool metric_is_instructions(const char *name);

/* Whether a short table shows it even without a budget. */
bool metric_is_headline(const struct metric *metric);

/* Whether a benchmark's author chose to report it, as with Go's ReportMetric. */
bool metric_is_benchmarks_own(const struct metric *metric);

/* Whether it is one of the many series of an engine hub, a checkpoint recorder or the like. */
bool metric_is_from_probe(const char *name);

/* Whether the metric is a resident set size, which varies by some hundred KiB
   between identical runs. */
bool metric_is_rss(const char *name);
