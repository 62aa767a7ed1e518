/* What a search found. docs/bisect.md describes the JSON. */
#include "bisect/views.h"

#include <math.h>

#include "base/json_writer.h"
#include "base/utf8.h"
#include "report/model/lead_sheets.h"
#include "report/model/phrases.h"
#include "report/model/sheet.h"
#include "report/text/text.h"

enum { MOST_CANDIDATES_SHOWN = 20 };

static const char *hash_of(const struct workshop *workshop, size_t commit)
{
    return workshop->commits.all.items[commit]->hash;
}

static struct phrase phrase_amount(const struct focus *focus, double value)
{
    return phrase_value(&(struct metric){.name = focus->metric, .unit = focus->unit}, value);
}

static struct phrase phrase_step(const struct focus *focus, double change)
{
    if (focus->is_logarithmic)
        return phrase_relative(expm1(change));
    return phrase("%s%s", change < 0 ? "-" : "+", phrase_amount(focus, fabs(change)).text);
}

static const char *direction_of(const struct focus *focus, double change)
{
    return (change > 0) == (focus->better == BETTER_HIGHER) ? "better" : "worse";
}

char *describe_finding(struct workshop *workshop, enum finding_kind kind,
                       const struct comparison *comparison, size_t left)
{
    static const char *const meanings[] = {
        [FOUND_ENDS_DIFFER] = "the ends differ",   [FOUND_NEARER_OLDER] = "before the change",
        [FOUND_NEARER_NEWER] = "after the change", [FOUND_CONFIRMED] = "confirmed",
        [FOUND_UNCONFIRMED] = "not confirmed",     [FOUND_MORE] = "there is a change to find here",
    };
    size_t pairs = comparison->changes.count * focus_rounds(&workshop->focus);
    struct phrase rest = phrase("; %zu commit%s left", left, plural(left));
    return format_text("  %.8s is %s against %.8s in %zu pair%s: %s%s",
                       hash_of(workshop, comparison->newer),
                       phrase_step(&workshop->focus, comparison_change(comparison)).text,
                       hash_of(workshop, comparison->older), pairs, plural(pairs), meanings[kind],
                       kind == FOUND_CONFIRMED ? "" : rest.text);
}

/* In the metric's own unit, so that two steps of 10 ms have equal shares. */
static double share_of(const struct bisect_outcome *outcome, const struct step_found *step)
{
    const struct focus *focus = &outcome->workshop.focus;
    double before = focus->start;
    for (const struct step_found *earlier = outcome->search.steps.items; earlier < step; earlier++)
        before = focus_move(focus, before, earlier->change);
    return (focus_move(focus, before, step->change) - before) /
           (focus_move(focus, focus->start, outcome->search.total) - focus->start);
}

static void write_line(struct buffer *out, char *text)
{
    buffer_append_printable(out, text);
    buffer_append_char(out, '\n');
    free(text);
}

static void write_ends(const struct bisect_outcome *outcome, struct buffer *out)
{
    const struct focus *focus = &outcome->workshop.focus;
    const struct line *line = &outcome->line;
    double total = outcome->search.total;
    bool names_cell = !text_equals(focus->cell, UNNAMED_CELL);
    write_line(out, format_text("%s%s%s%s went from %s to %s (%s) between %.8s and %.8s.",
                                names_cell ? focus->cell : "", names_cell ? ": " : "",
                                focus->metric, statistic_suffixes[focus->statistic],
                                phrase_amount(focus, focus->start).text,
                                phrase_amount(focus, focus_move(focus, focus->start, total)).text,
                                phrase_step(focus, total).text,
                                hash_of(&outcome->workshop, line->items[0]),
                                hash_of(&outcome->workshop, line->items[line->count - 1])));
}

