/* `tare bisect`: finds the commit in which a command, or a contract's cell, changed. */
#include "bisect/bisection.h"
#include "bisect/views.h"
#include "commands/command.h"
#include "commands/options/contract_options.h"
#include "commands/options/measure_options.h"
#include "contract/listing.h"
#include "os/interrupt.h"
#include "util/file.h"

enum { DEFAULT_SECONDS = 5 * 60 };

struct bisect_options {
    const char *build;
    const char *contract;
    const char *cell;
    bool restart;
    struct suite_options suite;
    struct verdict_options verdict;
    struct measure_options measure;
    struct hook_options hooks;
};

#define FIELD(field) offsetof(struct bisect_options, field)
static const struct flag bisect_flags[] = {
    {"build", "CMD", FLAG_TEXT, FIELD(build),
     .help = "build each commit, in a worktree of its own"},
    {"contract", "FILE", FLAG_TEXT, FIELD(contract),
     .help = "build and run commits as this contract's candidate"},
    {"cell", "NAME", FLAG_TEXT, FIELD(cell), .help = "follow this cell or benchmark"},
    {"restart", NULL, FLAG_SWITCH, FIELD(restart), .help = "drop what a stopped search has kept",
     .rare = true},
    {"json", NULL, FLAG_SWITCH, FIELD(verdict.json), .help = "print the result as JSON"},
    {0},
};

static bool check_cell(const struct contract *contract, const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    VECTOR_EACH (cell, &contract->cells) {
        if (!name || cell->parse || contract_cell_lists(cell) || text_equals(cell->id, name))
            return true;
        suggestion_offer(&suggestion, cell->id);
    }
    return fail(error, "there is no cell \"%s\"%s", name, suggestion_hint(&suggestion).text);
}

static bool build_contract(const struct bisect_options *options, const struct arguments *arguments,
                           struct contract *contract, struct error *error)
{
    if (arguments->count != (options->contract ? 2U : 3U))
        return fail(error, "bisect takes two revisions, and either one command in quotes or "
                           "--contract; write tare bisect GOOD BAD --build 'CMD' 'CMD'");
    if (!hook_options_check(&options->hooks, 1, error))
        return false;
    replace_text(&contract->name, "bisect");
    struct contract_cell *cell = vector_push(&contract->cells);
    cell->id = copy_text(UNNAMED_CELL);
    suite_options_apply(&options->suite, cell);
    hook_options_apply(&options->hooks, 0, cell);
    if (options->contract) {
        if (cell->parse || cell->cells_from || cell->setup || cell->prepare || cell->conclude ||
            cell->teardown || cell->input)
            return fail(error, "with --contract, hooks, input and suites belong in its cells");
        contract_free(contract);
        contract_init(contract);
        if (!contract_read_file(options->contract, contract, error))
            return false;
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!options->contract)
            replace_text(&contract->sides[side].run, arguments->words[2]);
        if (options->build)
            replace_text(&contract->sides[side].build, options->build);
    }
    bool ok = check_cell(contract, options->cell, error) &&
              (options->verdict.budgets.count || contract_has_budgets(contract) ||
               contract->cells.items[0].parse ||
               budgets_add_flag(&contract->budgets, "wall=5%", error)) &&
              measure_options_apply(&options->measure, contract, error) &&
              verdict_options_apply(&options->verdict, contract, error) &&
              contract_seal(contract, error);
    /* Outside the digest, by which a search is resumed however its ends are spelled. */
    for (enum side side = 0; side < SIDE_COUNT; side++)
        replace_text(&contract->sides[side].git, arguments->words[side]);
    return ok;
}

static enum exit_code search(const struct bisect_options *options,
                             const struct arguments *arguments, const struct contract *contract,
                             struct error *error)
{
    OWNED char *folder = options->contract ? contract_folder(options->contract) : NULL;
    struct bisect_request request = {
        arguments->words[0],
        arguments->words[1],
        options->cell,
        options->measure.output,
        options->restart,
        measure_options_request(&options->measure, contract, options->verdict.json)};
    request.run.folder = folder;
    request.run.avoid_shell = !options->contract;
    request.run.stop_at_failure = true;
    request.run.check_metric_names = !options->contract && !contract_lists_cells(contract);
    request.run.default_seconds = DEFAULT_SECONDS;
    if (text_equals(request.output, "-")) {
        error_set(error, "--output needs a file, since standard output has the results");
        return EXIT_ERROR;
    }
    SCOPED(bisect_outcome) outcome = {0};
    if ((request.output && !file_check_writable(request.output, error)) ||
        !runner_check(&request.run, error) || !bisect_run(&request, &outcome, error))
        return EXIT_ERROR;
    struct buffer out = {0};
    (options->verdict.json ? bisect_write_json : bisect_write_text)(&outcome, &out);
    if (!print_output(&out, error))
        return EXIT_ERROR;
    return bisect_names_a_commit(&outcome) ? EXIT_PASS : EXIT_INCONCLUSIVE;
}

static enum exit_code bisect(const void *options, const struct arguments *arguments,
                             struct error *error)
{
    SCOPED(contract) contract = {0};
    contract_init(&contract);
    enum exit_code code = build_contract(options, arguments, &contract, error)
                              ? search(options, arguments, &contract, error)
                              : EXIT_ERROR;
    interrupt_pass_on();
    return code;
}

const struct command bisect_command = {
    .name = "bisect",
    .summary = "find the commit that made a command slower, or faster",
    .usage = "GOOD BAD [--build 'CMD'] [FLAGS] 'CMD'\nGOOD BAD --contract FILE [--cell NAME]",
    .description = "Exits with 0 if it names a commit, and with 3 for a range or no change.",
    .example = "tare bisect v1.4 main --build make './bench --quick'",
    .groups = (const struct flag_group[]){{bisect_flags, 0},
                                          {verdict_flags, FIELD(verdict)},
                                          {suite_flags, FIELD(suite)},
                                          {measure_flags, FIELD(measure)},
                                          {pairing_flags, FIELD(measure)},
                                          {hook_flags, FIELD(hooks)},
                                          {0}},
    .options_size = sizeof(struct bisect_options),
    .run = bisect,
};
