/* All that comes before the first trial. */
#include "runner/prepare/prepare.h"

#include "os/machine.h"
#include "os/seconds.h"
#include "os/self.h"
#include "process/command_line.h"
#include "runner/prepare/sides.h"
#include "runner/prepare/sources.h"
#include "runner/prepare/suite.h"
#include "util/timestamp.h"
#include "values/heap_values.h"

/* Short enough to type after --seed. */
static uint64_t random_seed(void)
{
    uint64_t words[2];
    random_words(words);
    return words[0] & UINT32_MAX;
}

static void begin_record(struct record *record, const struct prepared_run *run, const char *scratch)
{
    const struct contract *contract = run->contract;
    record->design = contract->rule->design;
    record->has_seed = true;
    record->seed = run->request->has_seed ? run->request->seed : random_seed();
    record_bind_contract(record, contract);
    record->provenance.tool = copy_text("tare " TARE_RELEASE);
    record->provenance.started_at = copy_text(timestamp_format(unix_seconds()).text);
    *vector_push(&record->provenance.hosts) = machine_describe(scratch);
    stamp_record(&run->request->labels, record);
    if (contract->rule->stops_early)
        text_pairs_set(&record->settings, RULE_VERSION_SETTING, "2");
    if (contract->heap)
        text_pairs_set(&record->settings, "heap", "true");
    text_pairs_set(&record->settings, "shell", run->use_shell ? "/bin/sh" : "none");
    text_pairs_set(&record->settings, "output",
                   run->request->echo_output ? "pipe, then shown" : "pipe");
    if (run->request->ignore_failure)
        text_pairs_set(&record->settings, "ignore_failure", "true");
    if (contract->lockstep)
        text_pairs_set(&record->settings, TIMING_SETTING,
                       "lockstep: each side's own time, without its wait for the CPU");
    if (contract->cpus)
        text_pairs_set(&record->settings, "cpus", contract->cpus);
    struct shard shard = run->request->shard;
    if (shard.count) {
        OWNED char *text = format_text("%zu/%zu", shard.index, shard.count);
        text_pairs_set(&record->settings, "shard", text);
    }
}

/* Commands that are compared are all started alike, so that none pays for a shell alone. */
static bool needs_shell(const struct run_request *request)
{
    const struct contract *contract = request->contract;
    bool needed = !request->avoid_shell;
    for (size_t cell = 0; cell < contract->cells.count; cell++)
        for (enum side side = contract_first_side(contract); side < SIDE_COUNT && !needed; side++)
            needed = contract->cells.items[cell].suite ||
                     command_needs_shell(contract_command(contract, cell, side));
    return needed;
}

static bool names_tree_peak(const struct budgets *budgets)
{
    VECTOR_EACH (budget, budgets)
        if (text_ends_with(budget->metric, "tree_peak_rss_bytes"))
            return true;
    return false;
}

static bool wants_tree_peak(const struct run_request *request)
{
    bool wanted = request->tree_rss || names_tree_peak(&request->contract->budgets);
    VECTOR_EACH (cell, &request->contract->cells)
        wanted |= names_tree_peak(&cell->budgets);
    return wanted;
}

enum step prepare_run(struct prepared_run *run, const struct run_request *request,
                      struct lane *lane, const struct journal *journal, struct progress *progress,
                      struct record *record, struct error *error)
{
    *run = (struct prepared_run){request, request->contract, .use_shell = needs_shell(request),
                                 .weighs_tree = wants_tree_peak(request)};
    if (run->contract->heap && !(run->heap_library = heap_locate(lane->memory, error)))
        return STEP_ERROR;
    begin_record(record, run, lane->files);
    struct builder builder = {&lane->run_launcher,
                              progress,
                              journal->worktrees ? journal->worktrees : lane->files,
                              lane->files,
                              journal->resumes,
                              journal_began_at(journal)};
    enum step step = sides_build(run, &builder, record, error);
    if (step == STEP_DONE)
        step = suite_list_cells(run, lane, record, error);
    if (step == STEP_DONE)
        sides_describe(run, record->provenance.subjects, &record->settings);
    if (step == STEP_DONE && !sources_check(run, journal, record, error))
        step = STEP_ERROR;
    return step;
}
