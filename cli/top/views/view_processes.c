/* The list of processes, to open one from. */
#include <inttypes.h>

#include "top/views/view.h"

enum sort { BY_NAME, BY_CPU, BY_RSS, BY_AGE };
enum { STATE_WIDTH = 11, WIDEST_NAME = 48 };

static const struct column columns[] = {{"pid", 9, 0},     {"CPU", 8, 0},     {"RSS", 11, 50},
                                        {"uptime", 9, 60}, {"series", 9, 70}, {0}};

static void offer_processes(const struct scene *scene)
{
    for (size_t i = 0; i < scene->catalog->entries.count; i++) {
        const struct catalog_entry *entry = &scene->catalog->entries.items[i];
        const double orders[] = {
            [BY_NAME] = scene->catalog->snapshot.processes[i].alive,
            [BY_CPU] = entry->cpu_share,
            [BY_RSS] = entry->usage.rss_bytes,
            [BY_AGE] = entry->usage.uptime_seconds,
        };
        list_offer(scene->list, (struct row){.name = entry->name,
                                             .key = entry->key,
                                             .item = i,
                                             .order = orders[scene->list->sort]});
    }
}

static int name_width(struct canvas line)
{
    return smaller(line.width - STATE_WIDTH - columns_width(line, columns), WIDEST_NAME);
}

static void draw_heading(struct canvas line, const struct row *first, const void *context)
{
    (void)first;
    (void)context;
    draw_text(line, 0, 0, STYLE_HEADING, "Program");
    draw_text(line, name_width(line) + 2, 0, STYLE_QUIET, "state");
    draw_titles(line, name_width(line) + STATE_WIDTH, 0, columns);
}

static void draw_process(struct canvas line, const struct row *row, const void *context)
{
    const struct catalog *catalog = context;
    const struct snapshot_process *process = &catalog->snapshot.processes[row->item];
    const struct catalog_entry *entry = &catalog->entries.items[row->item];
    int x = name_width(line);
    struct phrase note = entry->workers
                             ? phrase(" (%zu workers)", entry->workers)
                             : phrase("%s", entry->is_heap                     ? " (heap)"
                                            : catalog->remote && !process->pid ? " (totals)"
                                                                               : "");
    OWNED char *name = format_text("%s%s", process->program ? process->program : "", note.text);
    draw_name(line, 0, 0, x, STYLE_PLAIN, name);
    if (catalog->saved)
        draw_text(line, x + 2, 0, STYLE_QUIET, "○ saved");
    else
        draw_text(line, x + 2, 0, process->alive ? STYLE_GOOD : STYLE_BAD,
                  process->alive              ? "● running"
                  : process->end == END_CRASH ? "○ crashed"
                                              : "○ exited");
    struct phrase pid = process->pid ? phrase("%" PRId64, process->pid)
                                     : phrase("%s", entry->workers ? "all" : "-");
    struct short_text cpu = format_share(entry->cpu_share);
    struct short_text uptime = format_age(entry->usage.uptime_seconds);
    draw_figures(
        line, x + STATE_WIDTH, 0, columns,
        (struct figure[]){text_figure(pid.text), text_figure(cpu.text),
                          figure_of(entry->usage.rss_bytes, UNIT_BYTES), text_figure(uptime.text),
                          entry->workers ? text_figure("") : count_figure(process->series_count)});
}

static void draw_processes(const struct scene *scene, struct canvas canvas)
{
    list_draw(scene->list, canvas_rows(canvas, 0, canvas.height - 1),
              (struct list_painter){draw_heading, draw_process, scene->catalog, false});
    const char *path = scene->catalog->snapshot.processes[list_selected(scene->list)->item].path;
    if (path)
        draw_name(canvas, 1, canvas.height - 1, canvas.width - 2, STYLE_QUIET, path);
}

const struct view processes_view = {
    .title = "Processes",
    .sorts = (const char *const[]){"name", "CPU", "RSS", "uptime", NULL},
    .offer_rows = offer_processes,
    .draw = draw_processes,
};
