/* Reports as Markdown. Each part may fill the page up to a mark of its own, so that a long
   one can't crowd out those after it. */
#include "report/text/text.h"

#include <math.h>

#include "advice/advice.h"
#include "contract/difference.h"
#include "report/model/escape.h"
#include "report/model/findings.h"
#include "report/model/lead_sheets.h"
#include "report/model/measurements.h"
#include "report/model/phrases.h"
#include "report/model/provenance_sheets.h"
#include "report/model/ranking_sheet.h"
#include "report/model/stage_times.h"

enum {
    MOST_SENTENCE_BYTES = 1000, /* before escaping, which can make it seven times as long */
    MOST_OPEN_ROWS = 10,
    MOST_OPEN_DOUBTS = 5,
    MOST_EDITS = 30,
    MOST_OPEN_MEASUREMENTS = 20,
    MOST_LISTED = 10,
    MOST_LEADS = 5,

    END_OF_REJECTIONS = 12000,
    END_OF_EDITS = 16000,
    END_OF_OPEN_ROWS = 24000,
    END_OF_NOTES = 32000,
    END_OF_BUDGETS = 48000,
    END_OF_STAGES = 52000,
    END_OF_ROWS = 56000,
    END_OF_PAGE = 60000,
};

static const char *const marks[CONCERN_COUNT] = {"❌ ", "☑️ ", "❔ ", "✅ ", "✅ ", ""};

/* Writes one line, with the text cut at a character's start if it is too long. */
static void write_clipped(struct buffer *page, const char *text)
{
    size_t length = strnlen(text, MOST_SENTENCE_BYTES);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    OWNED char *line = copy_bytes(text, length);
    for (char *at = line; (at = strchr(at, '\n'));)
        *at = ' ';
    buffer_append_markdown(page, line);
    buffer_append_text(page, text[length] ? "…" : "");
}

/* A sentence may open with a name like "1." or "- x", which would start a list. */
static void write_sentence(struct buffer *page, const char *sentence)
{
    sentence += strspn(sentence, " \n");
    const char *marker = sentence + strspn(sentence, "0123456789");
    if (*marker && strchr(marker == sentence ? "+-" : ".)", *marker))
        buffer_printf(page, "&#%d;", *sentence++);
    write_clipped(page, sentence);
    buffer_append_text(page, text_ends_with(sentence, ".") ? "\n" : ".\n");
}

static void write_list(struct buffer *page, const char *lead, const struct text_list *sentences,
                       size_t count, size_t end)
{
    size_t shown = 0;
    size_t most = end == END_OF_EDITS ? MOST_EDITS : MOST_LISTED;
    for (; shown < sentences->count && shown < most; shown++) {
        size_t before = page->length;
        buffer_printf(page, "- %s", lead);
        write_sentence(page, sentences->items[shown]);
        if (page->length > end) {
            buffer_truncate(page, before);
            break;
        }
    }
    if (shown < count)
        buffer_printf(page, "- %sand %zu more.\n", lead, count - shown);
    buffer_append_text(page, count ? "\n" : "");
}

static void write_fold(struct buffer *page, const char *title, struct sheet sheet, size_t end)
{
    if (!sheet_rows(&sheet)) {
        sheet_free(&sheet);
        return;
    }
    buffer_printf(page, "<details><summary>%s (%zu)</summary>\n\n", title, sheet_rows(&sheet));
    sheet_finish_markdown(sheet, end, page);
    buffer_append_text(page, "</details>\n\n");
}

static void write_provenance(struct buffer *page, const struct record *record)
{
    buffer_append_text(page, "<details><summary>Provenance</summary>\n\n");
    sheet_finish_markdown(subjects_sheet(record), END_OF_PAGE, page);
    sheet_finish_markdown(circumstances_sheet(record), END_OF_PAGE, page);
    buffer_append_text(page, "</details>\n");
}

static void write_heading(struct buffer *page, const char *heading, const struct record *record,
                          const char *lead)
{
    buffer_printf(page, "## %s", heading);
    if (record_title(record)) {
        buffer_append_text(page, ": ");
        write_clipped(page, record_title(record));
    }
    buffer_append_text(page, "\n\n");
    write_sentence(page, lead);
    buffer_append_char(page, '\n');
}

