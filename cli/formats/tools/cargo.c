/* Reads what `cargo bench` prints: the lines of libtest, criterion, divan and iai, which one run
   may mix. All give only summaries. */
#include "formats/tools/cargo.h"
#include "formats/tools/tools.h"

struct reader {
    struct suite_log log;
    struct span previous;  /* the last line that was not empty */
    uint64_t sample_count; /* that criterion announced */
    struct trial *latest;  /* the result on the line before */
    struct divan divan;
    struct iai iai;
};

/* What follows "NAME time". A change since the last run has the same shape, in percent. */
#define ESTIMATE ":[ \t]*+\\[[ \t]*+(" DECIMAL "[^[%\n]*+)$"

static bool detect_criterion(const struct input *input)
{
    struct span text = {input->text, input->length};
    return pattern_find(PATTERN("time" ESTIMATE), text, NULL) ||
           pattern_find(PATTERN("^[ \t]*+Benchmarking .*?: Warming up for "), text, NULL);
}

static bool detect_libtest(const struct input *input)
{
    return pattern_find(PATTERN("^[ \t]*+test .*? \\.\\.\\.[ \t]*+bench:"), SPAN_OF(input->text),
                        NULL) ||
           (strstr(input->text, "\nbench: ") && strstr(input->text, "/iter (+/- "));
}

/* A number with libtest's commas between thousands, in the base unit. */
static bool parse_grouped(struct span word, struct scale scale, struct value *value,
                          struct error *error)
{
    SCOPED(buffer) digits = {0};
    buffer_append(&digits, word.start, word.length);
    pattern_replace(PATTERN(",(?=\\d{3}(?!\\d))"), &digits, "");
    if (!digits.length || decimal_length(buffer_text(&digits)) != digits.length)
        return fail(error, "\"%.*s\" is not a number", SPAN_SHOWN(word));
    *value = decimal_read(digits.data, digits.length, scale);
    return true;
}

/* A count per second has its prefix in the unit, as in "Kelem/s", "Mitem/s" or "GHz". */
static struct measure measure_of(struct import *import, const char *label)
{
    static const char *const counted[][2] = {{"elem/s", "items/s"},
                                             {"item/s", "items/s"},
                                             {"char/s", "chars/s"},
                                             {"Hz", "cycles/s"},
                                             {"b/s", "bits/s"}};
    static const char prefixes[] = "KMGTP";
    const char *prefix = strchr(prefixes, *label);
    for (size_t i = 0; i < COUNT_OF(counted); i++)
        if (text_equals(label + (prefix != NULL), counted[i][0]))
            return (struct measure){
                import_measure(import, counted[i][1], strlen(counted[i][1])).metric,
                {prefix ? 3 * (int)(prefix - prefixes + 1) : 0, 1}};
    if (text_equals(label, "m/iter"))
        label = "min/iter";
    return import_measure(import, label, strlen(label));
}

static bool take_value(struct suite_log *log, struct span *rest, const char *per,
                       struct value *value, struct scale *scale, struct error *error)
{
    struct span number = span_take_word(rest);
    struct span unit = span_take_word(rest);
    if (!unit.length)
        return fail(error, "expected a number and its unit; is the line cut short?");
    OWNED char *label = format_text("%.*s%s", SPAN_SHOWN(unit), per);
    struct measure measure = measure_of(&log->import, label);
    *scale = measure.scale;
    bool ok = parse_grouped(number, measure.scale, value, error);
    value->metric = measure.metric;
    return ok;
}

bool cargo_take_value(struct suite_log *log, struct span *rest, const char *per,
                      struct value *value, struct error *error)
{
    return take_value(log, rest, per, value, &(struct scale){0}, error);
}

