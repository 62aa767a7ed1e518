/* HTTP responses, for libmicrohttpd to send. */
#pragma once

#include <microhttpd.h>

#include "serve/http/pages.h"

/* Queues a line of plain text. */
enum MHD_Result answer_line(struct MHD_Connection *connection, unsigned status, const char *line);

/* Takes over the body's memory. The caller destroys the response once it is queued. */
struct MHD_Response *response_of_page(enum page page, struct buffer *body, bool is_gzipped);

void gzip(const struct buffer *plain, struct buffer *out);
