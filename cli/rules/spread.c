/* The spread rule: medians of a fixed number of rounds, with a budget that noise widens. */
#include <math.h>

#include "rules/rule.h"
#include "rules/statistics.h"

static bool apply(const struct test *test, struct result *result)
{
    result_compare_medians(result, test->values);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        result->spreads[side] = relative_spread(test->values[side], test->counts[side]);
    double spread = result_spread(result);
    result->span[0] = result->worse_change - spread;
    result->span[1] = result->worse_change + spread;
    if (!result_is_tested(result))
        return true;
    const struct budget *budget = result->budget;
    double allowed = fmax(budget->max_worse, budget->spread_multiplier * spread);
    double change = result->worse_change;
    bool no_slack = result->slack == 0;
    result->allowed_change = allowed;
    if (spread > budget->max_spread)
        result->status = STATUS_EXCESS_VARIANCE;
    else if (no_slack ? change > allowed : result_medians_exceed(result, allowed))
        result->status = STATUS_MATERIAL_REGRESSION;
    else if (no_slack ? change > budget->max_worse
                      : result_medians_exceed(result, budget->max_worse))
        result->status = STATUS_NOISY_NOT_MATERIAL;
    else
        result->status = change < -allowed ? STATUS_IMPROVED : STATUS_WITHIN_BUDGET;
    return true;
}

static void write_json(struct json_writer *json, const struct result *result)
{
    json_write_double(json, "reference_spread", result->spreads[SIDE_REFERENCE]);
    json_write_double(json, "candidate_spread", result->spreads[SIDE_CANDIDATE]);
}

static struct phrase uncertainty(const struct result *result)
{
    return phrase("%.1f%%", 100 * result_spread(result));
}

const struct rule spread_rule = {
    .name = "spread",
    .design = DESIGN_ALTERNATING,
    .compares = true,
    .fixed_rounds = true,
    .apply = apply,
    .write_json = write_json,
    .uncertainty = uncertainty,
    .uncertainty_heading = "spread",
    .uncertainty_is_bare = true,
    .budget_heading = "allowed",
    .legend = "The mark is the change of the median, and the bar the larger spread to either side.",
};
