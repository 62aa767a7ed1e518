/* How far a run has got. A failed write here is let pass: it must not cost the results. */
#include "runner/schedule/progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/utf8.h"
#include "os/seconds.h"
#include "rules/steady.h"
#include "util/ci_log.h"
#include "util/file.h"

#define ERASE_LINE "\r\033[K"

/* Seldom enough that drawing takes no time from short trials. */
static const double redraw_seconds = 0.1;
static const double plain_line_seconds = 5;

void progress_begin(struct progress *progress, const struct schedule *schedule,
                    bool shares_terminal)
{
    progress->schedule = schedule;
    progress->redraws =
        isatty(STDERR_FILENO) && !shares_terminal && !text_equals(getenv("TERM"), "dumb");
    progress->shown_at = progress->redraws ? 0 : monotonic_seconds();
}

/* A line that wrapped could not be erased. */
static void cut_to_terminal(struct buffer *line)
{
    struct winsize size = {0};
    size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    size_t length = line->length < 4 * columns ? line->length : 4 * columns;
    for (;; length--) {
        while (length && (line->data[length] & 0xc0) == 0x80)
            length--;
        buffer_truncate(line, length);
        if (!length || utf8_width(buffer_text(line)) < columns)
            return;
    }
}

static void show(struct progress *progress, const char *text, bool stays)
{
    SCOPED(buffer) line = {0};
    SCOPED(buffer) out = {0};
    buffer_append_printable(&line, text);
    ci_log_defuse(&line);
    if (!stays)
        cut_to_terminal(&line);
    buffer_printf(&out, "%s%s%s", progress->line_is_drawn ? ERASE_LINE : "", buffer_text(&line),
                  stays ? "\n" : "");
    (void)write_all(STDERR_FILENO, out.data, out.length);
    progress->line_is_drawn = !stays;
}

void progress_say(struct progress *progress, const char *format, ...)
{
    SCOPED(buffer) text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    show(progress, buffer_text(&text), true);
}

struct cell_counts {
    size_t own, unfinished, yet_to_start;
};

static struct cell_counts count_cells(const struct schedule *schedule)
{
    struct cell_counts counts = {0};
    for (size_t i = 0; i < schedule->contract->cells.count; i++) {
        const struct cell_progress *cell = &schedule->at.cells[i];
        counts.own += shard_runs(schedule->shard, schedule->contract, i);
        counts.unfinished += !cell->finished;
        counts.yet_to_start += !cell->finished && !cell->rounds;
    }
    return counts;
}

void progress_trial_starts(struct progress *progress, const struct slot *slot)
{
    double now = monotonic_seconds();
    if (now - progress->shown_at < (progress->redraws ? redraw_seconds : plain_line_seconds))
        return;
    progress->shown_at = now;
    const struct schedule *schedule = progress->schedule;
    const struct contract *contract = schedule->contract;
    SCOPED(buffer) line = {0};
    if (slot->round)
        buffer_printf(&line, "round %u", slot->round);
    else
        buffer_append_text(&line, "warming up");
    if (slot->round && contract->rounds.least == contract->rounds.most)
        buffer_printf(&line, " of %ju", (uintmax_t)contract->rounds.most);
    buffer_printf(&line, ", %.0f s", schedule->at.spent_seconds);
    struct cell_counts cells = count_cells(schedule);
    if (cells.own > 1 && cells.unfinished < cells.own)
        buffer_printf(&line, ", %zu of %zu cells left", cells.unfinished, cells.own);
    if (progress->standing.length)
        buffer_printf(&line, ": %s", progress->standing.data);
    else if (cells.own > 1)
        buffer_printf(&line, ": %s", contract->cells.items[slot->cell].id);
    show(progress, buffer_text(&line), !progress->redraws);
}

