/* A verdict as an HTML page. */
#include "report/html/html.h"

#include "advice/advice.h"
#include "report/html/interval_plot.h"
#include "report/html/page.h"
#include "report/html/plot.h"
#include "report/model/escape.h"
#include "report/model/findings.h"
#include "report/model/lead_sheets.h"
#include "report/model/phrases.h"

enum { MOST_OPEN_ROWS = 3, MOST_LEADS = 10, MOST_PLOTTED_UNBUDGETED = 100 };

static const char *const signs[CONCERN_COUNT] = {"✕ ", "! ", "? ", "✓ ", "✓ ", ""};

static const char *const direction_notes[] = {
    [BETTER_UNKNOWN] = "Which way is better is not known; a rise is drawn as worse.",
    [BETTER_LOWER] = "Lower is better.",
    [BETTER_HIGHER] = "Higher is better.",
};

struct page {
    const struct verdict *verdict;
    struct findings findings;
    struct buffer *out;
};

static void write_headline(const struct verdict *verdict, struct buffer *out)
{
    SCOPED(text_list) rejections = {0};
    size_t count;
    OWNED char *headline = describe_headline(verdict, MOST_BANNER_ITEMS, &rejections, &count);
    page_sentence(out, "p class=\"lead\"", headline);
    page_list(out, "rejections", &rejections, rejections.count);
    /* A broken trial has no row below, so this is the one place to read its reason. */
    struct sheet all = {.alignment = "l"};
    sheet_add(&all, "rejection");
    for (size_t i = 0; count > rejections.count && i < verdict->rejections.count; i++)
        *vector_push(&all.texts) = describe_rejection(verdict, &verdict->rejections.items[i]);
    page_fold(out, "Every rejection", all);
}

static void write_tally(const struct findings *findings, struct buffer *out)
{
    if (findings->budgeted < 2)
        return;
    buffer_append_text(out, "<p class=\"tally\">");
    for (enum concern concern = 0; concern < CONCERN_NONE; concern++)
        if (findings->counts[concern])
            buffer_printf(out, "<span class=\"%s\">%s<b>%zu</b> %s</span> ", concern_tone(concern),
                          signs[concern], findings->counts[concern], concern_words(concern));
    buffer_append_text(out, "</p>\n");
}

static void write_banner(const struct page *page)
{
    static const struct {
        const char *tone, *sign, *heading;
    } looks[] = {{"good", "✓", "Pass"},
                 {"bad", "✕", "Fail"},
                 {"doubt", "?", "Inconclusive"},
                 {"plain", "", "Differences"}};
    const struct verdict *verdict = page->verdict;
    size_t look = verdict_is_sought(verdict) ? verdict->outcome : COUNT_OF(looks) - 1;
    bool accepts = look == OUTCOME_PASS && verdict_accepts_regression(verdict);
    page_begin(page->out, accepts ? "doubt" : looks[look].tone, accepts ? "!" : looks[look].sign,
               accepts ? "Pass, with an accepted regression" : looks[look].heading,
               record_title(verdict->record));
    write_headline(verdict, page->out);
    write_tally(&page->findings, page->out);
    page_list(page->out, "warnings", &verdict->warnings, verdict->warnings.count);
    html_end_banner(verdict->record, verdict, "Changes", page->out);
}

static void write_medians(const struct result *result, const char *tag, struct buffer *out)
{
    struct phrase medians =
        phrase("%s → %s", phrase_value(result->metric, result->medians[SIDE_REFERENCE]).text,
               phrase_value(result->metric, result->medians[SIDE_CANDIDATE]).text);
    page_element(out, tag, medians.text);
}

static void write_row(const struct page *page, const struct change_scale *scale,
                      const struct finding *finding, bool open)
{
    const struct record *record = page->verdict->record;
    const struct rule *rule = page->verdict->contract->rule;
    const struct result *result = finding->result;
    struct buffer *out = page->out;
    buffer_printf(out, "<details class=\"row\"%s><summary class=\"line %s\">", open ? " open" : "",
                  concern_tone(finding->concern));
    page_name(out, verdict_names_cells(page->verdict) ? finding->cell : NULL, result_name(result));
    draw_interval(scale, finding, out);
    buffer_printf(out, "<span class=\"amount\"><b>%s</b><small>%s%s%s</small></span>",
                  phrase_change(result).text,
                  rule->uncertainty_is_bare ? rule->uncertainty_heading : "",
                  rule->uncertainty_is_bare ? " " : "",
                  result->exact ? "exact" : rule->uncertainty(result).text);
    buffer_append_text(out, "<span class=\"status\">");
    if (result->budget) {
        buffer_printf(out, "<b>%s%s</b><small>%s ", signs[finding->concern],
                      phrase_status(result).text, rule->budget_heading);
        buffer_append_xml(out, phrase_budget(result).text);
        buffer_append_text(out, "</small>");
    } else {
        write_medians(result, "small", out);
    }
    buffer_append_text(out, "</span></summary>\n<div class=\"samples\"><p>");
    write_medians(result, "b", out);
    size_t pairs = result->samples[SIDE_REFERENCE];
    if (rule->stops_early)
        buffer_printf(out, ", %s the %zu pair%s that it was judged on",
                      result->statistic ? "over" : "the medians of", pairs, plural(pairs));
    buffer_printf(out, ". %s</p>", direction_notes[result->better]);
    write_sample_plots(record, record_find_cell(record, finding->cell), result->metric, out);
    buffer_append_text(out, "</div></details>\n");
}

