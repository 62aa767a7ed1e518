/* Chooses where instruction counts come from, and takes them under valgrind. */
#include "runner/counting/counting.h"

#include "process/command_line.h"
#include "runner/counting/valgrind.h"

/* A wildcard takes what there is, and asks for nothing. */
static bool is_budgeted(const struct contract *contract, const struct contract_cell *cell,
                        const char *metric)
{
    /* A parsed benchmark can only bring counts of its own; see judge_check_counted. */
    for (enum statistic statistic = 0; !cell->parse && statistic < STATISTIC_COUNT; statistic++) {
        OWNED char *name = format_text("%s%s", metric, statistic_suffixes[statistic]);
        const struct budget *budget = contract_find_budget(contract, cell, name);
        if (budget && !budget_is_wildcard(budget))
            return true;
    }
    return false;
}

static bool is_budgeted_anywhere(const struct contract *contract, const char *metric)
{
    VECTOR_EACH (cell, &contract->cells)
        if (is_budgeted(contract, cell, metric))
            return true;
    return false;
}

enum step counting_choose(const struct run_request *request, struct lane *lane, char **valgrind,
                          struct error *error)
{
    bool instructions =
        request->count_instructions || is_budgeted_anywhere(request->contract, "instructions");
    bool cycles = is_budgeted_anywhere(request->contract, "cycles");
    if (!instructions && !cycles)
        return STEP_DONE;
    SCOPED(text_pairs) environment = {0};
    SCOPED(job_run) probe = {0};
    struct job job = {.kind = LAUNCH_MEASURED, .command = ":", .environment = &environment};
    enum step step = job_run(&lane->workload_launcher, job, &probe, error);
    if (step != STEP_DONE)
        return step == STEP_FAILED ? STEP_ERROR : step;
    if (cycles && probe.reply.usage.cycles.error) {
        error_set(error, "cycles can't be counted: this machine offers no hardware counters, or "
                         "kernel.perf_event_paranoid denies them; budget instructions or cpu");
        return STEP_ERROR;
    }
    if (instructions && probe.reply.usage.instructions.error &&
        !(*valgrind = command_find_program("valgrind", NULL, NULL, error))) {
        error_set(error, "instructions can't be counted: this machine offers no hardware counters, "
                         "and valgrind is not on PATH; install the package valgrind");
        return STEP_ERROR;
    }
    return STEP_DONE;
}

enum step counting_take(const struct prepared_run *run, const char *valgrind, struct lane *lane,
                        const struct slot *slot, struct counts *counts, struct error *error)
{
    const struct contract *contract = run->contract;
    if (counts->suffice || counts->round == slot->round ||
        !(run->request->count_instructions ||
          is_budgeted(contract, &contract->cells.items[slot->cell], "instructions")))
        return STEP_DONE;
    counts_free(counts);
    counts->round = slot->round;
    struct wrapper wrapper = {&(struct valgrind){.program = valgrind}, valgrind_run};
    for (size_t i = 0; i + contract_first_side(contract) < SIDE_COUNT; i++) {
        struct trial_order order = {*slot, .wrapper = &wrapper};
        order.slot.side = (slot->side + i) % SIDE_COUNT;
        enum step step = trial_run(run, lane, &order, &counts->outcomes[order.slot.side], error);
        if (step == STEP_INTERRUPTED || step == STEP_ERROR)
            return step;
    }
    return STEP_DONE;
}

bool counting_apply(const struct counts *counts, struct trial_outcome *outcome, struct error *error)
{
    const struct trial_outcome *counted = &counts->outcomes[outcome->slot.side];
    if (counts->round != outcome->slot.round || outcome->failure || outcome->is_lacking)
        return true;
    if (counted->failure || !counted->workload.reply.usage.instructions.value)
        return fail(error, "instructions can't be counted: the %s runs, but not under valgrind: %s",
                    side_names[outcome->slot.side],
                    counted->failure ? counted->failure : "it wrote no count");
    outcome->workload.reply.usage.instructions = counted->workload.reply.usage.instructions;
    for (size_t i = 0; i < outcome->pipeline.count && i < counted->pipeline.count; i++)
        outcome->pipeline.items[i].reply.usage.instructions =
            counted->pipeline.items[i].reply.usage.instructions;
    outcome->counted_by = "valgrind";
    return true;
}

void counts_free(struct counts *counts)
{
    for (size_t side = 0; side < SIDE_COUNT; side++)
        trial_outcome_free(&counts->outcomes[side]);
    *counts = (struct counts){.suffice = counts->suffice};
}
