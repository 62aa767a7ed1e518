/* Ranks a verdict's results, and lays them out as tables. */
#include "report/model/findings.h"

#include <math.h>

#include "report/model/phrases.h"

static enum concern concern_of(const struct result *result)
{
    if (!result->budget)
        return CONCERN_NONE;
    if (result->over_limit)
        return CONCERN_BROKEN;
    if (result->accepted)
        return CONCERN_ACCEPTED;
    if (result->status > STATUS_INCONCLUSIVE)
        return CONCERN_BROKEN;
    return result->status == STATUS_INCONCLUSIVE ? CONCERN_UNDECIDED
           : result->status == STATUS_IMPROVED   ? CONCERN_IMPROVED
                                                 : CONCERN_HELD;
}

static double badness(const struct finding *finding)
{
    double change = finding->result->worse_change;
    /* What is undecided is as bad as the most that it could still hide. */
    if (finding->concern == CONCERN_UNDECIDED && !isnan(finding->result->interval[1]))
        change = finding->result->interval[1];
    return isnan(change) ? -INFINITY : change;
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    if (a->concern != b->concern)
        return a->concern < b->concern ? -1 : 1;
    if (badness(a) != badness(b))
        return badness(a) > badness(b) ? -1 : 1;
    return text_equals(a->cell, b->cell) ? strcmp(result_name(a->result), result_name(b->result))
                                         : strcmp(a->cell, b->cell);
}

struct findings findings_of(const struct verdict *verdict)
{
    struct findings findings = {0};
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results) {
            *vector_push(&findings.all) = (struct finding){cell->name, result, concern_of(result)};
            findings.counts[concern_of(result)]++;
        }
    }
    findings.budgeted = findings.all.count - findings.counts[CONCERN_NONE];
    findings.leading = verdict_is_sought(verdict) ? findings.budgeted : findings.all.count;
    vector_sort(&findings.all, worst_first);
    return findings;
}

const char *concern_words(enum concern concern)
{
    static const char *const words[] = {"not held",      "accepted", "undecided",
                                        "within budget", "improved", "not budgeted"};
    return words[concern];
}

struct sheet findings_sheet(const struct verdict *verdict, const struct findings *findings,
                            size_t first, size_t end, const char *const *marks)
{
    const struct rule *rule = verdict->contract->rule;
    bool names_cells = verdict_names_cells(verdict);
    struct sheet sheet = {.alignment = "lllrrrrr"};
    sheet_add_all(&sheet, "status", "cell", "metric", "change", rule->uncertainty_heading,
                  rule->budget_heading, "reference", "candidate");
    for (size_t i = first; i < end; i++) {
        const struct finding *finding = &findings->all.items[i];
        const struct result *result = finding->result;
        sheet_printf(&sheet, "%s%s", marks[finding->concern], phrase_status(result).text);
        sheet_add_all(&sheet, names_cells ? finding->cell : "", result_name(result),
                      phrase_change(result).text, rule->uncertainty(result).text,
                      phrase_budget(result).text,
                      phrase_value(result->metric, result->medians[SIDE_REFERENCE]).text,
                      phrase_value(result->metric, result->medians[SIDE_CANDIDATE]).text);
    }
    return sheet;
}

struct sheet leads_sheet(const struct verdict *verdict, size_t most)
{
    struct sheet sheet = {.alignment = "llrrr"};
    sheet_add_all(&sheet, "cell", "timer or stage", "change", "reference", "candidate");
    size_t shown[2] = {0};
    VECTOR_EACH (lead, &verdict->leads) {
        if (lead->kind > LEAD_STAGE || shown[lead->kind]++ >= most)
            continue;
        sheet_add_all(&sheet, verdict->cells.count > 1 ? lead->cell : "", lead->name);
        sheet_printf(&sheet, "%s%s", lead->change > 0 ? "+" : "",
                     format_quantity(lead->change, UNIT_SECONDS).text);
        for (size_t side = 0; side < SIDE_COUNT; side++)
            sheet_add(&sheet, format_quantity(lead->amounts[side], UNIT_SECONDS).text);
    }
    return sheet;
}
