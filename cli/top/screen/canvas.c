/* Styles and text, through ncurses. */
#include "top/screen/canvas.h"

#include <curses.h>
#include <langinfo.h>
#include <wchar.h>

#include "base/utf8.h"
#include "util/text.h"

enum { DEFAULT = -1, SELECTED_TEXT = 255, SELECTED_GROUND = 238, MOST_GLYPHS = 4096, PART_GAP = 4 };

/* Text keeps to the terminal's own eight colours where it can, so as to suit any theme. */
static const struct look {
    short basic;
    short rich;
    attr_t attributes;
} looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {DEFAULT, DEFAULT, A_NORMAL},
    [STYLE_STRONG] = {DEFAULT, DEFAULT, A_BOLD},
    [STYLE_QUIET] = {DEFAULT, 245, A_NORMAL},
    [STYLE_RULE] = {COLOR_BLUE, 240, A_NORMAL},
    [STYLE_HEADING] = {COLOR_CYAN, COLOR_CYAN, A_BOLD},
    [STYLE_BADGE] = {COLOR_CYAN, COLOR_CYAN, A_BOLD | A_REVERSE},
    [STYLE_ALERT_BADGE] = {COLOR_YELLOW, COLOR_YELLOW, A_BOLD | A_REVERSE},
    [STYLE_GOOD] = {COLOR_GREEN, COLOR_GREEN, A_NORMAL},
    [STYLE_WARNING] = {COLOR_YELLOW, COLOR_YELLOW, A_NORMAL},
    [STYLE_BAD] = {COLOR_RED, COLOR_RED, A_BOLD},
    [STYLE_DEVICE] = {COLOR_MAGENTA, COLOR_MAGENTA, A_BOLD},
    [STYLE_BLUE] = {COLOR_CYAN, 74, A_NORMAL},
    [STYLE_GREEN] = {COLOR_GREEN, 72, A_NORMAL},
    [STYLE_PURPLE] = {COLOR_MAGENTA, 140, A_NORMAL},
    [STYLE_ORANGE] = {COLOR_YELLOW, 215, A_NORMAL},
    [STYLE_TRACK] = {DEFAULT, 239, A_NORMAL},
    [STYLE_HEAT] = {COLOR_BLUE, 53, A_NORMAL},
    {COLOR_BLUE, 54, A_NORMAL},
    {COLOR_BLUE, 91, A_NORMAL},
    {COLOR_MAGENTA, 126, A_NORMAL},
    {COLOR_MAGENTA, 161, A_NORMAL},
    {COLOR_RED, 167, A_NORMAL},
    {COLOR_RED, 203, A_NORMAL},
    {COLOR_RED, 209, A_NORMAL},
    {COLOR_YELLOW, 215, A_NORMAL},
    {COLOR_YELLOW, 222, A_NORMAL},
};

/* What stands for each of the dashboard's own characters outside a UTF-8 locale. */
static const wchar_t fancy[] = L"µ…─│├└·▌●○↑↓←→━▁▂▃▄▅▆▇█░▒▓";
static const char plain[] = "u~-||`.>*o^v<>=_.,:=+*#:+*";

struct glyphs {
    wchar_t items[MOST_GLYPHS];
    int count;
    int width;
};

static short pair_of(enum style style, bool selected)
{
    return (short)(1 + style + (selected ? STYLE_COUNT : 0));
}

struct canvas canvas_start(void)
{
    struct canvas canvas = {.unicode = text_equals(nl_langinfo(CODESET), "UTF-8")};
    const char *no_color = getenv("NO_COLOR");
    if ((no_color && *no_color) || !has_colors() || start_color() == ERR ||
        use_default_colors() == ERR)
        return canvas;
    canvas.palette = COLORS == 256 ? PALETTE_RICH : PALETTE_BASIC;
    for (enum style style = STYLE_PLAIN; style < STYLE_COUNT; style++) {
        const struct look *look = &looks[style];
        bool rich = canvas.palette == PALETTE_RICH;
        init_pair(pair_of(style, false), (short)(rich ? look->rich : look->basic), DEFAULT);
        if (rich)
            init_pair(pair_of(style, true),
                      (short)(look->rich == DEFAULT ? SELECTED_TEXT : look->rich), SELECTED_GROUND);
    }
    return canvas;
}

