/* tare convert: any readable input, or several merged, in another format. */
#include "commands/command.h"
#include "formats/input.h"
#include "formats/table.h"
#include "record/merge.h"
#include "util/file.h"

struct options {
    const char *to;
    const char *from;
    const char *by;
};

static const struct flag flags[] = {
    {"to", "FORMAT", FLAG_TEXT, offsetof(struct options, to),
     .help = "tare, csv, hyperfine, go, meguri, krabka or folded"},
    {"from", "FORMAT", FLAG_TEXT, offsetof(struct options, from),
     .help = "the inputs' format, if their content doesn't tell"},
    {"by", "COLUMNS", FLAG_TEXT, offsetof(struct options, by), .help = BY_HELP},
    {0},
};

static bool read_inputs(const struct arguments *arguments, const char *format,
                        struct record *record, struct error *error)
{
    if (!arguments->count)
        return fail(error, "expected a file or folder of results, or - for standard input");
    bool ok = input_read_record(arguments->words[0], format, record, error);
    for (size_t i = 1; ok && i < arguments->count; i++) {
        SCOPED(record) next = {0};
        ok = input_read_record(arguments->words[i], format, &next, error) &&
             (record_merge(record, &next, error) || fail_within(error, "%s", arguments->words[i]));
    }
    return ok;
}

static enum exit_code run(const void *parsed, const struct arguments *arguments,
                          struct error *error)
{
    const struct options *options = parsed;
    const struct format *to = format_find(options->to ? options->to : "tare", FORMAT_WRITE, error);
    SCOPED(record) record = {0};
    SCOPED(buffer) out = {0};
    OWNED char *from = input_format_with_columns(options->from, options->by);
    bool ok = to && read_inputs(arguments, from, &record, error);
    for (size_t i = 0; ok && i < record.warnings.count; i++)
        print_warning("%s", record.warnings.items[i]);
    ok = ok && (to->print ? to->print(&record, error)
                          : to->write(&record, &out, error) && print_output(&out, error));
    return ok ? EXIT_PASS : EXIT_ERROR;
}

const struct command convert_command = {
    .name = "convert",
    .summary = "turn results into a record or another format",
    .usage = "INPUT... [--to FORMAT]",
    .description = "Reads records, run directories, CSV, and the results of load generators and\n"
                   "benchmark tools such as pgbench, wrk, fio, hyperfine, go test and criterion.\n"
                   "Several inputs are merged. \"-\" is standard input.",
    .example = "go test -bench . -count 10 | tare convert - > record.json\n"
               "tare convert record.json --to csv",
    .groups = (const struct flag_group[]){{flags, 0}, {0}},
    .options_size = sizeof(struct options),
    .run = run,
};
