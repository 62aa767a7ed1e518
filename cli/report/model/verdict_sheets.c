/* The tables of a verdict. */
#include "report/model/verdict_sheets.h"

#include "report/model/phrases.h"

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
        sheet_add_all(&sheet, names_cells ? finding->cell : "", result->metric->name,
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
        if (shown[lead->is_stage]++ >= most)
            continue;
        sheet_add_all(&sheet, verdict->cells.count > 1 ? lead->cell : "", lead->name);
        sheet_printf(&sheet, "%s%s", lead->change_seconds > 0 ? "+" : "",
                     format_quantity(lead->change_seconds, UNIT_SECONDS).text);
        for (size_t side = 0; side < SIDE_COUNT; side++)
            sheet_add(&sheet, format_quantity(lead->seconds[side], UNIT_SECONDS).text);
    }
    return sheet;
}
