/* `tare run`: measures commands and gives no verdict. */
#include "commands/command.h"
#include "commands/options/measure_options.h"
#include "commands/options/parameters.h"
#include "process/command_line.h"
#include "record/record_json.h"
#include "report/model/lead_sheets.h"
#include "report/model/ranking_sheet.h"
#include "report/text/text.h"
#include "runner/trial/pipeline.h"
#include "util/ci_log.h"
#include "util/file.h"

/* The defaults for ranking several commands. */
enum { RANKING_LEAST_ROUNDS = 10, RANKING_MOST_ROUNDS = 100000, RANKING_SECONDS_EACH = 3 };

struct run_options {
    struct flag_count runs;
    bool json;
    struct text_list parameters;
    bool ignore_failure;
    bool instructions;
    struct text_list stages;
    const char *profile;
    struct measure_options measure;
    struct hook_options hooks;
};

#define FIELD(field) offsetof(struct run_options, field)
static const struct flag run_flags[] = {
    {"runs", "N", FLAG_COUNT, FIELD(runs), .help = "run each command N times"},
    {"json", NULL, FLAG_SWITCH, FIELD(json), .help = "print the record in place of the summary"},
    {"param", "n=1,2,4", FLAG_LIST, FIELD(parameters),
     .help = "paste each value, or each of 1..8, unquoted for {n}"},
    {"stage", "NAME=CMD", FLAG_LIST, FIELD(stages),
     .help = "one step of a pipeline to measure; repeatable"},
    {"profile", "DIR", FLAG_TEXT, FIELD(profile),
     .help = "run once more, and save each stage's stacks", .rare = true},
    {"instructions", NULL, FLAG_SWITCH, FIELD(instructions),
     .help = "count instructions, with valgrind if need be", .rare = true},
    {"ignore-failure", NULL, FLAG_SWITCH, FIELD(ignore_failure),
     .help = "keep and mark runs that exit with an error", .rare = true},
    {0},
};

/* The words after "--" are one command, taken as they are. */
static bool collect_commands(const struct arguments *arguments, struct text_list *lines,
                             struct error *error)
{
    if (!arguments->count)
        return fail(error, "no command to measure; write tare run 'CMD'");
    if (arguments->before_dashes && arguments->before_dashes < arguments->count)
        return fail(error, "give commands in quotes or one after --, but not both");
    struct buffer joined = {0};
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->before_dashes)
            text_list_add(lines, arguments->words[i]);
        else
            command_append_word(&joined, arguments->words[i]);
    if (!arguments->before_dashes)
        *vector_push(lines) = buffer_take(&joined);
    return true;
}

static bool collect_stages(const struct run_options *options, const struct arguments *arguments,
                           struct text_pairs *stages, struct text_list *lines, struct error *error)
{
    if (arguments->count)
        return fail(error,
                    "give a command or --stage, but not both; a stage's command goes in quotes");
    if (options->parameters.count)
        return fail(error, "--param ranks commands, and does not go with --stage");
    char *whole = pipeline_parse(&options->stages, stages, error);
    if (whole)
        *vector_push(lines) = whole;
    return whole != NULL;
}

/* A command may be ranked against itself, and each still needs a name of its own. */
static char *unique_name(struct name_table *taken, const char *wanted)
{
    char *name = copy_text(wanted);
    for (size_t copy = 2; name_table_find(taken, name, strlen(name)) != NAME_NOT_FOUND; copy++) {
        free(name);
        name = format_text("%s (%zu)", wanted, copy);
    }
    (void)name_table_intern(taken, name);
    return name;
}

static void add_cells(const struct hook_options *hooks, const struct text_list *lines,
                      struct parameters *parameters, struct contract *contract)
{
    SCOPED(name_table) taken = {0};
    size_t count = lines->count * parameters->combinations;
    for (size_t at = 0; at < count; at++) {
        size_t i = at % lines->count;
        struct contract_cell *cell = vector_push(&contract->cells);
        cell->run = copy_text(lines->items[i]);
        hook_options_apply(hooks, i, cell);
        parameters_apply(parameters, at / lines->count, cell);
        OWNED char *name = copy_text(i < hooks->names.count ? hooks->names.items[i]
                                     : count > 1            ? lines->items[i]
                                                            : "default");
        parameters_name(parameters, at / lines->count, i >= hooks->names.count, &name);
        cell->id = unique_name(&taken, name);
    }
    if (count == 1 && hooks->names.count)
        contract->sides[SIDE_CANDIDATE].label = copy_text(contract->cells.items[0].id);
}