/* The findings from `first` to before `end` on one scale, with the first `open` opened. */
static void write_rows(const struct page *page, size_t first, size_t end, size_t open)
{
    const struct finding *findings = page->findings.all.items + first;
    size_t count = end - first;
    size_t plotted = count < MOST_PLOTTED_ROWS ? count : MOST_PLOTTED_ROWS;
    size_t broken = first ? 0 : page->findings.counts[CONCERN_BROKEN];
    size_t unfolded = first ? count : broken > MOST_UNFOLDED_ROWS ? broken : MOST_UNFOLDED_ROWS;
    struct change_scale scale = change_scale_for(findings, count);
    if (!first && count > MOST_UNFOLDED_ROWS && count == plotted) {
        buffer_printf(
            page->out,
            "<figure class=\"overview\"><figcaption>All %zu at a glance%s</figcaption>"
            "<div class=\"axes\">",
            count, page->verdict->contract->rule->stops_early ? "; open intervals are faint" : "");
        draw_change_overview(&scale, findings, count, page->out);
        buffer_append_text(page->out, "</div></figure>\n");
    }
    buffer_append_text(page->out, "<section><div class=\"ruler line\"><span></span>");
    draw_change_ruler(&scale, page->out);
    buffer_append_text(page->out, "</div>\n");
    for (size_t i = 0; i < plotted; i++) {
        if (i == unfolded)
            buffer_printf(page->out, "<details class=\"fold\"><summary>%zu more</summary>\n",
                          plotted - i);
        write_row(page, &scale, &findings[i], i < open);
    }
    buffer_append_text(page->out, plotted > unfolded ? "</details></section>\n" : "</section>\n");
    page_fold(page->out, "The rest, without plots",
              findings_sheet(page->verdict, &page->findings, first + plotted, end, signs));
}

static void write_changes(const struct page *page)
{
    const struct findings *findings = &page->findings;
    buffer_printf(page->out, "<h2 id=\"figures\">Changes%s</h2>\n<p class=\"note\">",
                  findings->budgeted ? " against their budgets" : "");
    if (!findings->leading) {
        buffer_append_text(page->out, "No change was judged.</p>\n");
        return;
    }
    buffer_printf(page->out, "Worst first. %s%s Open a row for its samples.</p>\n",
                  page->verdict->contract->rule->legend,
                  findings->budgeted ? " The dashed line is the budget." : "");
    size_t broken = findings->counts[CONCERN_BROKEN];
    bool few = findings->leading <= MOST_UNFOLDED_ROWS;
    write_rows(page, 0, findings->leading,
               few && broken > 1 && broken <= MOST_OPEN_ROWS ? broken : 1);
}

static void write_unbudgeted(const struct page *page)
{
    size_t first = page->findings.leading;
    size_t end = page->findings.all.count;
    if (first && first < end && end - first <= MOST_PLOTTED_UNBUDGETED) {
        buffer_printf(page->out,
                      "<details class=\"fold\"><summary>Metrics with no budget <small>%zu</small>"
                      "</summary>\n",
                      end - first);
        write_rows(page, first, end, 0);
        buffer_append_text(page->out, "</details>\n");
    } else {
        page_fold(page->out, "Metrics with no budget",
                  findings_sheet(page->verdict, &page->findings, first, end, signs));
    }
}

static void write_notes(const struct verdict *verdict, struct buffer *out)
{
    SCOPED(text_list) advice = {0};
    SCOPED(text_list) remarks = {0};
    list_advice(verdict, &advice);
    list_remarks(verdict, &remarks);
    page_list(out, "remarks", &remarks, remarks.count);
    buffer_append_text(out, advice.count ? "<h2>What would help</h2>\n" : "");
    page_list(out, "advice", &advice, advice.count);
    if (!verdict_has_change(verdict))
        return;
    struct sheet leads = leads_sheet(verdict, MOST_LEADS);
    struct sheet functions = profile_leads_sheet(&verdict->leads, LEAD_FUNCTION, MOST_LEADS);
    if (verdict->leads.count)
        buffer_append_text(out, "<h2>Where the change is</h2>\n<p class=\"note\">Totals per "
                                "trial. This is a lead, not a tested claim.</p>\n");
    sheet_finish_html(leads, out);
    sheet_finish_html(functions, out);
    sheet_finish_html(profile_leads_sheet(&verdict->leads, LEAD_ALLOCATION, MOST_LEADS), out);
}

void verdict_write_html(const struct verdict *verdict, struct buffer *out)
{
    struct page page = {verdict, findings_of(verdict), out};
    write_banner(&page);
    write_changes(&page);
    write_unbudgeted(&page);
    write_notes(verdict, out);
    html_write_record(verdict->record, verdict, out);
    page_end(out);
    vector_free(&page.findings.all);
}
