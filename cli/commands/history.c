/* tare history: past results, and what changed in them. */
#include "base/json_writer.h"
#include "base/utf8.h"
#include "commands/command.h"
#include "formats/input.h"
#include "history/follow_up.h"
#include "history/intake.h"
#include "history/views.h"
#include "util/file.h"
#include "util/units.h"

enum action { ACTION_ADD, ACTION_LIST, ACTION_SHOW, ACTION_CHANGES };
static const char *const action_names[] = {"add", "list", "show", "changes", NULL};
enum show_format { SHOW_TEXT, SHOW_HTML, SHOW_MARKDOWN };

static const char DEFAULT_DATABASE[] = ".tare/history.db";
static const double DEFAULT_LEAST_CHANGE = 0.02;

struct options {
    const char *database;
    struct labels labels;
    const char *from;
    const char *by;
    const char *cell;
    const char *record;
    const char *min_change;
    const char *since;
    bool fail_on_new;
    struct flag_count format;
    bool json;
};

#define AT(field) offsetof(struct options, field)
static const struct flag flags[] = {
    {"db", "FILE", FLAG_TEXT, AT(database), .help = "the database; .tare/history.db unless told"},
    {"revision", "REV", FLAG_TEXT, AT(labels.revision), .help = "add: the revision that was run"},
    {"branch", "NAME", FLAG_TEXT, AT(labels.branch), .help = "add: the branch; else only this one"},
    {"machine", "NAME", FLAG_TEXT, AT(labels.machine),
     .help = "add: the machine; else only this one"},
    {"time", "TIME", FLAG_TEXT, AT(labels.time),
     .help = "add: the run's place in time, in RFC 3339", .rare = true},
    {"from", "FORMAT", FLAG_TEXT, AT(from),
     .help = "add: the files' format, if their content doesn't tell", .rare = true},
    {"by", "COLUMNS", FLAG_TEXT, AT(by), .help = "add: " BY_HELP, .rare = true},
    {"cell", "PATTERN", FLAG_TEXT, AT(cell), .help = "show, changes: only these cells"},
    {"format", "FORMAT", FLAG_CHOICE, AT(format),
     .help = "text (default); show: html; changes: markdown",
     .choices = (const char *const[]){"text", "html", "markdown", NULL}},
    {"record", "RUN", FLAG_TEXT, AT(record), .help = "show: print the record of a run or revision"},
    {"min-change", "2%", FLAG_TEXT, AT(min_change),
     .help = "show, changes: ignore anything smaller"},
    {"fail-on-new", NULL, FLAG_SWITCH, AT(fail_on_new),
     .help = "changes: exit 1 for a new shift that is no gain"},
    {"since", "RUN|TIME", FLAG_TEXT, AT(since),
     .help = "changes: call shifts new that did not show by then", .rare = true},
    {"json", NULL, FLAG_SWITCH, AT(json), .help = "print JSON"},
    {0},
};

