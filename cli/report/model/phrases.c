/* The words for one result or rejection. */
#include "report/model/phrases.h"

#include <inttypes.h>
#include <math.h>

struct phrase phrase_value(const struct metric *metric, double value)
{
    enum unit unit = unit_from_name(metric->unit);
    bool foreign = !text_equals(metric->unit, unit_name(unit)) && !isnan(value);
    return phrase("%s%s%s", format_quantity(value, unit).text, foreign ? " " : "",
                  foreign ? metric->unit : "");
}

struct phrase phrase_relative(double change)
{
    return phrase("%s", isinf(change) ? "from 0" : format_change(change).text);
}

struct phrase phrase_change(const struct result *result)
{
    return phrase_relative(result_raw_change(result, result->worse_change));
}

struct phrase phrase_budget(const struct result *result)
{
    if (!result->budget)
        return phrase("%s", "");
    bool higher = result->better == BETTER_HIGHER;
    SCOPED(buffer) text = {0};
    if (!isnan(result->allowed_change)) {
        const char *sign = higher ? "-" : "+";
        buffer_printf(&text, "%s%s", result->allowed_change == 0 ? "" : sign,
                      format_percent(result->allowed_change).text);
        if (result->slack > 0)
            buffer_printf(&text, " %s%s", sign, phrase_value(result->metric, result->slack).text);
        if (result->exact)
            buffer_append_text(&text, " exact");
    }
    if (result->budget->limit.given)
        buffer_printf(&text, "%s%s %s", text.length ? ", " : "", higher ? "min" : "max",
                      phrase_value(result->metric, result->budget->limit.value).text);
    return phrase("%s", buffer_text(&text));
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
           !text_equals(contract->cells.items[0].id, UNNAMED_CELL);
}

static void describe_regression(struct buffer *text, const struct rule *rule,
                                const struct result *result)
{
    /* A large change has no decimals, as in the table. */
    double size = fabs(result->worse_change);
    if (size >= 1)
        size = round(size * 100) / 100;
    if (isinf(result->worse_change))
        buffer_printf(text, "went from 0 to %s",
                      phrase_value(result->metric, result->medians[SIDE_CANDIDATE]).text);
    else
        buffer_printf(text, "%s by %s", result->better == BETTER_HIGHER ? "fell" : "rose",
                      format_percent(size).text);
    if (!result->exact && !isinf(result->worse_change) && !rule->uncertainty_is_bare)
        buffer_printf(text, " (%s)", rule->uncertainty(result).text);
    bool is_bound = result->acceptance && result->allowed_change == result->acceptance->max_worse;
    buffer_printf(text, ", past its %s of %s", is_bound ? "accepted bound" : "budget",
                  format_percent(result->allowed_change).text);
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
                      verdict->contract->rule->uncertainty(result).text,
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
