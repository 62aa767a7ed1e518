/* `tare compare`: two commands, or two revisions of one, under the paired rule. */
#include "commands/command.h"
#include "commands/options/contract_options.h"
#include "commands/options/measure_options.h"
#include "commands/options/next_command.h"
#include "git/change.h"
#include "judge/judge.h"
#include "record/record_json.h"
#include "rundir/continuation.h"
#include "util/file.h"

struct compare_options {
    const char *git, *candidate_git;
    const char *build;
    const char *shard;
    struct text_list cells;
    bool resume;
    struct suite_options suite;
    struct verdict_options verdict;
    struct measure_options measure;
    struct hook_options hooks;
};

#define FIELD(field) offsetof(struct compare_options, field)
static const struct flag compare_flags[] = {
    {"git", "REV", FLAG_TEXT, FIELD(git), .help = "take the merge base with REV as the reference"},
    {"candidate-git", "REV", FLAG_TEXT, FIELD(candidate_git),
     .help = "with --git: compare the two revisions themselves", .rare = true},
    {"build", "CMD", FLAG_TEXT, FIELD(build), .help = "with --git: build each side first"},
    {"resume", NULL, FLAG_SWITCH, FIELD(resume), .help = "continue the run in --output, if any",
     .rare = true},
    {"cell", "PATTERN", FLAG_LIST, FIELD(cells), .help = "run only these of the listed benchmarks",
     .rare = true},
    {"shard", "I/N", FLAG_TEXT, FIELD(shard), .help = "run share I of N of the listed benchmarks",
     .rare = true},
    {0},
};

static bool set_sides(const struct compare_options *options, const struct arguments *arguments,
                      struct contract *contract, struct error *error)
{
    if (options->candidate_git && !options->git)
        return fail(error, "--candidate-git needs --git, which names the reference");
    if (options->git && arguments->count != 1)
        return fail(error, "--git compares one command across two revisions; put it in quotes, "
                           "as in tare compare --git main './bench --quick'");
    if (!options->git && arguments->count != SIDE_COUNT)
        return fail(error,
                    "compare takes two commands, each in quotes, and %zu %s given; write "
                    "tare compare 'REFERENCE' 'CANDIDATE'",
                    arguments->count, arguments->count == 1 ? "was" : "were");
    if (options->build && !options->git)
        return fail(error, "--build needs --git; to run something once first, use --setup");
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        contract->sides[i].run = copy_text(arguments->words[options->git ? 0 : i]);
        contract->sides[i].build = copy_text(options->build);
    }
    if (options->git) {
        contract->sides[SIDE_REFERENCE].git =
            format_text("%s%s", options->git, strstr(options->git, "...") ? "" : "...HEAD");
        contract->sides[SIDE_REFERENCE].label = copy_text(options->git);
        contract->sides[SIDE_CANDIDATE].label = copy_text("working tree");
    }
    if (options->candidate_git) {
        OWNED char *reference =
            format_text("%s%s", options->git,
                        text_ends_with(options->git, "...") ? options->candidate_git : "");
        replace_text(&contract->sides[SIDE_REFERENCE].git, reference);
        replace_text(&contract->sides[SIDE_CANDIDATE].git, options->candidate_git);
        replace_text(&contract->sides[SIDE_CANDIDATE].label, options->candidate_git);
    }
    for (size_t i = 0; i < options->hooks.names.count; i++)
        replace_text(&contract->sides[i].label, options->hooks.names.items[i]);
    return true;
}