static bool check_flags(const struct options *options, enum action action, struct error *error)
{
    bool adds = action == ACTION_ADD;
    bool analyses = action >= ACTION_SHOW && !options->record;
    const struct {
        const char *name;
        bool given, applies;
    } uses[] = {
        {"revision", options->labels.revision, adds},
        {"time", options->labels.time, adds},
        {"from", options->from, adds},
        {"by", options->by, adds},
        {"record", options->record, action == ACTION_SHOW},
        {"cell", options->cell, analyses},
        {"min-change", options->min_change, analyses},
        {"format", options->format.given, analyses},
        {"format html", options->format.value == SHOW_HTML, action == ACTION_SHOW},
        {"format markdown", options->format.value == SHOW_MARKDOWN, action == ACTION_CHANGES},
        {"fail-on-new", options->fail_on_new, action == ACTION_CHANGES},
        {"since", options->since, action == ACTION_CHANGES},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (uses[i].given && !uses[i].applies)
            return fail(error, "--%s does not apply to history %s%s", uses[i].name,
                        action_names[action],
                        action == ACTION_SHOW && options->record ? " --record" : "");
    return !options->json || !options->format.given ||
           fail(error, "--json and --format each choose the output; give one");
}

static void write_tally(const struct tally *tally, bool as_json, const char *path,
                        struct buffer *out)
{
    if (as_json) {
        struct json_writer json = {.out = out};
        json_begin_object(&json, NULL);
        json_write_u64(&json, "added", tally->added);
        json_write_u64(&json, "known", tally->known);
        json_end_object(&json);
        return;
    }
    buffer_printf(out, "Added %zu run%s to ", tally->added, plural(tally->added));
    buffer_append_printable(out, path);
    if (tally->known)
        buffer_printf(out, "; %zu %s there already", tally->known,
                      tally->known == 1 ? "was" : "were");
    buffer_append_text(out, ".\n");
}

/* An unset variable in a script, as in --branch "$BRANCH", leaves it to the record. */
static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static bool add(const struct options *options, const char *path, const struct arguments *arguments,
                struct buffer *out, struct error *error)
{
    const struct labels *labels = &options->labels;
    OWNED char *from = input_format_with_columns(options->from, options->by);
    struct intake intake = {
        .database_path = path,
        .format = from,
        .labels = {unless_empty(labels->revision), unless_empty(labels->branch),
                   unless_empty(labels->machine), unless_empty(labels->time)},
    };
    if (arguments->count < 2)
        return fail(error, "history add needs a record, a run directory or a folder of them");
    if (!history_add(&intake, arguments->words + 1, arguments->count - 1, error))
        return false;
    size_t unnamed = intake.tally.without_revision;
    if (unnamed)
        print_warning("%zu run%s no revision for a change to be traced to; --revision gives one",
                      unnamed, unnamed == 1 ? " has" : "s have");
    write_tally(&intake.tally, options->json, path, out);
    return true;
}

static bool analyse(const struct options *options, enum action action, struct database *database,
                    const struct past *past, struct buffer *out, bool *alerts, struct error *error)
{
    double least_change = DEFAULT_LEAST_CHANGE;
    if (options->min_change && !parse_percent(options->min_change, &least_change, error))
        return fail_within(error, "--min-change");
    SCOPED(analyses) analyses = analyse_trends(past, least_change);
    if (action == ACTION_CHANGES &&
        !follow_shifts_up(&analyses, database, past, options->since, least_change, error))
        return false;
    *alerts = options->fail_on_new && count_alerts(&analyses);
    if (options->format.value == SHOW_MARKDOWN)
        changes_write_markdown(&analyses, out);
    else if (action == ACTION_CHANGES)
        (options->json ? changes_write_json : changes_write_text)(&analyses, out);
    else if (options->format.value == SHOW_HTML)
        trends_write_html(&analyses, out);
    else
        (options->json ? trends_write_json : trends_write_text)(&analyses, out);
    return true;
}

static bool look_up(const struct options *options, enum action action, const char *path,
                    const struct arguments *arguments, struct buffer *out, bool *alerts,
                    struct error *error)
{
    bool analyses = action != ACTION_LIST && !options->record;
    size_t most_words = analyses ? 2 : 1;
    if (arguments->count > most_words)
        return fail(error, "unexpected \"%s\"; see tare history --help",
                    arguments->words[most_words]);
    OWNED char *metric =
        arguments->count > 1 ? metric_expand_short_name(arguments->words[1]) : NULL;
    struct selection selection = {options->labels.machine, options->labels.branch, options->cell,
                                  metric};
    struct database database;
    SCOPED(past) past = {0};
    bool ok = database_open(&database, path, ACCESS_READ, error) &&
              past_read_runs(&database, &past, error) &&
              (!analyses || (past_read_trends(&database, &selection, &past, error) &&
                             analyse(options, action, &database, &past, out, alerts, error))) &&
              (!options->record ||
               past_read_record(&database, &past, &selection, options->record, out, error));
    database_close(&database);
    if (ok && action == ACTION_LIST)
        (options->json ? runs_write_json : runs_write_text)(&past, &selection, out);
    return ok;
}

static enum exit_code run(const void *parsed, const struct arguments *arguments,
                          struct error *error)
{
    const struct options *options = parsed;
    const char *path = options->database ? options->database : DEFAULT_DATABASE;
    SCOPED(buffer) out = {0};
    unsigned action = 0;
    bool alerts = false;
    bool ok =
        (arguments->count || fail(error, "history needs add, list, show or changes")) &&
        (text_choose(arguments->words[0], action_names, &action, error) ||
         fail_within(error, "history")) &&
        check_flags(options, action, error) &&
        (action == ACTION_ADD ? add(options, path, arguments, &out, error)
                              : look_up(options, action, path, arguments, &out, &alerts, error)) &&
        print_output(&out, error);
    if (!ok)
        return EXIT_ERROR;
    return alerts ? EXIT_FAIL : EXIT_PASS;
}

const struct command history_command = {
    .name = "history",
    .summary = "keep past results, and find where they shifted or drifted",
    .usage = "add RECORD|FOLDER...\nlist\nshow|changes [METRIC]",
    .description = "add stores records, and list prints them. show draws each metric's trend.\n"
                   "changes finds lasting shifts, and small slips that add up over gated runs.",
    .example = "tare history add results && tare history changes",
    .actions = action_names,
    .groups = (const struct flag_group[]){{flags, 0}, {0}},
    .options_size = sizeof(struct options),
    .run = run,
};