static void write_steps(struct bisect_outcome *outcome, struct buffer *out)
{
    struct workshop *workshop = &outcome->workshop;
    struct sheet sheet = {.alignment = "lrrrl"};
    sheet_add_all(&sheet, "commit", "change", "share", "pairs", "subject");
    VECTOR_EACH (step, &outcome->search.steps) {
        if (step->is_named)
            sheet_printf(&sheet, "%.8s", hash_of(workshop, step->newer));
        else
            sheet_printf(&sheet, "%.8s..%.8s", hash_of(workshop, step->older),
                         hash_of(workshop, step->newer));
        sheet_add(&sheet, phrase_step(&workshop->focus, step->change).text);
        if (step->is_undone)
            sheet_add(&sheet, "cancelled");
        else
            sheet_printf(&sheet, "%ld%%", lround(100 * share_of(outcome, step)));
        sheet_printf(&sheet, "%zu", step->pairs * focus_rounds(&workshop->focus));
        sheet_add(&sheet,
                  step->is_named ? commits_subject(&workshop->commits, step->newer) : "(a range)");
    }
    buffer_printf(out, "\nIt moved in %zu steps:\n", outcome->search.steps.count);
    sheet_finish_text(sheet, 2, out);
}

static void write_culprit(struct bisect_outcome *outcome, struct buffer *out)
{
    const struct step_found *step = outcome->main_step;
    struct workshop *workshop = &outcome->workshop;
    buffer_printf(out, "\nThe commit that %s it %s:\n",
                  outcome->search.steps.count > 1 ? "did most to make" : "made",
                  direction_of(&workshop->focus, step->change));
    write_line(out, format_text("  %s %s", hash_of(workshop, step->newer),
                                commits_subject(&workshop->commits, step->newer)));
    buffer_printf(out, "  %s against its parent, %.8s, in %zu pairs\n",
                  phrase_step(&workshop->focus, step->change).text, hash_of(workshop, step->older),
                  step->pairs * focus_rounds(&workshop->focus));
    const struct verdict *verdict = &outcome->culprit_run.verdict;
    if (!verdict->record)
        return;
    verdict_write_leads(verdict, out);
    SCOPED(text_list) unclear = {0};
    list_unclear_profiles(verdict, &unclear);
    VECTOR_EACH (sentence, &unclear) {
        buffer_append_char(out, '\n');
        write_line(out, format_text("%s.", *sentence));
    }
}

static void write_candidates(struct bisect_outcome *outcome, struct buffer *out)
{
    struct commits *commits = &outcome->workshop.commits;
    size_t count = outcome->candidates.count;
    size_t skipped = 0;
    buffer_printf(out, "\nNo one commit can be named. The change (%s) lies in these %zu:\n",
                  phrase_step(&outcome->workshop.focus, outcome->main_step->change).text, count);
    for (size_t i = 0; i < count; i++) {
        OWNED char *name = commits_describe(commits, outcome->candidates.items[i]);
        const char *failure = commits->all.items[outcome->candidates.items[i]]->failure;
        skipped += failure != NULL;
        if (i < MOST_CANDIDATES_SHOWN)
            write_line(out, format_text("  %s%s", name, failure ? " (skipped)" : ""));
    }
    if (count > MOST_CANDIDATES_SHOWN)
        buffer_printf(out, "  and %zu more, which --json lists.\n", count - MOST_CANDIDATES_SHOWN);
    if (skipped)
        buffer_printf(out, "Skipped commits don't build or run; --json has the reasons.\n");
    if (skipped + 1 < count)
        buffer_append_text(out, "It may be spread over many of them, or lost in noise; --lockstep, "
                                "--max-rounds or\n--max-time may tell.\n");
}

void bisect_write_text(struct bisect_outcome *outcome, struct buffer *out)
{
    write_ends(outcome, out);
    if (outcome->search.steps.count > 1)
        write_steps(outcome, out);
    if (bisect_names_a_commit(outcome))
        write_culprit(outcome, out);
    else if (outcome->main_step)
        write_candidates(outcome, out);
    else if (outcome->search.is_in_doubt || outcome->search.steps.count)
        buffer_append_text(out, "No regression or speed-up could be confirmed through the noise; "
                                "--lockstep,\n--max-rounds or --max-time may tell.\n");
    else
        buffer_append_text(out, "No regression or speed-up to find: the ends are within the "
                                "budget of each other.\nFor a smaller change, lower --budget.\n");
}

