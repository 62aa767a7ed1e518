/* The frame of an HTML page that stands alone: nothing fetched, and no script but our own. */
#pragma once

#include "report/model/sheet.h"

/* Opens the page and its banner. `tone` is a class of the style sheet, and `sign` a symbol
   that says the same without colour. `name` may be NULL. The caller closes the <header>. */
void page_begin(struct buffer *out, const char *tone, const char *sign, const char *heading,
                const char *name);
/* The script that draws the flame graphs above it. */
void page_script(struct buffer *out);

void page_end(struct buffer *out);

/* Writes <TAG ATTRIBUTES>TEXT</TAG> from "TAG ATTRIBUTES", with the text escaped. */
void page_element(struct buffer *out, const char *opening, const char *text);

/* A sentence, given its final stop; one of several lines keeps them. */
void page_sentence(struct buffer *out, const char *opening, const char *sentence);

/* A list of sentences that stand for `count` in all; nothing if there are none. */
void page_list(struct buffer *out, const char *class_name, const struct text_list *sentences,
               size_t count);

/* A closed section that holds a table, which is freed; nothing if that has no rows. */
void page_fold(struct buffer *out, const char *title, struct sheet sheet);

/* A row's name: the cell if there is one, and the metric. */
void page_name(struct buffer *out, const char *cell, const char *metric);
