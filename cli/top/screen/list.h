/* A view's rows: filtered, sorted and scrolled, with a selection that stays on its row while
   others come and go. */
#pragma once

#include <stdint.h>

#include "top/screen/canvas.h"
#include "util/memory.h"

struct row {
    const char *name; /* what the filter looks in; it must last until the rows are offered afresh */
    uint64_t key;     /* the same for the same thing in every reading */
    size_t item;      /* for the view to find the thing by */
    size_t owner;     /* the same, where the thing belongs to one of several */
    unsigned group;   /* rows of one group stay together, under one heading */
    double order;     /* the greatest comes first and NaN last; ties go by name */
};

/* Zero-initialise to use. */
struct list {
    VECTOR(struct row) rows;
    size_t offered; /* rows before the filter */
    size_t selected;
    size_t first_shown;
    size_t page; /* rows on the screen when it was last drawn */
    bool has_key;
    uint64_t selected_key;
    struct buffer filter;
    size_t sort; /* which of the view's orders */
    bool reversed;
};

/* A key for the thing with that name among those of `owner`, itself a key or any number. */
static inline uint64_t row_key(uint64_t owner, const char *name)
{
    return hash_bytes(name, strlen(name), owner);
}

/* Keeps the row if its name has every word of the filter, in any case. */
void list_offer(struct list *list, struct row row);
void list_end(struct list *list);

/* NULL if there are no rows. */
const struct row *list_selected(const struct list *list);
void list_move(struct list *list, ptrdiff_t rows);
/* Takes effect at the next list_end. */
void list_select_key(struct list *list, uint64_t key);

/* The screen rows that all of it would take, with headings. */
int list_height(const struct list *list, bool spaced);

/* Each call gets a canvas of one row, between the selection mark and the scroll marks. */
struct list_painter {
    void (*heading)(struct canvas line, const struct row *first, const void *context);
    void (*row)(struct canvas line, const struct row *row, const void *context);
    const void *context;
    bool spaced; /* a blank line between groups */
};
/* The list must have a row. */
void list_draw(struct list *list, struct canvas canvas, struct list_painter painter);

/* The columns of the widest name, counted no further than `most`. */
int list_name_width(const struct list *list, struct canvas canvas, int most);

void list_free(struct list *list);