static void write_change(struct json_writer *json, const struct focus *focus, double change)
{
    json_write_double(json, "change", focus->is_logarithmic ? expm1(change) : NAN);
    if (!focus->is_logarithmic)
        json_write_double(json, "difference", change);
}

static void write_step_json(struct json_writer *json, struct bisect_outcome *outcome,
                            const struct step_found *step)
{
    struct workshop *workshop = &outcome->workshop;
    json_begin_object(json, NULL);
    json_write_string(json, "commit", step->is_named ? hash_of(workshop, step->newer) : NULL);
    json_write_string(json, "subject",
                      step->is_named ? commits_subject(&workshop->commits, step->newer) : NULL);
    json_write_string(json, "older", hash_of(workshop, step->older));
    json_write_string(json, "newer", hash_of(workshop, step->newer));
    write_change(json, &workshop->focus, step->change);
    json_write_double(json, "share", share_of(outcome, step));
    json_write_bool(json, "cancelled", step->is_undone);
    json_write_u64(json, "pairs", step->pairs * focus_rounds(&workshop->focus));
    json_end_object(json);
}

static void write_effort(struct json_writer *json, const struct bisect_outcome *outcome)
{
    size_t pairs = 0;
    VECTOR_EACH (comparison, &outcome->search.comparisons)
        pairs += (*comparison)->changes.count;
    json_write_u64(json, "pairs", pairs * focus_rounds(&outcome->workshop.focus));
    json_begin_array(json, "skipped");
    VECTOR_EACH (commit, &outcome->workshop.commits.all) {
        if (!(*commit)->failure)
            continue;
        json_begin_object(json, NULL);
        json_write_string(json, "commit", (*commit)->hash);
        json_write_string(json, "reason", (*commit)->failure);
        json_end_object(json);
    }
    json_end_array(json);
}

void bisect_write_json(struct bisect_outcome *outcome, struct buffer *out)
{
    const struct workshop *workshop = &outcome->workshop;
    const struct focus *focus = &workshop->focus;
    const struct search *search = &outcome->search;
    struct json_writer json = {.out = out, .expand_depth = 2};
    json_begin_object(&json, NULL);
    json_write_string(&json, "format", "tare-bisect");
    json_write_u64(&json, "format_version", 1);
    json_write_string(&json, "culprit",
                      bisect_names_a_commit(outcome) ? hash_of(workshop, outcome->main_step->newer)
                                                     : NULL);
    json_begin_array(&json, "candidates");
    VECTOR_EACH (commit, &outcome->candidates)
        json_write_string(&json, NULL, hash_of(workshop, *commit));
    json_end_array(&json);
    leads_write_json(&json, &outcome->culprit_run.verdict.leads);
    json_write_string(&json, "older", hash_of(workshop, outcome->line.items[0]));
    json_write_string(&json, "newer",
                      hash_of(workshop, outcome->line.items[outcome->line.count - 1]));
    json_write_string(&json, "cell", focus->cell);
    OWNED char *metric = format_text("%s%s", focus->metric, statistic_suffixes[focus->statistic]);
    json_write_string(&json, "metric", metric);
    write_change(&json, focus, search->total);
    const char *unchanged = search->is_in_doubt ? "unsure" : "same";
    json_write_string(&json, "direction",
                      search->steps.count ? direction_of(focus, search->total) : unchanged);
    json_begin_array(&json, "steps");
    VECTOR_EACH (step, &search->steps)
        write_step_json(&json, outcome, step);
    json_end_array(&json);
    write_effort(&json, outcome);
    json_end_object(&json);
}
