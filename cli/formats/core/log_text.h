/* Undoes what a terminal, a CI service or a web page adds to a program's output. */
#pragma once

#include <stdio.h>

#include "formats/core/lines.h"
#include "util/error.h"

/* Decodes the bytes in place, and removes colour codes, the timestamps before lines and
   no-break spaces. Every line stays, so that messages can give its number in the file. */
bool log_text_prepare(struct buffer *text, struct error *error);

/* A log's "[INFO]" does not. */
bool log_text_starts_as_json(const char *text);

/* Takes off `rest` all up to the end of the next JSON document that has lines of its own. */
bool log_text_take_json(struct span *rest, struct span *json);

/* A large file as runs of whole lines, so that a reader that works line by line needs memory
   for its results and not for the text around them. The caller releases both fields. */
struct text_parts {
    FILE *file;
    struct buffer text; /* the part in hand */
};

/* False unless it is a regular file of several parts, and within the limit on size. */
bool text_parts_open(struct text_parts *parts, const char *path);

/* Reads the next part, as log_text_prepare leaves it. */
bool text_parts_next(struct text_parts *parts, struct error *error);
