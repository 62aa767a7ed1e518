/* The words for one result or rejection. */
#include "report/model/phrases.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct phrase phrase(const char *format, ...)
{
    struct phrase result;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct phrase phrase_value(const struct metric *metric, double value)
{
    enum unit unit = unit_from_name(metric->unit);
    bool foreign = !text_equals(metric->unit, unit_name(unit)) && !isnan(value);
    return phrase("%s%s%s", format_quantity(value, unit).text, foreign ? " " : "",
                  foreign ? metric->unit : "");
}

struct phrase phrase_change(const struct result *result)
{
    if (isinf(result->worse_change))
        return phrase("from 0");
    return phrase("%s", format_change(result_raw_change(result, result->worse_change)).text);
}

const char *uncertainty_heading(enum rule rule)
{
    return rule == RULE_PAIRED ? "interval" : rule == RULE_SPREAD ? "spread" : "test";
}

static struct short_text interval_end(const struct result *result, size_t end)
{
    double change = result->interval[result->better == BETTER_HIGHER ? 1 - end : end];
    return isnan(change) ? (struct short_text){"?"}
                         : format_change(result_raw_change(result, change));
}

struct phrase phrase_uncertainty(const struct result *result, enum rule rule)
{
    size_t references = result->samples[SIDE_REFERENCE];
    size_t candidates = result->samples[SIDE_CANDIDATE];
    if (rule == RULE_SPREAD)
        return phrase("%.1f%%", 100 * fmax(result->spreads[0], result->spreads[1]));
    if (rule == RULE_UNPAIRED && isnan(result->p_value))
        return phrase("summary only");
    if (rule == RULE_UNPAIRED)
        return references == candidates
                   ? phrase("p=%.3f n=%zu", result->p_value, references)
                   : phrase("p=%.3f n=%zu+%zu", result->p_value, references, candidates);
    if (isnan(result->interval[0]) && isnan(result->interval[1]))
        return phrase("-");
    return phrase("%s to %s", interval_end(result, 0).text, interval_end(result, 1).text);
}

static struct phrase allowed_change(const struct result *result)
{
    const char *sign = result->allowed_change == 0       ? ""
                       : result->better == BETTER_HIGHER ? "-"
                                                         : "+";
    return phrase("%s%s", sign, format_percent(result->allowed_change).text);
}

struct phrase phrase_budget(const struct result *result)
{
    if (!result->budget)
        return phrase("%s", "");
    bool higher = result->better == BETTER_HIGHER;
    struct buffer text = {0};
    if (!isnan(result->allowed_change)) {
        buffer_append_text(&text, allowed_change(result).text);
        if (result->slack > 0)
            buffer_printf(&text, " %c%s", higher ? '-' : '+',
                          phrase_value(result->metric, result->slack).text);
        if (result->exact)
            buffer_append_text(&text, " exact");
    }
    if (result->budget->limit.given)
        buffer_printf(&text, "%s%s %s", text.length ? ", " : "", higher ? "min" : "max",
                      phrase_value(result->metric, result->budget->limit.value).text);
    struct phrase budget = phrase("%s", buffer_text(&text));
    buffer_free(&text);
    return budget;
}

struct phrase phrase_status(const struct result *result)
{
    static const char *const words[] = {
        [STATUS_NOT_BUDGETED] = "",
        [STATUS_WITHIN_BUDGET] = "within budget",
        [STATUS_IMPROVED] = "improved",
        [STATUS_NOISY_NOT_MATERIAL] = "within noise",
        [STATUS_INCONCLUSIVE] = "inconclusive",
        [STATUS_EXCESS_VARIANCE] = "too noisy",
        [STATUS_MATERIAL_REGRESSION] = "regression",
    };
    if (result->over_limit && result->status < STATUS_INCONCLUSIVE)
        return phrase("over limit");
    return phrase("%s%s%s", words[result->status], result->accepted ? ", accepted" : "",
                  result->over_limit ? ", over limit" : "");
}

const char *record_title(const struct record *record)
{
    const char *name = record->contract.name;
    return text_equals(name, "compare") || text_equals(name, "run") ? NULL : name;
}

bool verdict_names_cells(const struct verdict *verdict)
{
    const struct contract *contract = verdict->contract;
    return verdict->record->cells.count > 1 || contract->cells.count != 1 ||
           !text_equals(contract->cells.items[0].id, "default");
}

static void describe_regression(struct buffer *text, enum rule rule, const struct result *result)
{
    if (isinf(result->worse_change))
        buffer_printf(text, "went from 0 to %s",
                      phrase_value(result->metric, result->medians[SIDE_CANDIDATE]).text);
    else
        buffer_printf(text, "%s by %s", result->better == BETTER_HIGHER ? "fell" : "rose",
                      format_percent(fabs(result->worse_change)).text);
    if (!result->exact && !isinf(result->worse_change) && rule != RULE_SPREAD)
        buffer_printf(text, " (%s)", phrase_uncertainty(result, rule).text);
    buffer_printf(text, ", past its budget of %s", format_percent(result->allowed_change).text);
}

char *describe_rejection(const struct verdict *verdict, const struct rejection *rejection)
{
    const struct result *result = &rejection->result;
    const char *side = side_names[rejection->side];
    struct buffer text = {0};
    if (verdict_names_cells(verdict))
        buffer_printf(&text, "in %s, ", rejection->cell);
    if (rejection->metric)
        buffer_printf(&text, "%s ", rejection->metric);
    switch (rejection->kind) {
    case REJECT_CORRECTNESS_FAILURE:
        buffer_printf(&text, "the %s failed in round %" PRIu32 ": %s", side, rejection->round,
                      rejection->reason);
        break;
    case REJECT_MISSING_TRIAL:
        buffer_printf(&text, "the %s's trial of round %" PRIu32 " is missing", side,
                      rejection->round);
        break;
    case REJECT_NOT_INTERLEAVED:
        buffer_printf(&text, "the %s ran first in round %" PRIu32 " and in the one before", side,
                      rejection->round);
        break;
    case REJECT_MATERIAL_REGRESSION:
        describe_regression(&text, verdict->contract->rule, result);
        break;
    case REJECT_EXCESS_VARIANCE:
        buffer_printf(&text, "is too noisy to judge: its spread is %s, and %s is allowed",
                      phrase_uncertainty(result, RULE_SPREAD).text,
                      format_percent(result->budget->max_spread).text);
        break;
    case REJECT_OVER_LIMIT:
        buffer_printf(&text, "is %s, past its limit of %s",
                      phrase_value(result->metric, result->medians[SIDE_CANDIDATE]).text,
                      phrase_value(result->metric, result->budget->limit.value).text);
        break;
    case REJECT_MISSING_METRIC:
        buffer_printf(&text, "was not measured: %s", rejection->reason);
        break;
    }
    return buffer_take(&text);
}
