/* A view's rows. */
#include "top/screen/list.h"

#include <math.h>

enum { TALLER_THAN_ANY_SCREEN = 1000 };

static bool passes(const char *filter, const char *name)
{
    while (*filter) {
        size_t length = strcspn(filter, " ");
        const char *at = name;
        while (strncasecmp(at, filter, length) != 0)
            if (!*at++)
                return false;
        filter += length + (filter[length] == ' ');
    }
    return true;
}

void list_offer(struct list *list, struct row row)
{
    list->offered++;
    if (passes(buffer_text(&list->filter), row.name))
        *vector_push(&list->rows) = row;
}

static int compare_rows(const void *left, const void *right, void *reversed)
{
    const struct row *a = left;
    const struct row *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (!isnan(a->order) != !isnan(b->order))
        return isnan(a->order) ? 1 : -1;
    int order = (a->order < b->order) - (a->order > b->order);
    if (order == 0)
        order = strverscmp(a->name, b->name);
    if (order == 0)
        order = (a->item > b->item) - (a->item < b->item);
    return *(const bool *)reversed ? -order : order;
}

void list_end(struct list *list)
{
    if (list->rows.count == 0)
        return;
    qsort_r(list->rows.items, list->rows.count, sizeof *list->rows.items, compare_rows,
            &list->reversed);
    /* Of two rows with one key, the selection stays on the one that it was on. */
    if (list->has_key && list->selected < list->rows.count &&
        list->rows.items[list->selected].key == list->selected_key)
        return;
    for (size_t i = 0; list->has_key && i < list->rows.count; i++) {
        if (list->rows.items[i].key == list->selected_key) {
            list->selected = i;
            return;
        }
    }
    list_move(list, 0);
}

const struct row *list_selected(const struct list *list)
{
    return list->selected < list->rows.count ? &list->rows.items[list->selected] : NULL;
}

void list_move(struct list *list, ptrdiff_t rows)
{
    if (list->rows.count == 0)
        return;
    ptrdiff_t wanted = (ptrdiff_t)list->selected + rows;
    list->selected = wanted < 0 ? 0 : (size_t)wanted;
    if (list->selected >= list->rows.count)
        list->selected = list->rows.count - 1;
    list_select_key(list, list->rows.items[list->selected].key);
}

void list_select_key(struct list *list, uint64_t key)
{
    list->has_key = true;
    list->selected_key = key;
}

static bool starts_group(const struct list *list, size_t first, size_t at)
{
    return at == first || list->rows.items[at].group != list->rows.items[at - 1].group;
}

/* The screen rows from the heading above row `first` down to row `last`. */
static int span_height(const struct list *list, size_t first, size_t last, bool spaced)
{
    int height = 0;
    for (size_t at = first; at <= last && height < TALLER_THAN_ANY_SCREEN; at++)
        height += 1 + (starts_group(list, first, at) ? 1 + (spaced && at > first) : 0);
    return height;
}

int list_height(const struct list *list, bool spaced)
{
    return list->rows.count ? span_height(list, 0, list->rows.count - 1, spaced) : 0;
}

/* The earliest row that the screen can start at and still show row `last`. */
static size_t earliest_start(const struct list *list, size_t last, int height, bool spaced)
{
    size_t first = last;
    while (first > 0 && span_height(list, first - 1, last, spaced) <= height)
        first--;
    return first;
}

void list_draw(struct list *list, struct canvas canvas, struct list_painter painter)
{
    size_t earliest = earliest_start(list, list->selected, canvas.height, painter.spaced);
    size_t latest = earliest_start(list, list->rows.count - 1, canvas.height, painter.spaced);
    if (latest > list->selected)
        latest = list->selected;
    if (list->first_shown > latest)
        list->first_shown = latest;
    if (list->first_shown < earliest)
        list->first_shown = earliest;

    size_t first = list->first_shown;
    size_t at = first;
    for (; at < list->rows.count; at++) {
        int y = span_height(list, first, at, painter.spaced) - 1;
        if (y >= canvas.height)
            break;
        if (starts_group(list, first, at))
            painter.heading(canvas_inset(canvas_rows(canvas, y - 1, 1)), &list->rows.items[at],
                            painter.context);
        struct canvas line = canvas_rows(canvas, y, 1);
        if (at == list->selected) {
            line.selected = true;
            draw_repeated(line, 0, 0, line.width, STYLE_PLAIN, " ");
            draw_text(line, 0, 0, STYLE_HEADING, "▌");
        }
        painter.row(canvas_inset(line), &list->rows.items[at], painter.context);
    }
    list->page = at - first;
    if (first > 0)
        draw_text(canvas, canvas.width - 1, 0, STYLE_QUIET, "↑");
    if (at < list->rows.count)
        draw_text(canvas, canvas.width - 1, canvas.height - 1, STYLE_QUIET, "↓");
}

int list_name_width(const struct list *list, struct canvas canvas, int most)
{
    int width = 0;
    for (size_t i = 0; i < list->rows.count && width < most; i++)
        width = larger(width, text_columns(canvas, list->rows.items[i].name));
    return smaller(width, most);
}

void list_free(struct list *list)
{
    vector_free(&list->rows);
    buffer_free(&list->filter);
    *list = (struct list){0};
}
