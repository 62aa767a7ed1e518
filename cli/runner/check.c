/* What can be refused before anything is built or run. */
#include <sys/stat.h>
#include <unistd.h>

#include "contract/listing.h"
#include "formats/input.h"
#include "judge/judge.h"
#include "process/command_line.h"
#include "process/cpu_list.h"
#include "runner/frameworks.h"
#include "runner/profile.h"
#include "runner/runner.h"
#include "values/heap_values.h"

char *plan_input_path(const struct run_plan *plan, const struct contract_cell *cell)
{
    if (cell->input && cell->input[0] != '/' && plan->folder)
        return format_text("%s/%s", plan->folder, cell->input);
    return copy_text(cell->input);
}

static bool check_input(const struct run_plan *plan, const struct contract_cell *cell,
                        struct error *error)
{
    char *path = plan_input_path(plan, cell);
    struct stat status;
    bool ok = (stat(path, &status) == 0 && access(path, R_OK) == 0) ||
              fail_errno(error, "can't read the input %s", path);
    if (ok && !S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode))
        ok = fail(error, "the input %s is not a file that every trial can read afresh", path);
    free(path);
    return ok;
}

/* Behind shell syntax anything may be meant, so only a plain command is looked for. */
static bool check_program(const struct run_plan *plan, const char *command, struct error *error)
{
    struct text_list words = {0};
    char *program = NULL;
    bool ok = !command_split(command, &words) ||
              (program = command_find_program(words.items[0], plan->folder, NULL, error));
    if (!ok && !plan->contract->rule->compares && plan->contract->cells.count > 1)
        error_set(error, "%s; a command with arguments goes in quotes, or after --",
                  error->message);
    free(program);
    text_list_free(&words);
    return ok;
}

static bool check_cell(const struct run_plan *plan, size_t index, struct error *error)
{
    const struct contract *contract = plan->contract;
    const struct contract_cell *cell = &contract->cells.items[index];
    if (cell->suite && !framework_find(cell->suite, error))
        return fail_within(error, "suite");
    if (cell->parse && !input_check_format(cell->parse, error))
        return fail_within(error, "parse");
    for (enum side side = contract_first_side(contract); side < SIDE_COUNT; side++) {
        const struct contract_side *written = &contract->sides[side];
        const char *command = contract_command(contract, index, side);
        if (!command || !command[strspn(command, " \t\n")])
            return fail(error, "the %s's command is empty", side_names[side]);
        bool may_be_made = cell->setup || cell->prepare || written->build || written->git;
        if (!may_be_made && ((plan->avoid_shell && !check_program(plan, command, error)) ||
                             (cell->input && !check_input(plan, cell, error))))
            return false;
    }
    return true;
}

bool runner_check(const struct run_plan *plan, struct error *error)
{
    const struct contract *contract = plan->contract;
    cpu_set_t cpus;
    if (plan->shard.index > contract->cells.count && !contract_lists_cells(contract))
        return fail(error, "--shard %zu/%zu would get no cell, since the contract has %zu",
                    plan->shard.index, plan->shard.count, contract->cells.count);
    if (contract->cpus && !cpu_list_parse(contract->cpus, &cpus, error))
        return fail_within(error, "cpus");
    for (size_t i = 0; i < contract->cells.count; i++)
        if (!check_cell(plan, i, error))
            return false;
    if (!stamp_check(&plan->labels, error) || (contract->heap && !heap_check(error)) ||
        (plan->profile_folder && !profile_check(plan->profile_folder, error)))
        return false;
    return !contract->rule->compares || judge_check_can_fail(contract, error);
}