struct canvas canvas_begin_frame(struct canvas canvas)
{
    erase();
    canvas.width = COLS;
    canvas.height = LINES;
    return canvas;
}

struct canvas canvas_rows(struct canvas canvas, int first, int count)
{
    first = larger(first, 0);
    canvas.top += first;
    canvas.height = larger(smaller(count, canvas.height - first), 0);
    return canvas;
}

struct canvas canvas_columns(struct canvas canvas, int first, int count)
{
    first = larger(first, 0);
    canvas.left += first;
    canvas.width = larger(smaller(count, canvas.width - first), 0);
    return canvas;
}

struct canvas canvas_part(struct canvas canvas, int part, int count)
{
    int first = (canvas.width + PART_GAP) * part / count;
    int end = (canvas.width + PART_GAP) * (part + 1) / count - PART_GAP;
    return canvas_columns(canvas, first, end - first);
}

struct canvas canvas_inset(struct canvas canvas)
{
    return canvas_columns(canvas, 1, canvas.width - 2);
}

static void use_style(struct canvas canvas, enum style style)
{
    attr_t attributes = looks[style].attributes;
    short pair = 0;
    if (canvas.selected && style == STYLE_TRACK)
        style = STYLE_QUIET;
    if (canvas.selected && canvas.palette != PALETTE_RICH)
        attributes |= A_REVERSE;
    else if (canvas.palette != PALETTE_NONE)
        pair = pair_of(style, canvas.selected && canvas.palette == PALETTE_RICH);
    attr_set(attributes, pair, NULL);
}

static void add_glyph(struct glyphs *glyphs, wchar_t glyph)
{
    if (glyphs->count == MOST_GLYPHS)
        return;
    glyphs->items[glyphs->count++] = glyph;
    glyphs->width += wcwidth(glyph);
}

static void add_character(struct canvas canvas, struct glyphs *glyphs, uint32_t code_point)
{
    wchar_t glyph = (wchar_t)code_point;
    /* A combining mark needs something before it to sit on. */
    if (code_point < 0x80 || (canvas.unicode && wcwidth(glyph) >= (glyphs->count == 0))) {
        add_glyph(glyphs, glyph);
        return;
    }
    const wchar_t *known = wcschr(fancy, glyph);
    if (known) {
        add_glyph(glyphs, plain[known - fancy]);
        return;
    }
    char spelled[16];
    (void)snprintf(spelled, sizeof spelled, code_point > 0xffff ? "\\U%08x" : "\\u%04x",
                   code_point);
    for (const char *letter = spelled; *letter; letter++)
        add_glyph(glyphs, *letter);
}

static void shape(struct canvas canvas, const char *text, struct glyphs *glyphs)
{
    SCOPED(buffer) printable = {0};
    buffer_append_printable(&printable, text);
    glyphs->count = glyphs->width = 0;
    uint32_t code_point;
    for (size_t at = 0, size;
         (size = utf8_decode(buffer_text(&printable) + at, printable.length - at, &code_point));
         at += size)
        add_character(canvas, glyphs, code_point);
}

/* The number of glyphs from `first` that fit in `width` columns. */
static int fitting(const struct glyphs *glyphs, int first, int width)
{
    int end = first;
    while (end < glyphs->count && (width -= wcwidth(glyphs->items[end])) >= 0)
        end++;
    return end - first;
}

/* The glyphs must fit. */
static int put(struct canvas canvas, int x, int y, const wchar_t *glyphs, int count)
{
    if (count > 0 && x >= 0 && y >= 0 && y < canvas.height)
        mvaddnwstr(canvas.top + y, canvas.left + x, glyphs, count);
    return x + wcswidth(glyphs, (size_t)count);
}