static bool build_contract(const struct compare_options *options, const struct arguments *arguments,
                           struct contract *contract, struct error *error)
{
    if (!hook_options_check(&options->hooks, SIDE_COUNT, error) ||
        !set_sides(options, arguments, contract, error))
        return false;
    replace_text(&contract->name, "compare");
    struct contract_cell *cell = vector_push(&contract->cells);
    cell->id = copy_text("default");
    suite_options_apply(&options->suite, cell);
    if (options->shard && !cell->cells_from && !cell->suite)
        return fail(error, "--shard needs --cells-from or --suite, which give it cells to share");
    hook_options_apply(&options->hooks, BOTH_SIDES, cell);
    if ((!options->verdict.budgets.count && !cell->parse &&
         !budgets_add_flag(&contract->budgets, "wall=5%", error)) ||
        !measure_options_apply(&options->measure, contract, error) ||
        !verdict_options_apply(&options->verdict, contract, error))
        return false;
    (void)change_take_trailers(NULL, contract->sides[SIDE_REFERENCE].git,
                               contract->sides[SIDE_CANDIDATE].git, contract);
    return contract_seal(contract, error);
}

static bool find_earlier(const char *path, struct contract *contract, struct record *earlier,
                         struct run_request *request, struct error *error)
{
    if (!path)
        return fail(error, "--resume needs --output, the record in which the run is kept");
    if (access(path, F_OK) != 0)
        return true;
    SCOPED(buffer) text = {0};
    if (!file_read(path, MOST_FILE_BYTES, &text, error) ||
        !record_parse(buffer_text(&text), text.length, path, earlier, error))
        return fail_within(error, "can't resume");
    continuation_adopt(contract, earlier);
    request->earlier = earlier;
    return text_equals(earlier->contract.sha256, contract->digest.hex) ||
           fail(error,
                "can't resume %s: it was run with other commands or flags; only --max-time and "
                "--max-rounds may change",
                path);
}

static enum exit_code compare(const void *given, const struct arguments *arguments,
                              struct error *error)
{
    const struct compare_options *options = given;
    SCOPED(contract) contract = {0};
    SCOPED(record) record = {0};
    SCOPED(record) earlier = {0};
    SCOPED(verdict) verdict = {0};
    contract_init(&contract);
    struct run_request request =
        measure_options_request(&options->measure, &contract, options->verdict.json);
    request.avoid_shell = true;
    request.saved_as = options->measure.output;
    /* Listed benchmarks go on past one that fails, and need not all have the same metrics. */
    request.stop_at_failure = request.check_metric_names =
        !options->suite.cells_from && !options->suite.suite;
    request.default_seconds = COMPARE_SECONDS;
    request.shard.patterns = options->cells;
    enum exit_code code = EXIT_ERROR;
    if (build_contract(options, arguments, &contract, error) &&
        (!options->shard || shard_parse(options->shard, &request.shard, error)) &&
        (!options->resume ||
         find_earlier(options->measure.output, &contract, &earlier, &request, error)) &&
        measure(&options->measure, &request, &record, error) &&
        judge(&record, &contract, &verdict, error)) {
        shard_narrow_verdict(request.shard, &verdict);
        next_command_set(&verdict, "compare", "output", arguments);
        code = verdict_conclude_run(&verdict, &options->verdict, error);
    }
    return measure_conclude(code, error);
}

const struct command compare_command = {
    .name = "compare",
    .summary = "run two commands in random pairs and give a verdict",
    .usage = "[FLAGS] 'REFERENCE' 'CANDIDATE'\n[FLAGS] --git REV [--build 'CMD'] 'CMD'",
    .description =
        "Runs both in random pairs until each budget is decided; the default is wall=5%.\n"
        "It stops after 5 minutes or 10 rounds, whichever is later, unless told.",
    .example = "tare compare --budget 'commit_seconds.p99=10%' ./old ./new",
    .groups = (const struct flag_group[]){{verdict_flags, FIELD(verdict)},
                                          {conclusion_flags, FIELD(verdict)},
                                          {compare_flags, 0},
                                          {suite_flags, FIELD(suite)},
                                          {measure_flags, FIELD(measure)},
                                          {pairing_flags, FIELD(measure)},
                                          {hook_flags, FIELD(hooks)},
                                          {0}},
    .options_size = sizeof(struct compare_options),
    .run = compare,
};
