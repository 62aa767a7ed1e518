/* The unpaired rule: a rank test on two samples that were measured apart. */
#include <math.h>

#include "rules/rule.h"
#include "rules/statistics.h"
#include "rules/tails.h"

/* Independent samples may be paired at will, but not by rank, which is how some files list them.
   The longer one's surplus is left out. */
static bool apply_to_tail(struct test test, struct result *result)
{
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        double *values = test.values[side];
        for (size_t i = 1; i < test.counts[side]; i++) {
            size_t other = hash_bytes("", 0, 2 * i + side) % (i + 1);
            double value = values[i];
            values[i] = values[other];
            values[other] = value;
        }
    }
    test.least_pairs = test.counts[test.counts[SIDE_CANDIDATE] < test.counts[SIDE_REFERENCE]];
    test.counts[SIDE_REFERENCE] = test.counts[SIDE_CANDIDATE] = test.least_pairs;
    return tail_apply(&test, result);
}

static bool apply(const struct test *test, struct result *result)
{
    if (result->statistic && result_is_tested(result) && !result->summary_only)
        return apply_to_tail(*test, result);
    result_compare_medians(result, test->values);
    result->span[0] = result->span[1] = result->worse_change;
    if (result->summary_only)
        return !result_is_tested(result);
    const double *reference = test->values[SIDE_REFERENCE];
    const double *candidate = test->values[SIDE_CANDIDATE];
    size_t references = test->counts[SIDE_REFERENCE];
    size_t candidates = test->counts[SIDE_CANDIDATE];
    result->p_value = two_sided(mann_whitney(reference, references, candidate, candidates));
    if (!result_is_tested(result))
        return true;

    OWNED double *bounds = allocate(references, sizeof *bounds);
    for (size_t i = 0; i < references; i++)
        bounds[i] = result_threshold(result, reference[i], result->allowed_change);
    struct rank_test ranks = mann_whitney(bounds, references, candidate, candidates);
    bool higher = result->better == BETTER_HIGHER;
    double least_p = least_p_value(references, candidates);
    double p_within = higher ? ranks.p_above : ranks.p_below;
    /* Values that all sit on the bound, as from 0 to 0, are within it; ranks can't say so. */
    if (bounds[0] == bounds[references - 1] && candidate[0] == bounds[0] &&
        candidate[candidates - 1] == bounds[0])
        p_within = least_p;
    if ((higher ? ranks.p_below : ranks.p_above) <= test->alpha / test->tests)
        result->status = STATUS_MATERIAL_REGRESSION;
    else if (p_within <= test->alpha)
        result->status = STATUS_WITHIN_BUDGET;
    return least_p <= test->alpha / test->tests;
}

static void write_json(struct json_writer *json, const struct result *result)
{
    json_write_double(json, "p_value", result->p_value);
    json_write_u64(json, "reference_samples", result->samples[SIDE_REFERENCE]);
    json_write_u64(json, "candidate_samples", result->samples[SIDE_CANDIDATE]);
}

static struct phrase uncertainty(const struct result *result)
{
    size_t references = result->samples[SIDE_REFERENCE];
    size_t candidates = result->samples[SIDE_CANDIDATE];
    if (result->summary_only)
        return phrase("summary only");
    if (isnan(result->p_value))
        return phrase("%s n=%zu", paired_rule.uncertainty(result).text, references);
    return references == candidates
               ? phrase("p=%.3f n=%zu", result->p_value, references)
               : phrase("p=%.3f n=%zu+%zu", result->p_value, references, candidates);
}

const struct rule unpaired_rule = {
    .name = "unpaired",
    .design = DESIGN_BLOCKS,
    .compares = true,
    .pooled = true,
    .apply = apply,
    .write_json = write_json,
    .uncertainty = uncertainty,
    .uncertainty_heading = "test",
    .budget_heading = "budget",
    .legend = "The mark is the change of the median; p tests whether there is any.",
    .caveat = "The sides were measured apart, so drift in the machine can pass for a change; tare "
              "compare runs them in pairs, which rules that out",
};