static bool build_contract(const struct run_options *options, const struct text_list *lines,
                           struct contract *contract, struct error *error)
{
    struct measure_options measure = options->measure;
    if (options->runs.given &&
        (measure.rounds.given || measure.min_rounds.given || measure.max_rounds.given))
        return fail(error, "--runs fixes the number of rounds; give it without the other limits");
    if (options->runs.given && (!options->runs.value || options->runs.value > MOST_ROUNDS))
        return fail(error, "--runs must be from 1 to %d", MOST_ROUNDS);
    if (options->runs.given)
        measure.rounds = options->runs;
    SCOPED(parameters) parameters = {0};
    if (!hook_options_check(&options->hooks, lines->count, error) ||
        !parameters_parse(&options->parameters, &parameters, error))
        return false;
    if (lines->count * parameters.combinations > MOST_CELLS)
        return fail(error, "more than the limit of %d commands", MOST_CELLS);
    add_cells(&options->hooks, lines, &parameters, contract);
    if (!parameters_check_used(&parameters, error))
        return false;
    if (options->profile && contract->cells.count > 1)
        return fail(error, "--profile takes one command or one pipeline, not several to rank");
    replace_text(&contract->name, "run");
    contract->rule = &measuring_rule;
    size_t needed = contract->cells.count > 1 ? ranking_rounds_needed(contract->cells.count) : 0;
    if (needed)
        contract->rounds = (struct round_limits){
            needed > RANKING_LEAST_ROUNDS ? needed : RANKING_LEAST_ROUNDS, RANKING_MOST_ROUNDS};
    else
        contract->rounds =
            (struct round_limits){1, measure.max_time.given ? RANKING_MOST_ROUNDS : 1};
    return measure_options_apply(&measure, contract, error) && contract_seal(contract, error);
}

static enum exit_code run_contract(const struct run_options *options,
                                   const struct contract *contract, const struct text_pairs *stages,
                                   struct record *record, struct error *error)
{
    struct run_request request =
        measure_options_request(&options->measure, contract, options->json);
    request.avoid_shell = request.stop_at_failure = true;
    request.count_instructions = options->instructions;
    request.ignore_failure = options->ignore_failure;
    request.stages = stages->count ? stages : NULL;
    request.profile_folder = options->profile;
    if (contract->cells.count > 1)
        request.default_seconds = (double)(RANKING_SECONDS_EACH * contract->cells.count);
    if (!measure(&options->measure, &request, record, error))
        return EXIT_ERROR;
    struct buffer out = {0};
    if (options->json)
        record_to_json(record, &out);
    else if (record_is_ranking(record))
        ranking_write_text(record, &out);
    else
        summary_write(record, &out);
    if (!options->json)
        record_write_functions(record, &out);
    if (!options->json)
        ci_log_defuse(&out);
    if (!print_output(&out, error))
        return EXIT_ERROR;
    VECTOR_EACH (warning, &record->warnings)
        print_warning("%s", *warning);
    VECTOR_EACH (trial, &record->trials) {
        if (!trial->failure)
            continue;
        const char *name = contract->cells.count > 1 ? record->cells.items[trial->cell].name
                                                     : contract->cells.items[0].run;
        error_set(error, "\"%s\" failed in run %u: %s", name, trial->round, trial->failure);
        error_print(error);
        return EXIT_FAIL;
    }
    return EXIT_PASS;
}

static enum exit_code run(const void *given, const struct arguments *arguments, struct error *error)
{
    const struct run_options *options = given;
    SCOPED(text_list) lines = {0};
    SCOPED(text_pairs) stages = {0};
    SCOPED(contract) contract = {0};
    SCOPED(record) record = {0};
    contract_init(&contract);
    bool ok = (options->stages.count ? collect_stages(options, arguments, &stages, &lines, error)
                                     : collect_commands(arguments, &lines, error)) &&
              build_contract(options, &lines, &contract, error);
    return measure_conclude(
        ok ? run_contract(options, &contract, &stages, &record, error) : EXIT_ERROR, error);
}

const struct command run_command = {
    .name = "run",
    .summary = "measure a command, or rank several",
    .usage = "[FLAGS] 'CMD'...\n[FLAGS] -- CMD [ARGUMENTS]",
    .description = "Measures a command's whole process tree, and the libtare instruments in it.\n"
                   "One command runs once unless told. Several run in a new order each round.",
    .example = "tare run --runs 20 --warmup 2 'gzip -k -f big.log'",
    .groups =
        (const struct flag_group[]){
            {run_flags, 0}, {measure_flags, FIELD(measure)}, {hook_flags, FIELD(hooks)}, {0}},
    .options_size = sizeof(struct run_options),
    .run = run,
};
