/* Keeps users' names as text in marked-up output. Control characters and invalid bytes are
   spelled out first, as they are for the terminal. */
#pragma once

#include "base/buffer.h"

/* For the text or a double-quoted attribute of HTML and XML. */
void buffer_append_xml(struct buffer *out, const char *text);

/* The same, but line breaks stay what they are. */
void buffer_append_xml_lines(struct buffer *out, const char *text);

/* For one line or table field of GitHub's or GitLab's Markdown, but not the start of a line. */
void buffer_append_markdown(struct buffer *out, const char *text);
