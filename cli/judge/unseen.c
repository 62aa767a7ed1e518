/* Warnings of what a budget lets through without having judged it. */
#include "judge/unseen.h"

#include <math.h>

enum { MOST_OF_A_KIND = 5 };

/* Runs that are too few to reach the 90th percentile still move the mean. */
char *budget_for_far_runs(const struct result *result)
{
    double share = (double)result->far.counts[SIDE_CANDIDATE] / (double)result->samples[0];
    return format_text("%s%s=%s%s", result->metric->name,
                       statistic_suffixes[share >= 0.13 ? STATISTIC_P90 : STATISTIC_MEAN],
                       format_percent(fmax(result->allowed_change, 0.1)).text,
                       result->better == result->metric->better ? ""
                       : result->better == BETTER_HIGHER        ? ",higher"
                                                                : ",lower");
}

static char *describe_far_runs(const struct result *result, const char *place)
{
    if (!result->far.notable || result->status == STATUS_MATERIAL_REGRESSION || result->accepted)
        return NULL;
    OWNED char *budget = budget_for_far_runs(result);
    return format_text(
        "%s%s was far worse in %zu of the candidate's %zu runs, by up to %.1f times, "
        "and in %zu of the reference's. The median hides that; --budget '%s' would "
        "judge it",
        result_name(result), place, result->far.counts[SIDE_CANDIDATE],
        result->samples[SIDE_CANDIDATE], result->far.factor, result->far.counts[SIDE_REFERENCE],
        budget);
}

static char *describe_slack(const struct result *result, const char *place)
{
    if (result->status != STATUS_WITHIN_BUDGET || result->budget->slack.given ||
        result->slack == 0 || !(result->worse_change > result->allowed_change))
        return NULL;
    return format_text(
        "%s%s rose by %s, more than its budget of %s, and passes only by the default "
        "slack of %s; add ,slack:0 to the budget to judge it without",
        result_name(result), place, format_percent(result->worse_change).text,
        format_percent(result->allowed_change).text,
        format_quantity(result->slack, UNIT_BYTES).text);
}

/* The kernel's times come in ticks, so that 0 is a usual reading of theirs. */
static char *describe_vanished_time(const struct result *result, const char *place)
{
    const struct metric *metric = result->metric;
    enum unit unit = unit_from_name(metric->unit);
    if (!result->budget || result->better != BETTER_LOWER ||
        !(result->medians[SIDE_REFERENCE] > 0) || result->medians[SIDE_CANDIDATE] != 0 ||
        metric->source == SOURCE_PROCESS || metric->source == SOURCE_STAGE ||
        (unit != UNIT_SECONDS && !name_is_time(metric->name)))
        return NULL;
    return format_text("%s%s fell from %s to exactly 0, which counts as better; check that the "
                       "candidate still does that work, and measures it",
                       result_name(result), place,
                       format_quantity(result->medians[SIDE_REFERENCE], unit).text);
}

static void warn_of(struct verdict *verdict,
                    char *(*describe)(const struct result *result, const char *place))
{
    size_t count = 0;
    VECTOR_EACH (cell, &verdict->cells) {
        OWNED char *place = format_text(" in %s", cell->name);
        VECTOR_EACH (result, &cell->results) {
            OWNED char *warning = describe(result, verdict->cells.count > 1 ? place : "");
            if (warning && ++count <= MOST_OF_A_KIND)
                text_list_add(&verdict->warnings, warning);
        }
    }
    if (count > MOST_OF_A_KIND)
        *vector_push(&verdict->warnings) =
            format_text("the same holds for %zu more", count - MOST_OF_A_KIND);
}

void warn_of_what_passes_unseen(struct verdict *verdict)
{
    warn_of(verdict, describe_far_runs);
    warn_of(verdict, describe_slack);
    warn_of(verdict, describe_vanished_time);
}
