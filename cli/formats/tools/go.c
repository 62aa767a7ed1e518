/* Reads the text of `go test -bench`: result lines, "key: value" lines that hold for the
   results after them, and "Unit" lines, among any others. */
#include <ctype.h>

#include "formats/core/log_text.h"
#include "formats/core/suite_log.h"
#include "formats/tools/tools.h"

enum { MOST_KEYS = 16, MOST_VALUE_BYTES = 200, MOST_VALUES = 10000 };

struct reader {
    struct suite_log log;
    struct text_pairs configuration;
    bool has_sides;
    bool said_fail;     /* the word alone, which is all that a test binary prints without go test */
    char *running_copy; /* keeps the running benchmark's name past the end of a part */
};

static bool is_name(struct span word)
{
    return span_starts_with(word, "Benchmark") &&
           !islower((unsigned char)word.start[strlen("Benchmark")]);
}

static bool is_count(struct span word)
{
    return word.length && strspn(word.start, "0123456789") == word.length;
}

static bool is_number(struct span word)
{
    return word.length && decimal_length(word.start) == word.length;
}

/* Takes the iteration count off `rest`, if a value follows it. */
static bool take_count(struct span *rest)
{
    struct span after = *rest;
    if (!is_count(span_take_word(&after)) || !after.length || !decimal_length(after.start))
        return false;
    *rest = after;
    return true;
}

#define NAME "^[ \t]*+Benchmark(?![a-z])[^ \t\n]*+[ \t]*+"
#define COUNT_AND_VALUE "\\d++[ \t]++" DECIMAL "[ \t]++"
#define UNIT "(?!" DECIMAL "(?!\\S))\\S"

/* A benchmark that prints parts its result from its name. Go pads with tabs, which a log
   line of numbers would not. */
static bool has_parted_result(struct span text)
{
    return pattern_find(
        PATTERN("^[ \t]*+(?=" COUNT_AND_VALUE UNIT ")(?:[^\t\n]*+\t[ \t]*+\\S|.*? ns/op)"), text,
        NULL);
}

/* With tabs alone and no slash, a result could be a row of a table. */
static bool detect(const struct input *input)
{
    struct span text = {input->text, input->length};
    struct match name;
    return pattern_find(PATTERN("^[ \t]*+(?:--- FAIL: Benchmark|goarch: [ \t]*+\\S)|" NAME
                                "(?:" COUNT_AND_VALUE
                                "[^/\n]*+/|(?=[^ \n]*+ [ \t]*+\\S)" COUNT_AND_VALUE UNIT ")"),
                        text, NULL) ||
           (pattern_find(PATTERN(NAME), text, &name) &&
            has_parted_result(span_between(name.groups[0].start, span_end(text))));
}

static bool is_cut_short(struct span unit)
{
    static const char *const usual[] = {"ns/op", "B/op", "allocs/op", "MB/s"};
    if (*span_end(unit) != '\0')
        return false;
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (unit.length < strlen(usual[i]) && memcmp(unit.start, usual[i], unit.length) == 0)
            return true;
    return false;
}

static bool read_result(struct reader *reader, struct span name, struct span rest,
                        struct error *error)
{
    struct trial *trial = suite_log_trial(&reader->log, name, error);
    while (trial && rest.length) {
        struct span number = span_take_word(&rest);
        struct span unit = span_take_word(&rest);
        if (!is_number(number))
            return fail(error, "\"%.*s\" is not a number; is other output mixed into the line?",
                        SPAN_SHOWN(number));
        if (!unit.length || is_number(unit) || is_cut_short(unit))
            return fail(error, "%.*s has no whole unit after it; is the line cut short?",
                        SPAN_SHOWN(number));
        struct measure measure = import_measure(&reader->log.import, unit.start, unit.length);
        if (trial_find(trial, measure.metric))
            return fail(error, "the line gives %s twice",
                        reader->log.import.record->metrics.items[measure.metric].name);
        import_set(&reader->log.import, trial, measure, number.start, number.length);
        if (trial->values.count > MOST_VALUES)
            return fail(error, "more than the limit of %d values in a line", MOST_VALUES);
        if (!record_check_limits(reader->log.import.record, error))
            return false;
    }
    return trial != NULL;
}

