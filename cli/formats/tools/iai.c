/* Reads what iai and gungraun (once iai-callgrind) print: a benchmark's name, then a line for each
   of valgrind's counts. */
#include <ctype.h>
#include <math.h>

#include "formats/tools/cargo.h"

static bool set_count(struct iai *iai, struct suite_log *log, const struct match *match,
                      struct error *error)
{
    struct import *import = &log->import;
    struct span number = match->groups[2];
    OWNED char *name = format_text("%.*s%s%.*s", SPAN_SHOWN(iai->tool), iai->tool.length ? "." : "",
                                   SPAN_SHOWN(match->groups[1]));
    for (char *at = name; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) || *at == '.' ? tolower((unsigned char)*at) : '_');
    if (span_equals(number, "N/A"))
        return true;
    if (decimal_length(number.start) != number.length)
        return fail(error, "\"%.*s\" is not a number", SPAN_SHOWN(number));
    uint32_t index = import_metric(import, name, NULL);
    struct metric *metric = &import->record->metrics.items[index];
    metric->better = text_ends_with(name, "hit_rate") ? BETTER_HIGHER : BETTER_LOWER;
    metric->exact = !strstr(name, "time");
    /* Where a benchmark has several processes, their total comes last. */
    import_set(import, &import->record->trials.items[iai->result - 1],
               (struct measure){index, UNSCALED}, number.start, number.length);
    return record_check_limits(import->record, error);
}

bool iai_read_line(struct iai *iai, struct suite_log *log, struct span line, struct span previous,
                   bool *ok, struct error *error)
{
    struct match match;
    if (pattern_find(PATTERN("^=++ ([A-Z]++) =++$"), line, &match)) {
        bool is_main = span_equals(match.groups[1], "CALLGRIND") ||
                       (span_equals(match.groups[1], "CACHEGRIND") && iai->title.length);
        iai->tool = is_main ? SPAN_OF("") : match.groups[1];
        return true;
    }
    bool is_gungraun = pattern_find(PATTERN(GUNGRAUN_COUNT), line, &match);
    if (!is_gungraun && !pattern_find(PATTERN(IAI_COUNT), line, &match)) {
        if (pattern_find(PATTERN("^\\w++::\\w"), line, NULL))
            *iai = (struct iai){.title = line, .tool = SPAN_OF("")};
        return false;
    }
    if (!is_gungraun && span_equals(match.groups[1], "Instructions"))
        *iai = (struct iai){.title = previous, .tool = SPAN_OF("")};
    if (iai->title.length) {
        struct trial *trial = suite_log_trial(log, iai->title, error);
        if (!trial) {
            *ok = false;
            return true;
        }
        import_summary(trial, 0, NAN, NAN);
        iai->result = log->import.record->trials.count;
        iai->title.length = 0;
    }
    if (iai->result)
        *ok = set_count(iai, log, &match, error);
    else
        suite_log_stray(log);
    return true;
}
