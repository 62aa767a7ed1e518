/* One whole screen: the header, the tabs, the view or the help, and the footer. */
#include <inttypes.h>
#include <math.h>

#include "live/remote.h"
#include "live/source.h"
#include "top/keys.h"

enum { LEAST_WIDTH = 40, LEAST_HEIGHT = 10, HELP_WIDTH = 66, HELP_KEYS_WIDTH = 18 };

/* Gives its first column. */
static int draw_usage(const struct watch *watch, struct canvas line)
{
    int x = line.width - 1;
    if (watch->state != WATCH_RUNNING || line.width < 70 ||
        (watch->feed.program && !watch->feed.running))
        return x;
    if (watch->usage.why_absent)
        return draw_right(line, x, 0, STYLE_QUIET, watch->usage.why_absent);
    const char *const labels[] = {"up ", "RSS ", "CPU "};
    const struct short_text values[] = {format_age(watch->usage.uptime_seconds),
                                        format_quantity(watch->usage.rss_bytes, UNIT_BYTES),
                                        format_share(watch->cpu_shares[0])};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        x = draw_right(line, x - (i ? 2 : 0), 0, STYLE_STRONG, values[i].text);
        x = draw_right(line, x, 0, STYLE_QUIET, labels[i]);
    }
    return x;
}

static void draw_identity(const struct watch *watch, struct canvas line)
{
    static const struct {
        enum style style;
        const char *text;
    } states[] = {[WATCH_RUNNING] = {STYLE_GOOD, "● running"},
                  [WATCH_EXITED] = {STYLE_BAD, "○ exited"},
                  [WATCH_SAVED] = {STYLE_QUIET, "○ saved snapshot"}};
    line = canvas_columns(line, 0, draw_usage(watch, line) - 1);
    struct phrase pid =
        watch->now.pid ? phrase("pid %" PRId64 "  ", watch->now.pid) : (struct phrase){""};
    if (watch->feed.program)
        pid = phrase("%zu worker%s merged  ", watch->feed.running, plural(watch->feed.running));
    enum watch_state state =
        watch->feed.program && !watch->feed.running ? WATCH_EXITED : watch->state;
    struct phrase words =
        phrase("%s%s", states[state].text, watch->now.end == END_CRASH ? ": crashed" : "");
    int room = line.width - 2 - text_columns(line, pid.text) - text_columns(line, words.text);
    int x = draw_name(line, 0, 0, room, STYLE_STRONG, watch->now.program ? watch->now.program : "");
    x = draw_text(line, x + 2, 0, STYLE_QUIET, pid.text);
    draw_text(line, x, 0, states[state].style, words.text);
}

static void draw_header(const struct dashboard *dashboard, struct canvas line)
{
    int x = draw_text(line, 1, 0, STYLE_HEADING, "tare") + 2;
    line = canvas_columns(line, x, line.width);
    if (dashboard->watch) {
        draw_identity(dashboard->watch, line);
        return;
    }
    const struct catalog *catalog = &dashboard->catalog;
    OWNED char *place = catalog->target ? target_display_name(catalog->target) : segment_folder();
    x = draw_printf(line, 0, 0, STYLE_STRONG, "%zu process%s", catalog->process_count,
                    catalog->process_count == 1 ? "" : "es");
    draw_name(line, x + 2, 0, line.width - x - 3, STYLE_QUIET, place);
}

static void draw_tabs(struct dashboard *dashboard, struct canvas line)
{
    int x = dashboard->watch ? 0 : draw_text(line, 0, 0, STYLE_BADGE, " Processes ");
    int number = 0;
    for (size_t i = 0; dashboard->watch && views[i]; i++) {
        if (!dashboard->shown[i])
            continue;
        bool current = i == dashboard->view;
        x = draw_printf(line, x, 0, current ? STYLE_BADGE : STYLE_QUIET, " %d ", ++number);
        if (current || line.width >= 64)
            x = draw_printf(line, x, 0, current ? STYLE_BADGE : STYLE_PLAIN, "%s ",
                            views[i]->title);
    }
    line = canvas_columns(line, x + 1, line.width - x - 2);
    int end = line.width;
    if (dashboard->paused)
        end = draw_right(line, end, 0, STYLE_ALERT_BADGE, " paused ") - 1;
    if (!dashboard->watch || !dashboard_view(dashboard)->has_window || number == 0)
        return;
    struct phrase window =
        dashboard_scene(dashboard).since_start
            ? phrase("since start")
            : phrase("last %s", format_quantity(dashboard->watch->interval, UNIT_SECONDS).text);
    draw_right(line, end, 0, STYLE_QUIET, window.text);
}

/* Gives its first column. */
static int draw_place(const struct view *view, const struct list *list, struct canvas line)
{
    SCOPED(buffer) text = {0};
    if (list->sort > 0 || list->reversed)
        buffer_printf(&text, "by %s%s  ", view->sorts[list->sort],
                      list->reversed ? ", reversed" : "");
    if (list->rows.count > 0)
        buffer_printf(&text, "%zu/%zu", list->selected + 1, list->rows.count);
    return draw_right(line, line.width, 0, STYLE_QUIET, buffer_text(&text));
}