/* Where the glyphs from `first` are too many, keeps `tail` columns of their end. */
static int put_within(struct canvas canvas, int x, int y, int width, const struct glyphs *glyphs,
                      int first, int tail)
{
    if (width <= 0)
        return x;
    if (first + fitting(glyphs, first, width) == glyphs->count)
        return put(canvas, x, y, glyphs->items + first, glyphs->count - first);
    x = put(canvas, x, y, glyphs->items + first, fitting(glyphs, first, width - 1 - tail));
    x = put(canvas, x, y, canvas.unicode ? L"…" : L"~", 1);
    int start = glyphs->count;
    while (tail > 0 && (tail -= wcwidth(glyphs->items[start - 1])) >= 0)
        start--;
    return put(canvas, x, y, glyphs->items + start, glyphs->count - start);
}

int text_columns(struct canvas canvas, const char *text)
{
    int plain_bytes = 0;
    while (plain_bytes < MOST_GLYPHS && text[plain_bytes] >= ' ' && text[plain_bytes] <= '~')
        plain_bytes++;
    if (!text[plain_bytes])
        return plain_bytes;
    struct glyphs glyphs;
    shape(canvas, text, &glyphs);
    return glyphs.width;
}

int draw_text(struct canvas canvas, int x, int y, enum style style, const char *text)
{
    struct glyphs glyphs;
    shape(canvas, text, &glyphs);
    use_style(canvas, style);
    return put_within(canvas, x, y, canvas.width - x, &glyphs, 0, 0);
}

int draw_printf(struct canvas canvas, int x, int y, enum style style, const char *format, ...)
{
    SCOPED(buffer) text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    return draw_text(canvas, x, y, style, buffer_text(&text));
}

int draw_right(struct canvas canvas, int end, int y, enum style style, const char *text)
{
    int x = end - text_columns(canvas, text);
    if (x < 0 || end > canvas.width)
        return end;
    draw_text(canvas, x, y, style, text);
    return x;
}

int draw_name(struct canvas canvas, int x, int y, int width, enum style style, const char *text)
{
    struct glyphs glyphs;
    shape(canvas, text, &glyphs);
    use_style(canvas, style);
    width = smaller(width, canvas.width - x);
    return put_within(canvas, x, y, width, &glyphs, 0, width * 2 / 5);
}

int draw_paragraph(struct canvas canvas, enum style style, const char *text)
{
    struct glyphs glyphs;
    shape(canvas, text, &glyphs);
    use_style(canvas, style);
    int y = 0;
    for (int at = 0; at < glyphs.count && y < canvas.height; y++) {
        int count = fitting(&glyphs, at, canvas.width);
        if (at + count == glyphs.count || y == canvas.height - 1) {
            put_within(canvas, 0, y, canvas.width, &glyphs, at, 0);
            return y + 1;
        }
        int space = count;
        while (space > 0 && glyphs.items[at + space] != ' ')
            space--;
        put(canvas, 0, y, glyphs.items + at, space ? space : count);
        at += space ? space + 1 : count;
    }
    return y;
}

void draw_centered(struct canvas canvas, int y, enum style style, const char *text)
{
    draw_text(canvas, larger((canvas.width - text_columns(canvas, text)) / 2, 0), y, style, text);
}

void draw_repeated(struct canvas canvas, int x, int y, int count, enum style style,
                   const char *glyph)
{
    struct glyphs glyphs;
    shape(canvas, glyph, &glyphs);
    use_style(canvas, style);
    for (int end = smaller(x + count, canvas.width); x < end; x++)
        put(canvas, x, y, glyphs.items, 1);
}

void draw_rule(struct canvas canvas, int y, const char *title, const char *note)
{
    draw_repeated(canvas, 0, y, canvas.width, STYLE_RULE, "─");
    if (!*title)
        return;
    int x = draw_text(canvas, 1, y, STYLE_PLAIN, " ");
    x = draw_name(canvas, x, y, canvas.width - 4, STYLE_STRONG, title);
    x = draw_text(canvas, x, y, STYLE_PLAIN, " ");
    if (*note && x + text_columns(canvas, note) + 2 < canvas.width)
        draw_printf(canvas, x, y, STYLE_QUIET, " %s ", note);
}

struct canvas draw_panel(struct canvas canvas, const char *title, const char *note)
{
    draw_rule(canvas, 0, title, note);
    return canvas_inset(canvas_rows(canvas, 1, canvas.height));
}
