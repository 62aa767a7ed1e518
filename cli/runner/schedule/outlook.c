/* Holds the pairs that a budget needs against those that the limits leave. */
#include "runner/schedule/outlook.h"

#include <math.h>

#include "advice/advice.h"

static double pairs_allowed(const struct schedule *schedule, uint32_t rounds)
{
    const struct contract *contract = schedule->contract;
    double limit =
        contract->max_time_seconds > 0 ? contract->max_time_seconds : schedule->default_seconds;
    double in_time = limit > 0 ? ceil(limit / schedule->at.spent_seconds * rounds) : INFINITY;
    if (contract->max_time_seconds == 0)
        in_time = fmax(in_time, (double)contract->rounds.least);
    return fmin(in_time, (double)contract->rounds.most);
}

void outlook_check(struct outlook *outlook, struct progress *progress, const struct record *record,
                   size_t cell, const struct standing *standing)
{
    const struct schedule *schedule = progress->schedule;
    const struct result *focus = &standing->focus;
    uint32_t rounds = schedule->at.cells[cell].rounds;
    if (outlook->has_warned || standing->finished || focus->status != STATUS_INCONCLUSIVE ||
        focus->accepted || metric_is_instructions(focus->metric->name) ||
        !schedule->at.cells[cell].begun || (rounds != 2 && (rounds % 5 || rounds > 20)))
        return;
    struct doubt doubt = {record, schedule->contract, standing->focus_cell, focus,
                          schedule->at.spent_seconds};
    double needed = doubt_pairs_needed(&doubt);
    double allowed = pairs_allowed(schedule, rounds);
    /* Few pairs give only a rough figure for the noise, so it takes a wide miss. */
    double margin = rounds == 2 || focus->statistic ? 1 : 1 + 15.0 / rounds;
    if (needed <= margin * allowed || allowed <= rounds)
        return;
    outlook->hopeless = outlook->round == rounds ? outlook->hopeless + 1 : 1;
    outlook->round = rounds;
    size_t cells = 0;
    for (size_t i = 0; i < schedule->contract->cells.count; i++)
        cells += shard_runs(schedule->shard, schedule->contract, i);
    /* Among many cells, some will always look bad by chance. */
    if (4 * outlook->hopeless < cells)
        return;
    outlook->has_warned = true;
    SCOPED(next_step) step = {0};
    next_step_for(&doubt, &step);
    step.continues = false;
    OWNED char *advice = describe_next_step(&step);
    progress_say(
        progress,
        "This run is unlikely to decide %s%s%s in the %.0f pairs that its limits allow. %s.",
        result_name(focus), cells > 1 ? " in " : "", cells > 1 ? doubt.cell : "", allowed, advice);
}