/* "1,234 ns/iter (+/- 56) = 78 MB/s" */
static bool read_libtest(struct reader *reader, struct span name, struct span rest,
                         struct error *error)
{
    struct span time;
    struct span deviation;
    struct value center;
    struct value spread;
    struct scale scale;
    if (!span_split(rest, "(+/-", &time, &rest) || !span_split(rest, ")", &deviation, &rest))
        return fail(error, "expected \"(+/- N)\" after the result; is the line cut short?");
    time = span_between(time.start + strlen("bench:"), span_end(time));
    struct trial *trial = suite_log_trial(&reader->log, name, error);
    if (!trial || !take_value(&reader->log, &time, "", &center, &scale, error) ||
        !parse_grouped(deviation, scale, &spread, error))
        return false;
    trial_set(trial, center);
    import_summary(trial, 0, value_as_double(&center) - value_as_double(&spread),
                   value_as_double(&center) + value_as_double(&spread));
    if (!span_equals(span_take_word(&rest), "="))
        return true;
    if (!take_value(&reader->log, &rest, "", &center, &scale, error))
        return false;
    trial_set(trial, center);
    return true;
}

/* "1.2 ns 1.3 ns 1.4 ns]": an estimate between its bounds. */
static bool take_estimate(struct reader *reader, struct span rest, const char *per,
                          struct value values[3], struct error *error)
{
    struct span after;
    struct scale scale;
    if (!span_split(rest, "]", &rest, &after))
        return fail(error, "the estimate has no closing \"]\"; is the line cut short?");
    for (size_t i = 0; i < 3; i++)
        if (!take_value(&reader->log, &rest, per, &values[i], &scale, error))
            return false;
    return (values[0].metric == values[1].metric && values[1].metric == values[2].metric) ||
           fail(error, "the estimate's units disagree; was the file saved in another encoding?");
}

static bool read_criterion(struct reader *reader, struct span name, struct span rest,
                           struct error *error)
{
    /* A long name has a line of its own. */
    if (!name.length)
        name = reader->log.running.length ? reader->log.running : reader->previous;
    if (!name.length)
        return fail(error, "the estimate has no benchmark's name before it");
    if (pattern_find(PATTERN("(?: \xb5| \\?|\u00c2\u00b5|\u252c\u2561)s"), rest, NULL))
        return fail(error, "the \u00b5 of a unit is garbled; save the output as UTF-8");
    struct value values[3];
    if (!take_estimate(reader, rest, "/iter", values, error) ||
        !(reader->latest = suite_log_trial(&reader->log, name, error)))
        return false;
    trial_set(reader->latest, values[1]);
    import_summary(reader->latest, reader->sample_count, value_as_double(&values[0]),
                   value_as_double(&values[2]));
    reader->sample_count = 0;
    return true;
}

/* "Benchmarking NAME: Collecting 100 samples in …" */
static void read_progress(struct reader *reader, struct span line)
{
    struct span rest;
    line = span_between(line.start + strlen("Benchmarking "), span_end(line));
    if (span_split(line, ": Collecting ", &reader->log.running, &rest))
        reader->sample_count = strtoull(rest.start, NULL, 10);
    else if (!span_split(line, ": Warming up ", &reader->log.running, &rest) &&
             !span_split(line, ": Analyzing", &reader->log.running, &rest))
        reader->log.running = line;
}

/* "Running benches/a.rs (target/release/deps/a-HASH)"; the hash changes between builds. */
static void read_target(struct reader *reader, struct span line)
{
    struct span before;
    struct span program;
    if (!span_split(line, "deps", &before, &program) || !program.length)
        return;
    const char *hash = memrchr(program.start + 1, '-', program.length - 1);
    program = span_between(program.start + 1, hash ? hash : span_end(program));
    buffer_truncate(&reader->log.qualifiers, 0);
    buffer_printf(&reader->log.qualifiers, "%.*s" QUALIFIER_END, SPAN_SHOWN(program));
    reader->log.running.length = 0;
    reader->log.failed = false;
    import_next_run(&reader->log.import);
}

