/* Undoes what a terminal, a CI service or a web page adds to a program's output. */
#ifndef TARE_FORMATS_CORE_LOG_TEXT_H
#define TARE_FORMATS_CORE_LOG_TEXT_H

#include "base/buffer.h"
#include "util/error.h"

/* Decodes the bytes in place, and removes colour codes, the timestamps before lines and
   no-break spaces. Every line stays, so that messages can give its number in the file. */
bool log_text_prepare(struct buffer *text, struct error *error);

/* A log's "[INFO]" does not. */
bool log_text_starts_as_json(const char *text);

/* Finds a JSON document that starts and ends on lines of its own, at or after `from`. */
bool log_text_find_json(const char *text, size_t from, size_t *start, size_t *end);

#endif
