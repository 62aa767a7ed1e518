/* What each benchmark framework needs to list its benchmarks, and to run one briefly. */
#pragma once

#include "util/pattern.h"
#include "util/text.h"

#define FRAMEWORK_RESULTS "tare-results.json"

struct framework {
    const char *name;
    const char *list_flags;
    const char *line_start; /* of the lines in that listing that name a benchmark */
    const char *line_end;   /* from here on, such a line is no part of the name */
    const char *run_flags;  /* they find the benchmark through $TARE_FILTER */
    const char *brevity[4]; /* each left out if the user's command has that flag */
    /* For versions that refuse the first of those; the listing shows whether they do. */
    const char *older_brevity[4];
    /* In lockstep, for one that measures by the clock: it has the CPU for half that time or less.
     */
    const char *lockstep_brevity[4];
    /* What it prints once it has measured a sample. The group holds the number of calls, or is
       empty and marks what was printed just before the first. */
    struct pattern *measuring;
    bool rates_by_cpu_time;
    /* They send results to FRAMEWORK_RESULTS in $TARE_TMP, apart from what benchmarks print. One
       that makes no such file, as in a container, counts as older and does without. */
    const char *file_flags;
    bool has_levels;             /* its filter is Go's, which its listing does not heed */
    const char *folder_variable; /* tells it where to keep its own files */
};

/* NULL, with an error that lists the names. */
const struct framework *framework_find(const char *name, struct error *error);

/* The user's command with `flags` and the short measuring time; the caller frees it. */
char *framework_command(const struct framework *framework, const char *command, const char *flags,
                        bool older, bool lockstep);

/* The same for a trial: a command that prints the results. */
char *framework_run_command(const struct framework *framework, const char *command, bool older,
                            bool lockstep);

/* A command that prints the value of the user's own -test.bench, or NULL if there is none. */
char *framework_own_filter(const char *command);

/* The length of Go's filter up to one of `marks` that is outside brackets: `|` parts its
   alternatives, and `/` the levels of each. */
size_t framework_filter_span(const char *filter, const char *marks);

/* A regular expression for that name alone, in a syntax that all three share. */
char *framework_filter(const char *name);
