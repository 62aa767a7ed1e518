/* What the readers of a suite's printed output share: which benchmark is running, and its
   end in a result, a failure or a crash. */
#pragma once

#include "formats/core/import.h"
#include "formats/core/lines.h"

struct suite_log {
    struct import import;
    struct lines lines;
    struct buffer qualifiers; /* of the results that follow */
    enum side side;
    struct span running; /* a benchmark that was named, and has no result yet */
    bool failed;         /* a failure of the program in hand is in the record already */
    const char *name;    /* of the input */
};

/* criterion cuts a name at 100 bytes, then adds three dots and perhaps a number. Gives where
   those start, or NULL for a name that is whole. */
const char *benchmark_name_cut(struct span name);

struct suite_log suite_log_begin(const struct input *input, struct record *record,
                                 const char *tool);

/* As import_end. */
bool suite_log_end(struct suite_log *log, bool ok, struct error *error);

/* The benchmark's next trial, or NULL past the limits. */
struct trial *suite_log_trial(struct suite_log *log, struct span name, struct error *error);
bool suite_log_failure(struct suite_log *log, struct span name, struct span reason,
                       struct error *error);

/* The benchmarks after a crash never ran, which must not read as a pass. So it is a failure
   of the running benchmark, or else of a cell that is named after the tool. */
bool suite_log_crash(struct suite_log *log, struct span reason, struct error *error);

/* Warns that the current line has a result that no benchmark can be given. */
void suite_log_stray(struct suite_log *log);
