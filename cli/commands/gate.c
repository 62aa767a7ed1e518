/* `tare gate`: runs a contract, keeps every trial in a run directory, and gives a verdict. */
#include "base/utf8.h"
#include "commands/command.h"
#include "commands/options/contract_options.h"
#include "commands/options/measure_options.h"
#include "commands/options/next_command.h"
#include "git/change.h"
#include "judge/judge.h"
#include "os/seconds.h"
#include "record/record_json.h"
#include "report/text/text.h"
#include "rundir/continuation.h"
#include "runner/prepare/contrast.h"
#include "util/file.h"

extern const char gate_example_yaml[];

struct gate_options {
    const char *out;
    const char *reference_git, *candidate_git;
    const char *shard;
    struct text_list cells;
    bool reference_contract;
    bool no_trailers;
    bool check;
    bool example;
    bool resume;
    struct verdict_options verdict;
    struct measure_options measure;
};

#define FIELD(field) offsetof(struct gate_options, field)
static const struct flag gate_flags[] = {
    {"out", "DIR", FLAG_TEXT, FIELD(out), .help = "the run directory: new or empty"},
    {"check", NULL, FLAG_SWITCH, FIELD(check), .help = "only check the contract"},
    {"example", NULL, FLAG_SWITCH, FIELD(example), .help = "print a contract to start from"},
    {"resume", NULL, FLAG_SWITCH, FIELD(resume), .help = "continue the run in --out, if any"},
    {"cell", "PATTERN", FLAG_LIST, FIELD(cells),
     .help = "run only these cells, for a partial verdict", .rare = true},
    {"shard", "I/N", FLAG_TEXT, FIELD(shard), .help = "run share I of N of the cells, from 1"},
    {"reference-git", "REV", FLAG_TEXT, FIELD(reference_git),
     .help = "build the reference from this revision"},
    {"candidate-git", "REV", FLAG_TEXT, FIELD(candidate_git),
     .help = "build the candidate from this revision", .rare = true},
    {"reference-contract", NULL, FLAG_SWITCH, FIELD(reference_contract),
     .help = "judge by the contract as the reference has it", .rare = true},
    {"no-trailers", NULL, FLAG_SWITCH, FIELD(no_trailers),
     .help = "ignore the Tare-Accept lines of the change's commits", .rare = true},
    {0},
};

/* Holds the contract against the reference's, and takes in the change's trailers. `*folder`, in
   which it runs, may become another. */
static bool apply_change(const struct gate_options *options, const char *path, char **folder,
                         struct contract *contract, struct error *error)
{
    OWNED char *revision = copy_text(options->reference_git ? options->reference_git
                                                            : contract->sides[SIDE_REFERENCE].git);
    OWNED char *file = contract_is_piped(path) ? NULL : realpath(path, NULL);
    if (options->reference_contract && !(revision && file))
        return fail(error, "--reference-contract needs a contract in a file, and a revision for "
                           "the reference, as from --reference-git");
    contract->amended = file && change_check_contract(folder, file, revision,
                                                      options->reference_contract, contract);
    if (file && !is_directory(*folder))
        return fail(error,
                    "the reference's contract runs in %s, which the change removes; move "
                    "the folder in one change, and edit the contract in another",
                    *folder);
    contract->amended |=
        !options->no_trailers &&
        change_take_trailers(*folder, revision,
                             options->candidate_git ? options->candidate_git
                                                    : contract->sides[SIDE_CANDIDATE].git,
                             contract);
    return true;
}

/* Flags that change how the run is judged become part of the contract that is kept, so that
   the run directory gives the same verdict again. */
static bool apply_flags(const struct gate_options *options, struct contract *contract,
                        struct error *error)
{
    if (!measure_options_apply(&options->measure, contract, error) ||
        !verdict_options_apply(&options->verdict, contract, error))
        return false;
    if (contract->amended || measure_options_change_contract(&options->measure)) {
        contract->amended = false;
        if (!contract_seal(contract, error))
            return fail_within(error, "with the flags given");
    }
    if (options->resume && options->out)
        continuation_adopt_from(contract, options->out);
    if (options->reference_git)
        replace_text(&contract->sides[SIDE_REFERENCE].git, options->reference_git);
    if (options->candidate_git)
        replace_text(&contract->sides[SIDE_CANDIDATE].git, options->candidate_git);
    return true;
}

static enum exit_code print_checked(const char *path, const struct run_request *request,
                                    struct error *error)
{
    const struct contract *contract = request->contract;
    struct buffer out = {0};
    buffer_append_printable(&out, file_display_name(path));
    buffer_printf(&out, " is valid: %zu cell%s, %zu service%s, the %s rule, SHA-256 %s\n",
                  contract->cells.count, plural(contract->cells.count), contract->services.count,
                  plural(contract->services.count), contract->rule->name, contract->digest.hex);
    contrast_write_plan(request, &out);
    verdict_options_explain(contract, &out);
    return print_output(&out, error) ? EXIT_PASS : EXIT_ERROR;
}

