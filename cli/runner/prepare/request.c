/* What can be refused before anything is built or run. */
#include "runner/prepare/request.h"

#include <sys/stat.h>
#include <unistd.h>

#include "contract/listing.h"
#include "contract/slot.h"
#include "formats/input.h"
#include "judge/judge.h"
#include "os/cpu_list.h"
#include "process/command_line.h"
#include "runner/prepare/frameworks.h"
#include "values/heap_values.h"
#include "values/own_metrics.h"

char *request_input_path(const struct run_request *request, const struct contract_cell *cell)
{
    if (cell->input && cell->input[0] != '/' && request->folder)
        return format_text("%s/%s", request->folder, cell->input);
    return copy_text(cell->input);
}

static bool check_input(const struct run_request *request, const struct contract_cell *cell,
                        struct error *error)
{
    OWNED char *path = request_input_path(request, cell);
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return fail_errno(error, "can't read the input %s", path);
    return S_ISREG(status.st_mode) || S_ISCHR(status.st_mode) ||
           fail(error, "the input %s is not a file that every trial can read afresh", path);
}

/* Behind shell syntax anything may be meant, so only a plain command is looked for. */
static bool check_program(const struct run_request *request, const char *command,
                          struct error *error)
{
    SCOPED(text_list) words = {0};
    if (!command_split(command, &words))
        return true;
    OWNED char *program = command_find_program(words.items[0], request->folder, NULL, error);
    if (!program && !request->contract->rule->compares && request->contract->cells.count > 1)
        error_set(error, "%s; a command with arguments goes in quotes, or after --",
                  error->message);
    return program != NULL;
}

static bool check_cell(const struct run_request *request, const struct contract *contract,
                       size_t index, struct error *error)
{
    const struct contract_cell *cell = &contract->cells.items[index];
    if (cell->suite && !framework_find(cell->suite, error))
        return fail_within(error, "suite");
    if (cell->parse && !input_check_format(cell->parse, error))
        return fail_within(error, "parse");
    if (!own_metrics_check(cell, error))
        return false;
    for (enum side side = contract_first_side(contract); side < SIDE_COUNT; side++) {
        const struct contract_side *written = &contract->sides[side];
        const char *command = contract_command(contract, index, side);
        if (!command || !command[strspn(command, " \t\n")])
            return fail(error, "the %s's command is empty", side_names[side]);
        bool may_be_made = cell->setup || cell->prepare || written->build || written->git;
        if (!may_be_made && ((request->avoid_shell && !check_program(request, command, error)) ||
                             (cell->input && !check_input(request, cell, error))))
            return false;
    }
    return true;
}

static bool check_lockstep(const struct contract *contract, struct error *error)
{
    if (contract->rule->design != DESIGN_RANDOMIZED || !contract->rule->compares)
        return fail(error, "the %s rule runs one side at a time; use the paired rule",
                    contract->rule->name);
    if (contract->services.count)
        return fail(error,
                    "a workload's wait for the service %s would include the other side's turns; "
                    "start the server in the command itself, or run plain pairs",
                    contract->services.items[0].name);
    VECTOR_EACH (cell, &contract->cells)
        if ((cell->parse && !cell->suite) || cell->metrics.count)
            return fail(
                error,
                "the times that --parse or \"metrics\" reads would include the other side's turns, "
                "and tare can correct only those of a --suite; use that, or run "
                "plain pairs");
    return true;
}

bool request_check(const struct run_request *request, const struct contract *contract,
                   struct error *error)
{
    cpu_set_t cpus;
    if (request->shard.index > contract->cells.count && !contract_lists_cells(contract))
        return fail(error, "--shard %zu/%zu would get no cell, since the contract has %zu",
                    request->shard.index, request->shard.count, contract->cells.count);
    if (!contract_lists_cells(contract) && !shard_check_patterns(request->shard, contract, error))
        return false;
    if (contract->cpus && !cpu_list_parse(contract->cpus, &cpus, error))
        return fail_within(error, "cpus");
    if (contract->lockstep && !check_lockstep(contract, error))
        return fail_within(error, "can't run in lockstep");
    for (size_t i = 0; i < contract->cells.count; i++)
        if (!check_cell(request, contract, i, error))
            return false;
    if (!stamp_check(&request->labels, error) || (contract->heap && !heap_check(error)))
        return false;
    return !contract->rule->compares || judge_check_can_fail(contract, error);
}