static void write_leads(struct buffer *page, const struct verdict *verdict)
{
    struct sheet leads = leads_sheet(verdict, MOST_LEADS);
    const char *title = "Where the change is: a lead, not a tested claim";
    struct sheet functions = profile_leads_sheet(&verdict->leads, LEAD_FUNCTION, MOST_LEADS);
    struct sheet sites = profile_leads_sheet(&verdict->leads, LEAD_ALLOCATION, MOST_LEADS);
    if (sheet_rows(&functions) || sheet_rows(&sites) ||
        (verdict->outcome != OUTCOME_PASS && sheet_rows(&leads))) {
        buffer_printf(page, "**%s**\n\n", title);
        sheet_finish_markdown(leads, END_OF_NOTES, page);
    } else {
        write_fold(page, title, leads, END_OF_NOTES);
    }
    sheet_finish_markdown(functions, END_OF_NOTES, page);
    sheet_finish_markdown(sites, END_OF_NOTES, page);
}

static void write_notes(struct buffer *page, const struct verdict *verdict)
{
    if (verdict_has_change(verdict))
        write_leads(page, verdict);
    SCOPED(text_list) advice = {0};
    SCOPED(text_list) remarks = {0};
    list_advice(verdict, &advice);
    list_remarks(verdict, &remarks);
    SCOPED(text_list) warnings = {0};
    VECTOR_EACH (warning, &verdict->warnings)
        if (!text_starts_with(*warning, GATE_EDIT))
            text_list_add(&warnings, *warning);
    buffer_append_text(page, warnings.count || remarks.count ? "**Notes**\n\n" : "");
    write_list(page, "", &remarks, remarks.count, END_OF_NOTES);
    write_list(page, "⚠️ ", &warnings, warnings.count, END_OF_NOTES);
    buffer_append_text(page, advice.count ? "<details><summary>What would help</summary>\n\n" : "");
    write_list(page, "", &advice, advice.count, END_OF_NOTES);
    if (verdict->next_command && page->length + 6 * strlen(verdict->next_command) < END_OF_NOTES) {
        buffer_append_text(page, "<pre>");
        buffer_append_xml(page, verdict->next_command);
        buffer_append_text(page, "</pre>\n\n");
    }
    buffer_append_text(page, advice.count ? "</details>\n\n" : "");
}

static void write_gate_edits(struct buffer *page, const struct verdict *verdict)
{
    SCOPED(text_list) edits = {0};
    VECTOR_EACH (warning, &verdict->warnings)
        if (text_starts_with(*warning, GATE_EDIT))
            text_list_add(&edits, *warning + strlen(GATE_EDIT));
    buffer_append_text(page, edits.count ? "**⚠️ The change edits its gate**\n\n" : "");
    write_list(page, "", &edits, edits.count, END_OF_EDITS);
}

/* `worst` is the first of the undecided findings. */
static char *describe_hidden(const struct verdict *verdict, const struct finding *worst,
                             size_t count)
{
    size_t unbounded = 0;
    const struct finding *widest = NULL;
    for (const struct finding *each = worst; each < worst + count; each++) {
        unbounded += isfinite(each->result->interval[1]) ? 0 : 1;
        widest = widest || !isfinite(each->result->interval[1]) ? widest : each;
    }
    struct buffer text = {0};
    buffer_printf(&text, "The trials left %zu budget%s undecided.", count, plural(count));
    if (unbounded)
        buffer_printf(&text, " For %zu, the samples rule out no change, however large.", unbounded);
    if (widest)
        buffer_printf(
            &text, " %s change not ruled out is %s in %s%s%s, against a budget of %s.",
            unbounded ? "Of the others, the largest" : "The largest",
            phrase_relative(result_raw_change(widest->result, widest->result->interval[1])).text,
            result_name(widest->result), verdict_names_cells(verdict) ? " of " : "",
            verdict_names_cells(verdict) ? widest->cell : "", phrase_budget(widest->result).text);
    return buffer_take(&text);
}

static size_t at_most(size_t count, size_t most)
{
    return count < most ? count : most;
}

static void write_tally(struct buffer *page, const struct findings *findings)
{
    buffer_printf(page, "Of %zu budgets", findings->budgeted);
    const char *separator = ":";
    for (enum concern concern = 0; concern < CONCERN_NONE; concern++) {
        if (!findings->counts[concern])
            continue;
        buffer_printf(page, "%s %zu %s", separator, findings->counts[concern],
                      concern_words(concern));
        separator = ",";
    }
    buffer_append_text(page, ".\n\n");
}

/* Writes the regressions, then what could still hide, and takes those rows out of the findings.
   A short table, or one with neither, has its worst rows shown whatever they are. */