static bool read_status(struct reader *reader, struct span line, struct error *error)
{
    struct span rest = line;
    (void)span_take_word(&rest);
    struct span status = span_take_word(&rest);
    struct span name = span_take_word(&rest);
    if (span_equals(status, "SKIP:") && is_name(name)) {
        import_warn(&reader->log.import, "%s:%zu: %.*s was skipped", reader->log.name,
                    reader->log.lines.number, SPAN_SHOWN(name));
        reader->log.running.length = 0;
    }
    if (!span_equals(status, "FAIL:") || !is_name(name))
        return true;
    /* What the benchmark logged follows, indented. */
    struct lines ahead = reader->log.lines;
    struct span reason;
    if (!is_blank(*ahead.next) || !lines_next(&ahead, &reason) || !reason.length ||
        span_starts_with(reason, "--- "))
        reason = line;
    return suite_log_failure(&reader->log, name, reason, error);
}

static void read_unit(struct reader *reader, struct span rest)
{
    struct span unit = span_take_word(&rest);
    for (struct span word; (word = span_take_word(&rest)).length;) {
        enum direction better = span_equals(word, "better=lower")    ? BETTER_LOWER
                                : span_equals(word, "better=higher") ? BETTER_HIGHER
                                                                     : BETTER_UNKNOWN;
        if (!better && !span_equals(word, "assume=exact"))
            continue;
        uint32_t index = import_measure(&reader->log.import, unit.start, unit.length).metric;
        struct metric *metric = &reader->log.import.record->metrics.items[index];
        metric->exact |= !better;
        metric->better = better ? better : metric->better;
    }
}

/* NULL for a key that the provenance has no place for. */
static char **provenance_field(struct suite_log *log, const char *key)
{
    struct subject *subject = &log->import.record->provenance.subjects[log->side];
    return text_equals(key, "goos")     ? &import_host(&log->import)->os
           : text_equals(key, "goarch") ? &import_host(&log->import)->architecture
           : text_equals(key, "cpu")    ? &import_host(&log->import)->cpu_model
           : text_equals(key, "commit") ? &subject->revision
           : text_equals(key, "branch") ? &subject->branch
                                        : NULL;
}

/* A log line may look like "key: value" too. So once results have begun, only Go's own keys
   and those that the file opened with tell samples apart. */
