/* The history's changes as Markdown, for a job's summary or an alert. */
#include "history/follow_up.h"
#include "history/views.h"
#include "report/model/escape.h"

/* GitHub takes 65,536 characters in an issue or a comment. */
enum { END_OF_TABLES = 50000, END_OF_PAGE = 60000 };

static bool write_group(const struct analysis *group, size_t count, struct buffer *page)
{
    SCOPED(text_list) commands = list_bisect_commands(group, count);
    struct sheet sheets[] = {shifts_sheet(group, count), drifts_sheet(group, count)};
    OWNED char *heading = describe_group(group->trend);
    if (sheet_rows(&sheets[0]) || sheet_rows(&sheets[1])) {
        buffer_append_text(page, "\n**");
        buffer_append_markdown(page, heading);
        buffer_append_text(page, "**\n\n");
    }
    sheet_finish_markdown(sheets[0], END_OF_TABLES, page);
    sheet_finish_markdown(sheets[1], END_OF_TABLES, page);
    buffer_append_text(page, commands.count ? "To find the commit:\n\n" : "");
    /* Nothing in one indented line can end its block of code. */
    VECTOR_EACH (command, &commands) {
        if (page->length + strlen(*command) > END_OF_PAGE)
            return false;
        buffer_printf(page, "    %s\n", *command);
    }
    return page->length < END_OF_TABLES;
}

void changes_write_markdown(const struct analyses *analyses, struct buffer *page)
{
    size_t alerts = count_alerts(analyses);
    OWNED char *summary = describe_changes(analyses);
    if (alerts)
        buffer_printf(page, "### ❌ %zu new shift%s to look at\n", alerts, plural(alerts));
    else
        buffer_append_text(page, "### No new shift for the worse\n");
    buffer_printf(page, "\n%s.\n", summary);
    for (size_t first = 0, end; first < analyses->count; first = end) {
        end = end_of_group(analyses, first);
        if (!write_group(&analyses->items[first], end - first, page)) {
            buffer_append_text(page, "\nThis page is full; `tare history changes` has all.\n");
            break;
        }
    }
}