static void write_open_rows(struct buffer *page, const struct verdict *verdict,
                            struct findings *findings)
{
    size_t shown = findings->counts[CONCERN_BROKEN] + findings->counts[CONCERN_ACCEPTED];
    size_t undecided = findings->counts[CONCERN_UNDECIDED];
    bool is_plain = !(shown + undecided) || findings->leading <= MOST_OPEN_ROWS;
    size_t first = at_most(is_plain ? findings->leading : shown, MOST_OPEN_ROWS);
    size_t doubts = is_plain ? 0 : at_most(undecided, MOST_OPEN_DOUBTS);
    if (first + doubts < findings->budgeted)
        write_tally(page, findings);
    buffer_append_text(page, shown && !is_plain ? "**Past their budgets**\n\n" : "");
    sheet_finish_markdown(findings_sheet(verdict, findings, 0, first, marks), END_OF_OPEN_ROWS,
                          page);
    struct finding *all = findings->all.items;
    if (undecided) {
        OWNED char *sentence = describe_hidden(verdict, all + shown, undecided);
        buffer_append_text(page, "**What could still hide**\n\n");
        write_sentence(page, sentence);
        buffer_append_char(page, '\n');
        sheet_finish_markdown(findings_sheet(verdict, findings, shown, shown + doubts, marks),
                              END_OF_OPEN_ROWS, page);
    }
    size_t kept = 0;
    for (size_t i = first; i < findings->all.count; i++)
        if (i < shown || i >= shown + doubts)
            all[kept++] = all[i];
    findings->all.count = kept;
    findings->leading -= first + doubts;
}

void verdict_write_markdown(const struct verdict *verdict, struct buffer *page)
{
    SCOPED(text_list) rejections = {0};
    size_t count;
    OWNED char *outcome = describe_headline(verdict, MOST_LISTED, &rejections, &count);
    OWNED struct findings findings = findings_of(verdict);
    static const char *const headings[] = {"✅ Pass", "❌ Fail", "❔ Inconclusive"};
    bool accepts = verdict->outcome == OUTCOME_PASS && verdict_accepts_regression(verdict);
    write_heading(page,
                  accepts                      ? "☑️ Pass, with an accepted regression"
                  : verdict_is_sought(verdict) ? headings[verdict->outcome]
                                               : "Differences",
                  verdict->record, outcome);
    write_list(page, "", &rejections, count, END_OF_REJECTIONS);
    write_gate_edits(page, verdict);
    write_open_rows(page, verdict, &findings);
    write_notes(page, verdict);
    write_fold(page, findings.budgeted ? "The other budgets" : "The other metrics",
               findings_sheet(verdict, &findings, 0, findings.leading, marks), END_OF_BUDGETS);
    write_fold(page, "Stages", stages_sheet(verdict->record, verdict), END_OF_STAGES);
    write_fold(page, "Metrics with no budget",
               findings_sheet(verdict, &findings, findings.leading, findings.all.count, marks),
               END_OF_ROWS);
    write_provenance(page, verdict->record);
}

void record_write_markdown(const struct record *record, struct buffer *page)
{
    OWNED struct measurements measurements = measurements_of(record);
    size_t open = measurements.leading < MOST_OPEN_MEASUREMENTS ? measurements.leading
                                                                : MOST_OPEN_MEASUREMENTS;
    OWNED char *overview = describe_measurements(record);
    write_heading(page, "Measurements", record, overview);

    SCOPED(text_list) failures = {0};
    size_t failed = list_failures(record, MOST_LISTED, &failures);
    write_list(page, "❌ ", &failures, failed, END_OF_REJECTIONS);
    struct phrase footnote;
    struct sheet ranking = ranking_sheet(record, &footnote);
    if (sheet_rows(&ranking)) {
        sheet_finish_markdown(ranking, END_OF_OPEN_ROWS, page);
        buffer_printf(page, "%s\n\n", footnote.text);
        open = 0;
    }
    sheet_finish_markdown(measurements_sheet(record, &measurements, 0, open), END_OF_OPEN_ROWS,
                          page);
    write_list(page, "⚠️ ", &record->warnings, record->warnings.count, END_OF_NOTES);
    write_fold(page, "Where the time goes", record_functions_sheet(record), END_OF_BUDGETS);
    write_fold(page, "Stages", stages_sheet(record, NULL), END_OF_BUDGETS);
    write_fold(page, "The other figures",
               measurements_sheet(record, &measurements, open, measurements.all.count),
               END_OF_STAGES);
    write_fold(page, "Not measured", absences_sheet(record), END_OF_ROWS);
    write_provenance(page, record);
}
