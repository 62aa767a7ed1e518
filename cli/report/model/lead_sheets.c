/* The tables of functions and call sites. */
#include "report/model/lead_sheets.h"

#include <math.h>

#include "base/utf8.h"

enum { MOST_LOSSES = 2, MOST_OF_ONE_SIDE = 10 };

struct shown VECTOR_OF(const struct lead *);

/* The same for the leads of one profile. */
static size_t group_of(struct name_table *groups, const struct lead *lead)
{
    OWNED char *key =
        format_text("%d %s", lead->kind == LEAD_ALLOCATION ? -1 : (int)lead->measure, lead->cell);
    return name_table_intern(groups, key);
}

static struct shown choose(const struct leads *leads, enum lead_kind kind, size_t most)
{
    struct shown shown = {0};
    SCOPED(name_table) groups = {0};
    OWNED size_t *gains = allocate(leads->count + 1, sizeof *gains);
    OWNED size_t *losses = allocate(leads->count + 1, sizeof *losses);
    VECTOR_EACH (lead, leads)
        losses[group_of(&groups, lead)] += lead->kind == kind && lead->change < 0;
    /* The largest losses come last. */
    VECTOR_EACH (lead, leads)
        if (lead->kind == kind &&
            (lead->change < 0 ? losses[group_of(&groups, lead)]-- <= MOST_LOSSES
                              : gains[group_of(&groups, lead)]++ < most))
            *vector_push(&shown) = lead;
    return shown;
}

static char *describe_context(const struct lead *lead)
{
    struct buffer text = {0};
    if (lead->was)
        buffer_printf(&text, "in place of %s", lead->was);
    if (lead->within)
        buffer_printf(&text, "%s%s %s", text.length ? ", " : "", lead->waiting ? "in" : "mostly in",
                      lead->within);
    for (size_t i = 0; i < COUNT_OF(lead->callers) && lead->callers[i]; i++)
        buffer_printf(&text, "%s%s",
                      i             ? " < "
                      : text.length ? ", called from "
                                    : "called from ",
                      lead->callers[i]);
    return buffer_take(&text);
}

static void add_amount(struct sheet *sheet, const struct lead *lead, const char *sign, double value)
{
    enum unit unit = lead->measure == PROFILE_TIME ? UNIT_SECONDS : UNIT_COUNT;
    if (isnan(value))
        sheet_add(sheet, "");
    else
        sheet_printf(sheet, "%s%s%s", sign, format_quantity(value, unit).text,
                     *sign && lead->measure == PROFILE_INSTRUCTIONS ? " instructions" : "");
}

static void add_heap_changes(struct sheet *sheet, const struct lead *lead)
{
    static const enum unit units[] = {UNIT_BYTES, UNIT_COUNT, UNIT_BYTES};
    for (size_t i = 0; i < HEAP_MEASURE_COUNT; i++)
        sheet_printf(sheet, "%s%s", lead->heap_changes[i] > 0 ? "+" : "",
                     format_quantity(round(lead->heap_changes[i]), units[i]).text);
}

static struct sheet lay_out(const struct shown *shown, bool with_context)
{
    struct sheet sheet = {.alignment = "lllrrrl"};
    bool names_cells = false;
    VECTOR_EACH (lead, shown)
        names_cells |= !text_equals((*lead)->cell, UNNAMED_CELL);
    VECTOR_EACH (each, shown) {
        const struct lead *lead = *each;
        bool paired = !isnan(lead->amounts[SIDE_REFERENCE]);
        bool is_site = lead->kind == LEAD_ALLOCATION;
        if (each == shown->items && is_site)
            sheet_add_all(&sheet, "cell", "call site", "source", "allocated", "calls",
                          "held at the peak", "context");
        else if (each == shown->items)
            sheet_add_all(&sheet, "cell", "function", "source", "change", "reference",
                          paired ? "candidate" : "per run", "context");
        sheet_add(&sheet, names_cells ? lead->cell : "");
        sheet_printf(&sheet, "%s%s", lead->name, lead->waiting ? " (waiting)" : "");
        const char *file = lead->frame->file ? lead->frame->file : "";
        const char *slash = strrchr(file, '/');
        sheet_printf(&sheet, "%s%s%.0u", slash ? slash + 1 : file, lead->frame->line ? ":" : "",
                     lead->frame->line);
        if (is_site)
            add_heap_changes(&sheet, lead);
        else
            add_amount(&sheet, lead, lead->change > 0 ? "+" : "", paired ? lead->change : NAN);
        for (enum side side = 0; !is_site && side < SIDE_COUNT; side++)
            add_amount(&sheet, lead, "", lead->amounts[side]);
        *vector_push(&sheet.texts) = with_context ? describe_context(lead) : copy_text("");
    }
    return sheet;
}

struct sheet profile_leads_sheet(const struct leads *leads, enum lead_kind kind, size_t most)
{
    OWNED struct shown shown = choose(leads, kind, most);
    return lay_out(&shown, true);
}

void profile_leads_write_text(const struct leads *leads, enum lead_kind kind, size_t most,
                              struct buffer *out)
{
    OWNED struct shown shown = choose(leads, kind, most);
    SCOPED(buffer) table = {0};
    sheet_finish_text(lay_out(&shown, false), 2, &table);
    char *rest = table.data;
    if (shown.count && leads->items->kind != kind)
        buffer_append_char(out, '\n');
    for (size_t row = 0; shown.count && row <= shown.count; row++) {
        buffer_printf(out, "%s\n", strsep(&rest, "\n"));
        OWNED char *context = row ? describe_context(shown.items[row - 1]) : NULL;
        if (context && *context) {
            buffer_append_text(out, "    ");
            buffer_append_printable(out, context);
            buffer_append_char(out, '\n');
        }
    }
}

void list_unclear_profiles(const struct verdict *verdict, struct text_list *sentences)
{
    VECTOR_EACH (profile, &verdict->record->profiles) {
        bool of_heap = profile->measure >= PROFILE_ALLOC_BYTES;
        bool has_lead = profile->measure > PROFILE_ALLOC_BYTES || !profile->runs[SIDE_REFERENCE];
        VECTOR_EACH (lead, &verdict->leads)
            has_lead |= lead->kind == (of_heap ? LEAD_ALLOCATION : LEAD_FUNCTION) &&
                        text_equals(lead->cell, profile->cell);
        bool is_named = !text_equals(profile->cell, UNNAMED_CELL);
        size_t pairs = profile->runs[SIDE_CANDIDATE];
        if (!has_lead)
            *vector_push(sentences) =
                format_text("No %s's change stands clear of the noise in %zu profiled pair%s%s%s",
                            of_heap ? "call site" : "function", pairs, plural(pairs),
                            is_named ? " of " : "", is_named ? profile->cell : "");
    }
}

void record_write_functions(const struct record *record, struct buffer *out)
{
    SCOPED(leads) leads = {0};
    leads_of_profiles(record, &leads);
    if (leads.count)
        buffer_append_text(out, "\nWhere the time goes (from runs that were not measured):\n");
    profile_leads_write_text(&leads, LEAD_FUNCTION, MOST_OF_ONE_SIDE, out);
}

struct sheet record_functions_sheet(const struct record *record)
{
    SCOPED(leads) leads = {0};
    leads_of_profiles(record, &leads);
    return profile_leads_sheet(&leads, LEAD_FUNCTION, MOST_OF_ONE_SIDE);
}
