/* What each key does. */
#include "top/keys.h"

#include <limits.h>
#include <wchar.h>

#include "top/screen/terminal.h"
#include "util/pattern.h"

enum { LONGEST_FILTER = 200, CONTROL_U = 21 };

static struct list *current_list(struct dashboard *dashboard)
{
    return dashboard_scene(dashboard).list;
}

static void move(struct dashboard *dashboard, uint32_t key)
{
    struct list *list = current_list(dashboard);
    ptrdiff_t rows = (ptrdiff_t)list->rows.count;
    if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
        rows = list->page ? (ptrdiff_t)list->page : 1;
    else if (key == PRESS_UP || key == PRESS_DOWN || key == 'k' || key == 'j')
        rows = 1;
    bool up =
        key == PRESS_UP || key == 'k' || key == PRESS_PAGE_UP || key == PRESS_HOME || key == 'g';
    list_move(list, up ? -rows : rows);
}

static void show_view(struct dashboard *dashboard, size_t view)
{
    dashboard->view = view;
    dashboard->rows_are_stale = true;
}

static void step_view(struct dashboard *dashboard, uint32_t key)
{
    size_t step = key == '\t' || key == PRESS_RIGHT ? 1 : MOST_VIEWS - 1;
    for (size_t i = 1; dashboard->watch && i < MOST_VIEWS; i++) {
        size_t view = (dashboard->view + i * step) % MOST_VIEWS;
        if (dashboard->shown[view]) {
            show_view(dashboard, view);
            return;
        }
    }
}

static void choose_view(struct dashboard *dashboard, uint32_t key)
{
    uint32_t tab = '1';
    for (size_t view = 0; dashboard->watch && view < MOST_VIEWS; view++)
        if (dashboard->shown[view] && tab++ == key)
            show_view(dashboard, view);
}

static void open_selected(struct dashboard *dashboard, uint32_t key)
{
    (void)key;
    const struct row *row = list_selected(current_list(dashboard));
    if (row && !dashboard->watch) {
        dashboard_open_process(dashboard, row->item);
    } else if (row && dashboard_view(dashboard) == &metrics_view &&
               metric_has_heat(dashboard->watch->now.series[row->item].metric)) {
        step_view(dashboard, '\t');
        buffer_truncate(&current_list(dashboard)->filter, 0);
        list_select_key(current_list(dashboard), row->key);
    }
}

static void list_processes(struct dashboard *dashboard, uint32_t key)
{
    (void)key;
    if (dashboard->watch)
        dashboard_close_process(dashboard);
}

/* A new order is for seeing what comes first, so the selection goes there. */
static void change_order(struct dashboard *dashboard, uint32_t key)
{
    struct list *list = current_list(dashboard);
    list->reversed = key == 'r' && !list->reversed;
    if (key == 's' && !dashboard_view(dashboard)->sorts[++list->sort])
        list->sort = 0;
    list->has_key = false;
    list->selected = 0;
    dashboard->rows_are_stale = true;
}

static void switch_mode(struct dashboard *dashboard, uint32_t key)
{
    if (key == '/')
        dashboard->typing_filter = true;
    else if (key == 't')
        dashboard->since_start = !dashboard->since_start;
    else if (key == 'p' || key == ' ')
        dashboard->paused = !dashboard->paused;
    else
        dashboard->showing_help = true;
    dashboard->rows_are_stale |= key == 't';
}

static void quit(struct dashboard *dashboard, uint32_t key)
{
    struct list *list = current_list(dashboard);
    dashboard->finished = key != PRESS_ESCAPE || list->filter.length == 0;
    buffer_truncate(&list->filter, 0);
    dashboard->rows_are_stale = true;
}

const struct binding bindings[] = {
    {"↑ ↓  k j", "select a row", {PRESS_UP, PRESS_DOWN, 'k', 'j'}, move},
    {"PgUp PgDn", "move by a page", {PRESS_PAGE_UP, PRESS_PAGE_DOWN}, move},
    {"Home End  g G", "go to the first or last row", {PRESS_HOME, PRESS_END, 'g', 'G'}, move},
    {"Tab  ← →",
     "go to the next or previous view",
     {'\t', PRESS_BACK_TAB, PRESS_LEFT, PRESS_RIGHT},
     step_view},
    {"1 to 5", "go to that view", {'1', '2', '3', '4', '5'}, choose_view},
    {"Enter", "open a process, or a metric's heatmap", {PRESS_ENTER}, open_selected},
    {"l  Backspace", "list the processes", {'l', PRESS_BACKSPACE}, list_processes},
    {"/", "filter by words; Enter keeps, Esc clears", {'/'}, switch_mode},
    {"s  r", "sort by the next column, or in reverse", {'s', 'r'}, change_order},
    {"t", "show the last interval, or all since the start", {'t'}, switch_mode},
    {"p  Space", "pause or resume", {'p', ' '}, switch_mode},
    {"?", "show this help", {'?', 'h'}, switch_mode},
    {"q  Esc  Ctrl-C", "quit", {'q', PRESS_ESCAPE}, quit},
    {0},
};

/* False if the key is not for the filter. */
static bool edit_filter(struct dashboard *dashboard, uint32_t key)
{
    struct buffer *filter = &current_list(dashboard)->filter;
    if (key == PRESS_ENTER || key == PRESS_ESCAPE)
        dashboard->typing_filter = false;
    if (key == PRESS_ESCAPE || key == CONTROL_U) {
        buffer_truncate(filter, 0);
    } else if (key == PRESS_BACKSPACE) {
        /* The last character, with its continuation bytes. */
        (void)pattern_replace(PATTERN("[^\\x80-\\xbf][\\x80-\\xbf]*+\\z"), filter, "");
    } else if (key >= ' ' && key < PRESS_NOTHING && filter->length < LONGEST_FILTER) {
        char bytes[MB_LEN_MAX];
        size_t length = wcrtomb(bytes, (wchar_t)key, &(mbstate_t){0});
        if (length <= sizeof bytes)
            buffer_append(filter, bytes, length);
    }
    dashboard->rows_are_stale = true;
    return key < PRESS_UP || key == PRESS_LEFT || key == PRESS_RIGHT || key > PRESS_END;
}

void keys_press(struct dashboard *dashboard, uint32_t key)
{
    dashboard->finished = key == PRESS_INTERRUPT || key == PRESS_HANGUP;
    if (key == PRESS_NOTHING || key == 0 || dashboard->finished)
        return;
    if (dashboard->showing_help) {
        dashboard->showing_help = false;
        dashboard->finished = key == 'q';
        return;
    }
    if (dashboard->typing_filter && edit_filter(dashboard, key))
        return;
    for (const struct binding *binding = bindings; binding->label; binding++)
        for (size_t i = 0; i < COUNT_OF(binding->keys); i++)
            if (binding->keys[i] == key)
                binding->act(dashboard, key);
}
