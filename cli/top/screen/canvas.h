/* A rectangle of the screen to draw text in. Whatever falls outside it is dropped. All text
   is UTF-8 and may be hostile: what the terminal can't show, or would obey, is spelled out. */
#pragma once

#include <stdbool.h>

enum { HEAT_LEVELS = 10 };

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_QUIET,
    STYLE_RULE,
    STYLE_HEADING,
    STYLE_BADGE,
    STYLE_ALERT_BADGE,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_DEVICE,
    /* The rest are for charts. */
    STYLE_BLUE,
    STYLE_GREEN,
    STYLE_PURPLE,
    STYLE_ORANGE,
    STYLE_TRACK,
    STYLE_HEAT, /* the coolest of HEAT_LEVELS */
    STYLE_COUNT = STYLE_HEAT + HEAT_LEVELS,
};

enum palette { PALETTE_NONE, PALETTE_BASIC, PALETTE_RICH };

struct canvas {
    int left;
    int top;
    int width;
    int height;
    bool unicode;
    bool selected; /* drawn as the selected row */
    enum palette palette;
};

/* Finds what the open terminal, its locale and NO_COLOR allow. */
struct canvas canvas_start(void);

/* Blanks the screen and gives all of it, at the size that it has now. */
struct canvas canvas_begin_frame(struct canvas canvas);

/* Parts of a canvas, cut to what it has. */
struct canvas canvas_rows(struct canvas canvas, int first, int count);
struct canvas canvas_columns(struct canvas canvas, int first, int count);
/* One of `count` parts side by side, with a gap between them. */
struct canvas canvas_part(struct canvas canvas, int part, int count);
/* Without the outermost column on each side. */
struct canvas canvas_inset(struct canvas canvas);

int text_columns(struct canvas canvas, const char *text);

/* Both give the column after the text, and end it with an ellipsis if it is too long. */
int draw_text(struct canvas canvas, int x, int y, enum style style, const char *text);
int draw_printf(struct canvas canvas, int x, int y, enum style style, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* Ends just before column `end`, and gives its first column. For figures, which must not be
   cut: text that does not fit is left out. */
int draw_right(struct canvas canvas, int end, int y, enum style style, const char *text);

/* Fits a name in `width` columns by cutting its middle, since names differ at either end. */
int draw_name(struct canvas canvas, int x, int y, int width, enum style style, const char *text);

/* Breaks the text at spaces over the canvas's rows, and gives the number used. */
int draw_paragraph(struct canvas canvas, enum style style, const char *text);

void draw_centered(struct canvas canvas, int y, enum style style, const char *text);
void draw_repeated(struct canvas canvas, int x, int y, int count, enum style style,
                   const char *glyph);

/* A line across row `y`, with a title and a quieter note after it; either may be "". */
void draw_rule(struct canvas canvas, int y, const char *title, const char *note);
/* Draws that line across the top, and gives the room below it, inset. */
struct canvas draw_panel(struct canvas canvas, const char *title, const char *note);

static inline int smaller(int a, int b)
{
    return a < b ? a : b;
}

static inline int larger(int a, int b)
{
    return a > b ? a : b;
}