static enum exit_code conclude(const struct gate_options *options,
                               const struct arguments *arguments, const struct run_request *request,
                               const struct record *record, struct error *error)
{
    struct buffer text = {0};
    SCOPED(verdict) verdict = {0};
    struct error unsaved;
    record_to_json(record, &text);
    bool saved = file_save_in(options->out, "record.json", &text, &unsaved);
    if (!judge(record, request->contract, &verdict, error))
        return EXIT_ERROR;
    shard_narrow_verdict(request->shard, &verdict);
    if (saved)
        verdict_to_json(&verdict, &text);
    saved = saved && file_save_in(options->out, "verdict.json", &text, &unsaved);
    if (saved)
        verdict_write_markdown(&verdict, &text);
    saved = saved && file_save_in(options->out, "report.md", &text, &unsaved);
    /* A file that is edited from now on must have a later time than the verdict, for --resume. */
    sleep_milliseconds(11);
    next_command_set(&verdict, "gate", "out", arguments);
    /* A full disk must not take the verdict with it. */
    enum exit_code code = verdict_conclude_run(&verdict, &options->verdict, error);
    if (!saved)
        *error = unsaved;
    return saved ? code : EXIT_ERROR;
}

static enum exit_code run_gate(const struct gate_options *options,
                               const struct arguments *arguments, const char *folder,
                               const struct contract *contract, struct error *error)
{
    const char *path = arguments->words[0];
    struct run_request request =
        measure_options_request(&options->measure, contract, options->verdict.json);
    request.folder = folder;
    request.run_directory = options->out;
    request.resume = options->resume;
    request.takes_references_inputs = options->reference_contract;
    request.shard.patterns = options->cells;
    SCOPED(record) record = {0};
    if ((options->shard && !shard_parse(options->shard, &request.shard, error)) ||
        !(runner_check(&request, error) || fail_within(error, "%s", file_display_name(path))))
        return EXIT_ERROR;
    if (options->check)
        return print_checked(path, &request, error);
    SCOPED(buffer) budgets = {0};
    verdict_options_explain(contract, &budgets);
    (void)write_all(STDERR_FILENO, budgets.data, budgets.length);
    if (!measure(&options->measure, &request, &record, error))
        return EXIT_ERROR;
    return record.trials.count ? conclude(options, arguments, &request, &record, error) : EXIT_FAIL;
}

static bool check_usage(const struct gate_options *options, const struct arguments *arguments,
                        struct error *error)
{
    if (options->example)
        return !arguments->count || fail(error, "--example takes no contract; it prints one");
    if (arguments->count != 1)
        return fail(error, "gate takes one contract; tare gate --example prints one to start from");
    return options->check || (options->out && *options->out) ||
           fail(error, "--out is needed: a new folder for the trials, the verdict and the report");
}

static enum exit_code gate(const void *given, const struct arguments *arguments,
                           struct error *error)
{
    const struct gate_options *options = given;
    if (!check_usage(options, arguments, error))
        return EXIT_ERROR;
    if (options->example) {
        struct buffer out = {0};
        buffer_append_text(&out, gate_example_yaml);
        return print_output(&out, error) ? EXIT_PASS : EXIT_ERROR;
    }
    SCOPED(contract) contract = {0};
    contract_init(&contract);
    const char *path = arguments->words[0];
    OWNED char *folder = contract_folder(path);
    bool ok = contract_read_file(path, &contract, error) &&
              apply_change(options, path, &folder, &contract, error) &&
              apply_flags(options, &contract, error);
    return measure_conclude(
        ok ? run_gate(options, arguments, folder, &contract, error) : EXIT_ERROR, error);
}

const struct command gate_command = {
    .name = "gate",
    .summary = "run a contract's cells and services, and give a verdict",
    .usage = "CONTRACT --out DIR [FLAGS]\nCONTRACT --check | --example",
    .description = "Runs a contract, and keeps each trial, the verdict and a report in DIR.",
    .example = "tare gate gate.yaml --out results --reference-git v1.4",
    .groups = (const struct flag_group[]){{gate_flags, 0},
                                          {verdict_flags, FIELD(verdict)},
                                          {conclusion_flags, FIELD(verdict)},
                                          {measure_flags, FIELD(measure)},
                                          {pairing_flags, FIELD(measure)},
                                          {0}},
    .options_size = sizeof(struct gate_options),
    .run = gate,
};
