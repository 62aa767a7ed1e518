/* Reads the benchmarks in the console output of Catch2, which gives only their means. */
#include <math.h>

#include "formats/core/recipe.h"
#include "formats/core/suite_log.h"

#define HEADER LINE "benchmark name\\h++samples\\h++iterations\\h++"
#define TIME "(" DECIMAL ") ([num]?s|m)"

struct reader {
    struct suite_log log;
    enum { OUTSIDE, IN_TITLE, IN_HEADER, IN_TABLE } state;
    bool is_analysed; /* else a benchmark has one line, which ends in its mean */
    struct buffer title;
    struct buffer name; /* so far: a long one is wrapped */
};

static void append_words(struct buffer *text, struct span words)
{
    /* A word that was cut ends in a hyphen. */
    if (words.length && text->length && text->data[text->length - 1] != '-')
        buffer_append_char(text, ' ');
    buffer_append(text, words.start, words.length);
}

static double seconds_of(const struct span *groups)
{
    struct value value = {.real = NAN};
    (void)hit_value(&(struct hit){groups[0], groups[1]}, NULL, &value, &(struct error){""});
    return value_as_double(&value);
}

static bool take_three_times(struct reader *reader, double seconds[3], struct error *error)
{
    struct span line;
    struct match match;
    if (!lines_next(&reader->log.lines, &line) ||
        !pattern_find(PATTERN("(?<!\\S)" TIME "\\h++" TIME "\\h++" TIME "$"), line, &match))
        return fail(error, "expected three times; is the result cut short, or mixed with other "
                           "output?");
    append_words(&reader->name, span_between(line.start, match.groups[0].start));
    for (size_t i = 0; i < 3; i++)
        seconds[i] = seconds_of(&match.groups[1 + 2 * i]);
    return true;
}

static struct trial *add_trial(struct reader *reader, struct span name, struct error *error)
{
    OWNED char *qualifiers = format_text("%s" QUALIFIER_END, buffer_text(&reader->title));
    uint32_t cell;
    bool ok = import_cell_of_run(&reader->log.import, name, qualifiers, &cell, error);
    buffer_truncate(&reader->name, 0);
    return ok ? import_trial(&reader->log.import, cell, SIDE_CANDIDATE, error) : NULL;
}

static bool read_result(struct reader *reader, const struct match *match, struct error *error)
{
    double mean[3] = {seconds_of(&match->groups[2]), NAN, NAN};
    double deviation[3];
    if (reader->is_analysed &&
        !(take_three_times(reader, mean, error) && take_three_times(reader, deviation, error)))
        return false;
    struct trial *trial = add_trial(reader, SPAN_OF(buffer_text(&reader->name)), error);
    if (!trial)
        return false;
    trial_set_real(trial, import_metric(&reader->log.import, "wall_seconds", NULL), mean[0]);
    import_summary(trial, strtoull(match->groups[1].start, NULL, 10), mean[1], mean[2]);
    return true;
}

/* Rules of dashes open and close a test case's title, and close a table's header. */
static void read_rule(struct reader *reader)
{
    if (reader->state == OUTSIDE || reader->state == IN_TABLE)
        buffer_truncate(&reader->title, 0);
    buffer_truncate(&reader->name, 0);
    reader->state = reader->state == IN_TITLE    ? OUTSIDE
                    : reader->state == IN_HEADER ? IN_TABLE
                                                 : IN_TITLE;
}

static bool read_line(struct reader *reader, struct span line, struct error *error)
{
    struct match match;
    if (pattern_find(PATTERN("^-{20,}+$"), line, NULL)) {
        read_rule(reader);
    } else if (pattern_find(PATTERN("^(?:={20}|~{20})"), line, NULL)) {
        import_next_run(&reader->log.import);
        reader->state = OUTSIDE;
    } else if (pattern_find(PATTERN(HEADER), line, NULL)) {
        reader->is_analysed = span_has(line, " est");
        reader->state = IN_HEADER;
    } else if (reader->state == IN_TITLE) {
        append_words(&reader->title, line);
    } else if (pattern_find(PATTERN("(?:^|: )FAILED:$|Benchmark failed \\("), line, NULL)) {
        struct trial *trial =
            add_trial(reader, SPAN_OF(reader->title.length ? reader->title.data : "Catch2"), error);
        if (trial)
            trial->failure = format_text("%.*s", SPAN_SHOWN(line));
        return trial != NULL;
    } else if (pattern_find(PATTERN("(?<!\\S)(\\d++)\\h++\\d++\\h++" TIME "$"), line, &match) &&
               reader->state == IN_TABLE) {
        append_words(&reader->name, span_between(line.start, match.groups[0].start));
        return read_result(reader, &match, error);
    } else if (pattern_find(
                   PATTERN("\\h\\h\\d++\\h++\\d++(?:\\h++[\\d.,]++ ?\\w?s?)?$|(?<!\\S)" TIME
                           "\\h++" TIME "\\h++" TIME "$"),
                   line, NULL) &&
               reader->state == IN_TABLE) {
        return fail(error, "the result is cut short, or mixed with other output");
    } else if (reader->state == IN_TABLE && line.length && line.length < 60) {
        append_words(&reader->name, line);
    } else {
        buffer_truncate(&reader->name, 0);
    }
    return true;
}

static bool read_text(const struct input *input, struct record *record, struct error *error)
{
    struct reader reader = {.log = suite_log_begin(input, record, "Catch2")};
    bool ok = true;
    for (struct span line; ok && lines_next(&reader.log.lines, &line);)
        ok = read_line(&reader, line, error) ||
             fail_within(error, "%s:%zu", input->name, reader.log.lines.number);
    buffer_free(&reader.title);
    buffer_free(&reader.name);
    return suite_log_end(&reader.log, ok, error);
}

const struct format catch2_format = {
    .name = "catch2",
    .sign = &(struct pattern){HEADER},
    .read = read_text,
};
