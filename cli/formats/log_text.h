/* Undoes what a terminal or a CI service adds to a program's output. */
#ifndef TARE_FORMATS_LOG_TEXT_H
#define TARE_FORMATS_LOG_TEXT_H

#include "support/buffer.h"

/* Removes colour codes, and the timestamps before lines, in place. Every line stays, so
   that messages can give its number in the file. */
void log_text_clean(struct buffer *text);

/* Finds a JSON document that starts and ends on lines of its own, at or after `from`. */
bool log_text_find_json(const char *text, size_t from, size_t *start, size_t *end);

#endif
