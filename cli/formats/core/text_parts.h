/* Gives a large file as runs of whole lines, so that a reader that works line by line needs
   memory for its results and not for the text around them. */
#ifndef TARE_FORMATS_CORE_TEXT_PARTS_H
#define TARE_FORMATS_CORE_TEXT_PARTS_H

#include <stdio.h>

#include "base/buffer.h"
#include "util/error.h"

struct text_parts {
    FILE *file;
    size_t bytes_left;
    struct buffer text; /* the part in hand */
    struct buffer held; /* the start of the next */
};

/* False, with nothing to close, unless it is a regular file of several parts and within the
   limit on size, whose lines can be told apart without decoding it. */
bool text_parts_open(struct text_parts *parts, const char *path);

/* Reads the next part, as log_text_prepare leaves it. */
bool text_parts_next(struct text_parts *parts, struct error *error);
void text_parts_close(struct text_parts *parts);

#endif
