/* What the readers of a suite's printed output share. */
#include "formats/core/suite_log.h"

struct suite_log suite_log_begin(const struct input *input, struct record *record, const char *tool)
{
    return (struct suite_log){
        import_begin(record, tool), {input->text, 0}, .side = SIDE_CANDIDATE, .name = input->name};
}

bool suite_log_end(struct suite_log *log, bool ok, struct error *error)
{
    if (ok && log->running.length)
        import_warn(&log->import, "%s: %.*s has no result", log->name, SPAN_SHOWN(log->running));
    buffer_free(&log->qualifiers);
    return import_end(&log->import, ok, log->name, error);
}

const char *benchmark_name_cut(struct span name)
{
    struct match match;
    return name.length >= 100 &&
                   pattern_find(PATTERN("\\A.{97,100}(\\.\\.\\.)(?: #\\d++)?\\z"), name, &match)
               ? match.groups[1].start
               : NULL;
}

struct trial *suite_log_trial(struct suite_log *log, struct span name, struct error *error)
{
    uint32_t cell;
    log->running.length = 0;
    /* Two benchmarks may share what is left of their names. */
    bool is_cut = benchmark_name_cut(name) != NULL;
    if (!(is_cut ? import_cell_of_run(&log->import, name, log->qualifiers.data, &cell, error)
                 : import_cell(&log->import, name.start, name.length, log->qualifiers.data, &cell,
                               error)))
        return NULL;
    return import_trial(&log->import, cell, log->side, error);
}

bool suite_log_failure(struct suite_log *log, struct span name, struct span reason,
                       struct error *error)
{
    struct trial *trial = suite_log_trial(log, name, error);
    if (trial)
        trial->failure = format_text("%.*s", SPAN_SHOWN(reason));
    log->failed = true;
    return trial != NULL;
}

void suite_log_stray(struct suite_log *log)
{
    import_warn(&log->import,
                "%s:%zu looks like a result, but starts with no benchmark's name; it is left out",
                log->name, log->lines.number);
}

bool suite_log_crash(struct suite_log *log, struct span reason, struct error *error)
{
    const char *tool = log->import.record->provenance.tool;
    if (log->failed)
        return true;
    log->import.record->incomplete = true;
    return suite_log_failure(log, log->running.length ? log->running : SPAN_OF(tool), reason,
                             error);
}