static void describe_standing(struct buffer *out, const char *cell, const struct result *focus)
{
    buffer_truncate(out, 0);
    if (!focus->metric)
        return;
    buffer_printf(out, "%s%s%s %s", cell ? cell : "", cell ? " " : "", result_name(focus),
                  format_change(result_raw_change(focus, focus->worse_change)).text);
    bool flipped = focus->better == BETTER_HIGHER;
    double low = result_raw_change(focus, focus->interval[flipped]);
    double high = result_raw_change(focus, focus->interval[!flipped]);
    if (!isnan(low) || !isnan(high))
        buffer_printf(out, " (%s to %s)", isnan(low) ? "?" : format_change(low).text,
                      isnan(high) ? "?" : format_change(high).text);
    if (focus->plain_pairs)
        buffer_printf(out, ", %s out of lockstep",
                      format_change(result_raw_change(focus, focus->plain_change)).text);
    if (!isnan(focus->allowed_change))
        buffer_printf(out, ", budget %s", format_percent(focus->allowed_change).text);
}

static struct short_text format_roughly(double seconds)
{
    struct short_text text;
    if (seconds < 1)
        return format_quantity(seconds, UNIT_SECONDS);
    if (seconds < 120)
        (void)snprintf(text.text, sizeof text.text, "%.0f s", seconds);
    else if (seconds < 7200)
        (void)snprintf(text.text, sizeof text.text, "%.0f min", seconds / 60);
    else
        (void)snprintf(text.text, sizeof text.text, "%.1f h", seconds / 3600);
    return text;
}

/* Steady instruction counts need fewer than the default least. */
static size_t fewest_rounds(const struct contract *contract)
{
    bool only_counts = contract->budgets.count && contract->rule->stops_early &&
                       contract->rounds.least == DEFAULT_LEAST_ROUNDS &&
                       contract->rounds.most > contract->rounds.least;
    VECTOR_EACH (budget, &contract->budgets)
        only_counts &= metric_is_instructions(budget->metric);
    VECTOR_EACH (cell, &contract->cells)
        only_counts &= !cell->budgets.count;
    size_t tests = contract->budgets.count * contract->cells.count;
    return only_counts ? steady_pairs((double)tests / contract->alpha) : contract->rounds.least;
}

/* From the first round, in which every cell ran once. */
static void say_estimate(struct progress *progress, bool several_cells)
{
    const struct schedule *schedule = progress->schedule;
    const struct contract *contract = schedule->contract;
    double each = schedule->at.spent_seconds;
    double least = each * (double)fewest_rounds(contract);
    double most = each * (double)contract->rounds.most;
    if (contract->max_time_seconds > 0 && !contract->rule->fixed_rounds) {
        least = fmin(least, fmax(each, contract->max_time_seconds));
        most = fmin(most, fmax(each, contract->max_time_seconds));
    } else if (schedule->default_seconds > 0) {
        most = fmin(most, fmax(least, schedule->default_seconds));
    }
    const char *unit = several_cells ? "round" : "pair";
    if (most > least)
        progress_say(progress, "The first %s took %s, so a verdict takes from %s to %s.", unit,
                     format_roughly(each).text, format_roughly(least).text,
                     format_roughly(most).text);
    else
        progress_say(progress, "The first %s took %s, so a verdict takes about %s.", unit,
                     format_roughly(each).text, format_roughly(most).text);
}

void progress_round_ended(struct progress *progress, size_t cell, const struct standing *standing)
{
    const struct schedule *schedule = progress->schedule;
    const struct contract *contract = schedule->contract;
    if (!contract->rule->compares || schedule->at.cells[cell].failed)
        return;
    if (standing)
        describe_standing(&progress->standing,
                          contract->cells.count > 1 ? contract->cells.items[cell].id : NULL,
                          &standing->focus);
    if (progress->has_estimated || !schedule->at.cells[cell].begun ||
        schedule->at.cells[cell].rounds > 1)
        return;
    struct cell_counts cells = count_cells(schedule);
    progress->has_estimated = !cells.yet_to_start;
    if (progress->has_estimated)
        say_estimate(progress, cells.own > 1);
}

void progress_end(struct progress *progress)
{
    if (progress->line_is_drawn)
        show(progress, "", false);
    progress->line_is_drawn = false;
    buffer_free(&progress->standing);
}
