/* A record's profiles as flame graphs, which flame.js draws from the data written here. */
#include "report/html/html.h"
#include "report/html/page.h"
#include "report/model/escape.h"

static const char *const titles[] = {[PROFILE_TIME] = "Time",
                                     [PROFILE_INSTRUCTIONS] = "Instructions",
                                     [PROFILE_ALLOC_BYTES] = "Bytes allocated",
                                     [PROFILE_ALLOCS] = "Allocations",
                                     [PROFILE_PEAK_BYTES] = "Bytes held at the peak"};

/* Names are elements' text and stacks are numbers, so nothing of the user's is ever parsed. */
static void write_graph(const struct profile *profile, bool open, struct buffer *out)
{
    bool paired = profile->runs[SIDE_REFERENCE] > 0;
    buffer_printf(out, "<details class=\"fold flame\" data-measure=\"%s\"%s%s data-stacks=\"[",
                  profile_measure_names[profile->measure], paired ? " data-paired" : "",
                  open ? " open" : "");
    VECTOR_EACH (stack, &profile->stacks) {
        buffer_printf(out, "%s[%.0f,%.0f", stack == profile->stacks.items ? "" : ",",
                      stack_mean(profile, stack, SIDE_REFERENCE),
                      stack_mean(profile, stack, SIDE_CANDIDATE));
        for (size_t i = 0; i < stack->depth; i++)
            buffer_printf(out, ",%u", stack->frames[i]);
        buffer_append_char(out, ']');
    }
    buffer_printf(out, "]\"><summary>%s ", titles[profile->measure]);
    if (!text_equals(profile->cell, UNNAMED_CELL))
        page_element(out, "small", profile->cell);
    buffer_append_text(out, "</summary>\n<ul hidden>");
    VECTOR_EACH (frame, &profile->frames)
        page_element(out, frame->kind == FRAME_IDLE ? "li data-idle" : "li", frame->name);
    buffer_printf(
        out,
        "</ul>\n<div class=\"controls\">"
        "<input type=\"search\" placeholder=\"Find a function\" aria-label=\"Find a function\">"
        "<select aria-label=\"Whose widths\"%s><option value=\"1\">Candidate's widths</option>"
        "<option value=\"0\">Reference's widths</option></select>"
        "<label><input type=\"checkbox\"> Idle threads</label><output></output></div>"
        "<div class=\"boxes\"></div><p class=\"note\" aria-live=\"polite\"></p></details>\n",
        paired ? "" : " hidden");
}

void html_write_flame_graphs(const struct record *record, struct buffer *out)
{
    if (!record->profiles.count)
        return;
    buffer_printf(out,
                  "<h2 id=\"stacks\">Stacks</h2>\n<p class=\"note\">A box is a function, below its "
                  "caller, and as wide as its cost in one trial. %sClick a box to zoom in, and one "
                  "above it to zoom out.</p>\n<noscript>Drawing them needs scripts.</noscript>\n",
                  record->profiles.items->runs[SIDE_REFERENCE]
                      ? "Red gained and blue lost, the stronger the more. "
                      : "");
    VECTOR_EACH (profile, &record->profiles)
        write_graph(profile, profile == record->profiles.items, out);
    page_script(out);
}