static bool read_line(struct reader *reader, struct span line, struct error *error)
{
    struct match match;
    struct trial *latest = reader->latest;
    reader->latest = NULL;
    /* "test NAME ... REST" */
    if (pattern_find(PATTERN("^test (.*?) \\.\\.\\.(?! \\.\\.\\.| #\\d)(.*+)"), line, &match)) {
        struct span name = span_between(match.groups[1].start, span_end(match.groups[1]));
        struct span rest = span_between(match.groups[2].start, span_end(line));
        if (span_starts_with(rest, "bench:"))
            return read_libtest(reader, name, rest, error);
        if (span_equals(rest, "FAILED"))
            return suite_log_failure(&reader->log, name, line, error);
        if (!span_starts_with(rest, "ignored") && !span_equals(rest, "ok"))
            reader->log.running = name;
    } else if (span_starts_with(line, "bench:") && reader->log.running.length) {
        return read_libtest(reader, reader->log.running, line, error);
    } else if (pattern_find(PATTERN("time" ESTIMATE), line, &match)) {
        return read_criterion(reader, span_between(line.start, match.groups[0].start),
                              match.groups[1], error);
    } else if (latest && pattern_find(PATTERN("thrpt" ESTIMATE), line, &match)) {
        struct value values[3];
        if (!take_estimate(reader, match.groups[1], "", values, error))
            return false;
        trial_set(latest, values[1]);
        reader->latest = latest;
    } else if (span_starts_with(line, "Benchmarking ")) {
        read_progress(reader, line);
    } else if (span_starts_with(line, "Running ")) {
        read_target(reader, line);
    } else if (pattern_find(PATTERN("^(?:error: (?:bench failed|could not compile)|thread "
                                    "'main'(?= ).*? panicked at )"),
                            line, NULL)) {
        return suite_log_crash(&reader->log, line, error);
    } else if (span_has(line, "/iter (+/- ") || span_has(line, "\"benchmark_exe\"") ||
               pattern_find(PATTERN("thrpt" ESTIMATE), line, NULL)) {
        suite_log_stray(&reader->log);
    }
    return true;
}

static bool read_text(const struct input *input, struct record *record, struct error *error)
{
    const char *tool = detect_criterion(input) ? "criterion" : "cargo bench";
    struct reader reader = {.log = suite_log_begin(input, record, tool), .iai.tool = SPAN_OF("")};
    bool ok = true;
    for (struct span line; ok && lines_next(&reader.log.lines, &line);) {
        struct span indented = line;
        while (indented.start > input->text && is_blank(indented.start[-1]))
            indented = (struct span){indented.start - 1, indented.length + 1};
        if (!line.length)
            continue;
        if (divan_read_line(&reader.divan, &reader.log, indented, &ok, error) ||
            iai_read_line(&reader.iai, &reader.log, line, reader.previous, &ok, error))
            reader.latest = NULL;
        else
            ok = read_line(&reader, line, error);
        ok = ok || fail_within(error, "%s:%zu", input->name, reader.log.lines.number);
        reader.previous = line;
    }
    buffer_free(&reader.divan.path);
    return suite_log_end(&reader.log, ok, error);
}

const struct format criterion_format = {
    .name = "criterion",
    .detect = detect_criterion,
    .sign = &(struct pattern){.source = "time" ESTIMATE},
    .read = read_text,
    .detect_folder = criterion_detect_folder,
    .read_folder = criterion_read_folder,
};

const struct format cargo_format = {
    .name = "cargo",
    .detect = detect_libtest,
    .sign = &(struct pattern){.source = "/iter \\(\\+/- "},
    .read = read_text,
};

const struct format divan_format = {"divan", .sign = &(struct pattern){.source = DIVAN_HEADER},
                                    .read = read_text};
const struct format iai_format = {"iai", .sign = &(struct pattern){.source = IAI_COUNT},
                                  .read = read_text};
const struct format gungraun_format = {
    "gungraun", .sign = &(struct pattern){.source = GUNGRAUN_COUNT}, .read = read_text};