static void configure(struct reader *reader, struct span word, struct span rest)
{
    if (word.length > MOST_VALUE_BYTES / 4 || rest.length > MOST_VALUE_BYTES)
        return;
    OWNED char *key = copy_bytes(word.start, word.length - 1);
    OWNED char *value = copy_bytes(rest.start, rest.length);
    if (strpbrk(key, ":ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return;
    struct record *record = reader->log.import.record;
    if (text_equals(key, "side") && text_find(side_names, value) != NAME_NOT_FOUND) {
        reader->log.side = (enum side)text_find(side_names, value);
        reader->has_sides = true;
        return;
    }
    if (text_equals(key, "date")) {
        if (!record->provenance.started_at)
            import_start_time(&reader->log.import, value);
        return;
    }
    bool is_opening = !record->trials.count;
    bool may_add = is_opening && reader->configuration.count < MOST_KEYS;
    char **own = provenance_field(&reader->log, key);
    if (own && !*own && *value)
        *own = copy_text(value);
    if (!own && !text_equals(key, "pkg") &&
        (reader->log.running.length || !(may_add || text_pairs_get(&reader->configuration, key))))
        return;
    if (!own && is_opening)
        text_pairs_set(&record->settings, key, value);
    /* The sides of one comparison are meant to differ in their commits. */
    if (reader->has_sides && IS_ONE_OF(key, "commit", "branch"))
        return;
    text_pairs_set(&reader->configuration, key, value);
    buffer_truncate(&reader->log.qualifiers, 0);
    VECTOR_EACH (pair, &reader->configuration)
        buffer_printf(&reader->log.qualifiers, "%s=%s" QUALIFIER_END, pair->key, pair->value);
}

static bool read_named(struct reader *reader, struct span name, struct span rest,
                       struct error *error)
{
    if (take_count(&rest))
        return read_result(reader, name, rest, error);
    /* The bare word is sooner the start of a sentence. */
    if (span_equals(name, "Benchmark"))
        return true;
    if (span_starts_with(rest, "--- "))
        return read_status(reader, rest, error);
    if (span_has(rest, " ns/op") || is_count(rest))
        return fail(error, "the result of %.*s is cut short, or mixed with other output",
                    SPAN_SHOWN(name));
    reader->log.running = name;
    return !span_starts_with(rest, "panic: ") || suite_log_crash(&reader->log, rest, error);
}

static bool read_line(struct reader *reader, struct span line, struct error *error)
{
    struct span rest = line;
    struct span first = span_take_word(&rest);
    if (is_name(first))
        return read_named(reader, first, rest, error);
    if (reader->log.running.length && has_parted_result(line) && take_count(&line))
        return read_result(reader, reader->log.running, line, error);
    if (span_equals(first, "---"))
        return read_status(reader, line, error);
    if (span_equals(first, "panic:") || span_starts_with(line, "fatal error: "))
        return suite_log_crash(&reader->log, line, error);
    if (span_equals(first, "FAIL") && rest.length) {
        bool ok = suite_log_crash(&reader->log, line, error);
        reader->log.failed = false;
        return ok;
    }
    reader->said_fail |= span_equals(line, "FAIL");
    if (span_equals(first, "PASS"))
        reader->log.running.length = 0;
    else if (span_equals(first, "Unit"))
        read_unit(reader, rest);
    else if (first.length > 1 && islower((unsigned char)*first.start) && span_end(first)[-1] == ':')
        configure(reader, first, rest);
    else if (span_has(line, " ns/op"))
        suite_log_stray(&reader->log);
    return true;
}

static bool read_lines(struct reader *reader, struct error *error)
{
    for (struct span line; lines_next(&reader->log.lines, &line);)
        if (!read_line(reader, line, error))
            return fail_within(error, "%s:%zu", reader->log.name, reader->log.lines.number);
    return true;
}

static bool take_next_part(struct reader *reader, struct text_parts *parts, struct error *error)
{
    char *copy = copy_bytes(reader->log.running.length ? reader->log.running.start : "",
                            reader->log.running.length);
    free(reader->running_copy);
    reader->log.running.start = reader->running_copy = copy;
    if (!text_parts_next(parts, error))
        return fail_within(error, "%s", reader->log.name);
    reader->log.lines.next = buffer_text(&parts->text);
    return true;
}

static bool read_text(const struct input *input, struct record *record, struct error *error)
{
    struct reader reader = {.log = suite_log_begin(input, record, "go test")};
    bool ok = read_lines(&reader, error);
    while (ok && input->parts && !feof(input->parts->file))
        ok = take_next_part(&reader, input->parts, error) && read_lines(&reader, error);
    VECTOR_EACH (trial, &record->trials)
        reader.said_fail &= !trial->failure;
    if (ok && reader.said_fail)
        ok = suite_log_crash(&reader.log, SPAN_OF("FAIL"), error);
    ok = suite_log_end(&reader.log, ok, error);
    free(reader.running_copy);
    text_pairs_free(&reader.configuration);
    return ok;
}

const struct format go_format = {
    .name = "go",
    .reads_parts = true,
    .detect = detect,
    .sign = &(struct pattern){.source = NAME COUNT_AND_VALUE "ns/op"},
    .read = read_text,
    .write = go_write,
};
