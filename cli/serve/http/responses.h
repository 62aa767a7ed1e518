/* HTTP responses, for libmicrohttpd to send. The caller destroys each once it is queued. */
#pragma once

#include <microhttpd.h>

#include "serve/http/pages.h"

/* A line of plain text. */
struct MHD_Response *response_of_line(const char *line);

/* Takes over the body's memory. */
struct MHD_Response *response_of_page(enum page page, struct buffer *body, bool is_gzipped);

void gzip(const struct buffer *plain, struct buffer *out);
