/* A verdict for a terminal or a log. */
#include "report/text/text.h"

#include "advice/advice.h"
#include "base/table.h"
#include "base/utf8.h"
#include "report/model/findings.h"
#include "report/model/lead_sheets.h"
#include "report/model/phrases.h"

enum { MOST_LEADS = 5, MOST_REJECTIONS = 20, MOST_CELLS_IN_FULL = 3 };

static bool is_worth_a_row(const struct verdict *verdict, const struct result *result)
{
    if (result->budget || (!verdict->tested && !metric_is_from_probe(result_name(result))))
        return true;
    if (metric_is_benchmarks_own(result->metric))
        return true;
    return verdict->cells.count <= MOST_CELLS_IN_FULL &&
           (metric_is_headline(result->metric) ||
            (result->metric->source == SOURCE_WORKLOAD && result->worse_change != 0));
}

static void write_table(const struct verdict *verdict, bool all_metrics, struct buffer *out)
{
    const struct rule *rule = verdict->contract->rule;
    bool names_cells = verdict_names_cells(verdict);
    struct table table = {.alignment = "llrrrrrl"};
    table_add_all(&table, names_cells ? "cell" : "", "metric", "reference", "candidate", "change",
                  rule->uncertainty_heading, rule->budget_heading, "status");
    VECTOR_EACH (cell, &verdict->cells) {
        const char *name = names_cells ? cell->name : "";
        VECTOR_EACH (result, &cell->results) {
            if (!all_metrics && !is_worth_a_row(verdict, result))
                continue;
            table_add_all(&table, name, result_name(result),
                          phrase_value(result->metric, result->medians[SIDE_REFERENCE]).text,
                          phrase_value(result->metric, result->medians[SIDE_CANDIDATE]).text,
                          phrase_change(result).text, rule->uncertainty(result).text,
                          phrase_budget(result).text, phrase_status(result).text);
            name = "";
        }
    }
    table_finish(&table, out);
    buffer_append_char(out, '\n');
}

static void write_sentence(struct buffer *out, const char *lead, const char *sentence)
{
    buffer_append_text(out, lead);
    buffer_append_printable_lines(out, sentence);
    buffer_append_text(out, strchr(sentence, '\n') || text_ends_with(sentence, ".") ? "\n" : ".\n");
}

static void write_outcome(const struct verdict *verdict, struct buffer *out)
{
    static const char *const leads[] = {"Pass: ", "Fail: ", "Inconclusive: "};
    OWNED char *outcome = describe_outcome(verdict);
    write_sentence(out, leads[verdict->outcome], outcome);
    size_t count = verdict->rejections.count;
    for (size_t i = 0; i < count && i < MOST_REJECTIONS; i++) {
        OWNED char *rejection = describe_rejection(verdict, &verdict->rejections.items[i]);
        if (!outcome_tells(verdict, &verdict->rejections.items[i], rejection))
            write_sentence(out, "  - ", rejection);
    }
    if (count > MOST_REJECTIONS)
        buffer_printf(out, "  and %zu more, which --json lists.\n", count - MOST_REJECTIONS);
}

static void write_list(struct buffer *out, const char *heading, const char *lead,
                       const struct text_list *sentences)
{
    if (sentences->count)
        buffer_append_text(out, heading);
    VECTOR_EACH (sentence, sentences)
        write_sentence(out, lead, *sentence);
}

void verdict_write_leads(const struct verdict *verdict, struct buffer *out)
{
    const struct leads *leads = &verdict->leads;
    if (!leads->count)
        return;
    buffer_append_text(out, "\nWhere the change is (a lead, not a tested claim):\n");
    sheet_finish_text(leads_sheet(verdict, MOST_LEADS), 2, out);
    profile_leads_write_text(leads, LEAD_FUNCTION, MOST_LEADS, out);
    profile_leads_write_text(leads, LEAD_ALLOCATION, MOST_LEADS, out);
}

void verdict_write_text(const struct verdict *verdict, bool all_metrics, struct buffer *out)
{
    if (verdict->cells.count)
        write_table(verdict, all_metrics, out);
    write_outcome(verdict, out);
    if (verdict_has_change(verdict))
        verdict_write_leads(verdict, out);
    SCOPED(text_list) advice = {0};
    SCOPED(text_list) remarks = {0};
    list_advice(verdict, &advice);
    list_remarks(verdict, &remarks);
    write_list(out, "\nWhat would help:\n", "  ", &advice);
    if (verdict->next_command) {
        buffer_append_text(out, "    ");
        buffer_append_printable_lines(out, verdict->next_command);
        buffer_append_char(out, '\n');
    }
    write_list(out, "\n", "", &remarks);
    write_list(out, "\n", "Warning: ", &verdict->warnings);
}
