/* Gives bodies their headers, and compresses them. */
#include "serve/http/responses.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/utf8.h"

enum { GZIP_WINDOW_BITS = 15 + 16, GZIP_MEMORY_LEVEL = 8, GZIP_STEP_BYTES = 256 << 10 };

static void add_header(struct MHD_Response *response, const char *name, const char *value)
{
    if (MHD_add_response_header(response, name, value) != MHD_YES)
        out_of_memory();
}

static struct MHD_Response *response_of(struct buffer *body, const char *content_type)
{
    size_t length = body->length;
    struct MHD_Response *response = must_have(
        MHD_create_response_from_buffer_with_free_callback(length, buffer_take(body), free));
    add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    add_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    return response;
}

enum MHD_Result answer_line(struct MHD_Connection *connection, unsigned status, const char *line)
{
    struct buffer body = {0};
    buffer_append_printable(&body, line);
    buffer_append_char(&body, '\n');
    struct MHD_Response *response = response_of(&body, "text/plain; charset=utf-8");
    add_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

struct MHD_Response *response_of_page(enum page page, struct buffer *body, bool is_gzipped)
{
    static const char *const types[PAGE_COUNT] = {
        [PAGE_PROMETHEUS] = "text/plain; version=0.0.4; charset=utf-8",
        [PAGE_OPENMETRICS] = "application/openmetrics-text; version=1.0.0; charset=utf-8",
        [PAGE_PROTOBUF] = ("application/vnd.google.protobuf; "
                           "proto=io.prometheus.client.MetricFamily; encoding=delimited"),
        [PAGE_SNAPSHOT] = "application/json",
    };
    struct MHD_Response *response = response_of(body, types[page]);
    add_header(response, MHD_HTTP_HEADER_VARY, "Accept, Accept-Encoding");
    if (is_gzipped)
        add_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    return response;
}

/* Metrics repeat themselves so much that the fastest level gets nearly all there is. */
void gzip(const struct buffer *plain, struct buffer *out)
{
    z_stream stream = {.next_in = (const Bytef *)buffer_text(plain)};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    for (int result = Z_OK; result != Z_STREAM_END;) {
        if (!buffer_reserve(out, GZIP_STEP_BYTES))
            out_of_memory();
        size_t left = plain->length - stream.total_in;
        stream.avail_in = left < GZIP_STEP_BYTES ? (uInt)left : GZIP_STEP_BYTES;
        stream.next_out = (Bytef *)out->data + out->length;
        stream.avail_out = GZIP_STEP_BYTES;
        result = deflate(&stream, left <= GZIP_STEP_BYTES ? Z_FINISH : Z_NO_FLUSH);
        out->length += GZIP_STEP_BYTES - stream.avail_out;
        out->data[out->length] = '\0';
    }
    (void)deflateEnd(&stream);
}