static void draw_hints(const struct dashboard *dashboard, struct canvas line, int x)
{
    bool open = dashboard->watch;
    const char *const hints[][2] = {
        {"?", "help"},
        {"q", "quit"},
        {open ? "Tab" : "Enter", open ? "view" : "open"},
        {"/", "filter"},
        {"s", "sort"},
        {"p", dashboard->paused ? "resume" : "pause"},
        {"t", dashboard_view(dashboard)->has_window ? "window" : NULL},
        {"l", open ? "processes" : NULL},
    };
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        if (!hints[i][1])
            continue;
        if (x + (int)(strlen(hints[i][0]) + 1 + strlen(hints[i][1])) > line.width)
            return;
        x = draw_text(line, x, 0, STYLE_HEADING, hints[i][0]);
        x = draw_text(line, x + 1, 0, STYLE_QUIET, hints[i][1]) + 2;
    }
}

static void draw_footer(const struct dashboard *dashboard, const struct list *list,
                        struct canvas line)
{
    line = canvas_columns(line, 0, draw_place(dashboard_view(dashboard), list, line) - 2);
    int x = 0;
    if (dashboard->typing_filter || list->filter.length > 0) {
        x = draw_text(line, 0, 0, STYLE_WARNING, "/");
        x = draw_name(line, x, 0, line.width - 2, STYLE_WARNING, buffer_text(&list->filter));
    }
    if (!dashboard->typing_filter) {
        draw_hints(dashboard, line, x ? x + 2 : 0);
        return;
    }
    x = draw_text(line, x, 0, STYLE_ALERT_BADGE, " ");
    draw_text(line, x + 2, 0, STYLE_QUIET, "Enter keeps, Esc clears");
}

static void draw_help(struct canvas canvas)
{
    int count = 0;
    while (bindings[count].label)
        count++;
    canvas = canvas_columns(canvas, (canvas.width - HELP_WIDTH) / 2, HELP_WIDTH);
    int gap = canvas.height >= count + 5;
    int y = larger((canvas.height - count - 5) / 2, 0);
    draw_rule(canvas, y, "Keys", "");
    y += 1 + gap;
    for (int i = 0; i < count; i++, y++) {
        draw_text(canvas, 2, y, STYLE_HEADING, bindings[i].label);
        draw_text(canvas, HELP_KEYS_WIDTH, y, STYLE_PLAIN, bindings[i].help);
    }
    draw_text(canvas, 2, y + gap, STYLE_QUIET,
              "A dash is a figure that was not measured. Any key closes this.");
    draw_rule(canvas, y + gap + 1, "", "");
}

static const char *why_empty(const struct dashboard *dashboard, const struct list *list)
{
    if (list->offered > 0)
        return "Nothing matches the filter. Esc clears it.";
    if (dashboard->watch)
        return dashboard->watch->state == WATCH_RUNNING ? "This process has no instruments yet."
                                                        : "This process has no instruments.";
    return dashboard->catalog.saved ? "The snapshot holds no process."
                                    : "Waiting for a process that uses libtare.";
}

/* Gives the rows that it took from the foot of the canvas. */
static int draw_notice(const struct dashboard *dashboard, struct canvas canvas)
{
    const struct watch *watch = dashboard->watch;
    const char *problem = (watch ? &watch->problem : &dashboard->catalog.problem)->message;
    const char *incomplete = watch ? watch->now.incomplete : NULL;
    if (!*problem && !incomplete)
        return 0;
    OWNED char *text = *problem ? copy_text(problem) : format_text("incomplete: %s", incomplete);
    int rows = text_columns(canvas, text) > canvas.width ? 2 : 1;
    draw_paragraph(canvas_rows(canvas, canvas.height - rows, rows), STYLE_WARNING, text);
    return rows;
}

void dashboard_draw(struct dashboard *dashboard, struct canvas screen)
{
    if (screen.width < LEAST_WIDTH || screen.height < LEAST_HEIGHT) {
        draw_paragraph(screen, STYLE_PLAIN, "Too small: tare top needs 40 columns and 10 rows.");
        return;
    }
    struct scene scene = dashboard_scene(dashboard);
    draw_header(dashboard, canvas_rows(screen, 0, 1));
    int roomy = screen.height >= ROOMY_HEIGHT + 5;
    draw_tabs(dashboard, canvas_rows(screen, 1, 1));
    draw_footer(dashboard, scene.list, canvas_inset(canvas_rows(screen, screen.height - 1, 1)));
    struct canvas body = canvas_rows(screen, 2 + roomy, screen.height - 3 - 2 * roomy);
    body.height -= draw_notice(dashboard, canvas_inset(body));
    if (dashboard->showing_help)
        draw_help(body);
    else if (scene.list->rows.count == 0)
        draw_centered(body, body.height / 2, STYLE_QUIET, why_empty(dashboard, scene.list));
    else
        dashboard_view(dashboard)->draw(&scene, body);
}
