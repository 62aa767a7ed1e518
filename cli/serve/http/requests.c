/* Routes each request, and makes each page once for all who wait for it. */
#include "serve/http/requests.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "os/seconds.h"
#include "serve/http/negotiate.h"
#include "serve/http/responses.h"

enum {
    /* Dropped clients count against libmicrohttpd's own limit until it has closed them. */
    CLOSING_CLIENTS = 32,
    /* Else the kernel would take megabytes of a page for each client that never reads. */
    KERNEL_UNSENT_BYTES = 128 << 10,
};

static struct client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result wait_for_page(struct requests *requests, struct MHD_Connection *connection,
                                     enum page page)
{
    struct client *client = client_of(connection);
    client->waiting = true;
    client->page = page;
    client->gzip = accepts_gzip(header(connection, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    requests->waiting_count++;
    requests->events++;
    MHD_suspend_connection(connection);
    return MHD_YES;
}

static enum MHD_Result route(struct requests *requests, struct MHD_Connection *connection,
                             const char *path)
{
    if (text_equals(path, "/metrics")) {
        /* For clients that can't be told what to accept, as Prometheus 2.42 can't. */
        const char *format =
            MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "format");
        static const char *const formats[PAGE_COUNT] = {[PAGE_PROMETHEUS] = "prometheus",
                                                        [PAGE_OPENMETRICS] = "openmetrics",
                                                        [PAGE_PROTOBUF] = "protobuf"};
        size_t page = format ? text_find(formats, format)
                             : preferred_page(header(connection, MHD_HTTP_HEADER_ACCEPT));
        if (page == NAME_NOT_FOUND)
            return answer_line(connection, MHD_HTTP_BAD_REQUEST,
                               "format must be prometheus, openmetrics or protobuf");
        return wait_for_page(requests, connection, (enum page)page);
    }
    if (text_equals(path, "/snapshot.json"))
        return wait_for_page(requests, connection, PAGE_SNAPSHOT);
    if (!text_equals(path, "/healthz"))
        return answer_line(connection, MHD_HTTP_NOT_FOUND,
                           "not found; there are /metrics, /snapshot.json and /healthz");
    if (requests->collector->failing)
        return answer_line(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "can't read the segment folder");
    return answer_line(connection, MHD_HTTP_OK, "ok");
}

/* Called when the headers have come, and again when the whole request has. An answer at
   the first call closes the connection, and so no body is ever read. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **request_state)
{
    (void)version, (void)upload, (void)upload_size;
    if (*request_state)
        return route(context, connection, path);
    if (!text_equals(method, MHD_HTTP_METHOD_GET) && !text_equals(method, MHD_HTTP_METHOD_HEAD))
        return answer_line(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD work here");
    const char *length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING) ||
        (length && length[strspn(length, "0")]))
        return answer_line(connection, MHD_HTTP_CONTENT_TOO_LARGE, "a request may have no body");
    *request_state = context;
    return MHD_YES;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **request_state,
                           enum MHD_RequestTerminationCode reason)
{
    (void)context, (void)request_state, (void)reason;
    client_set_body(client_of(connection), 0, 0);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode change)
{
    struct requests *requests = context;
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
        clients_remove(&requests->clients, *client);
        return;
    }
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    (void)setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){KERNEL_UNSENT_BYTES},
                     sizeof(int));
    *client = clients_add(&requests->clients, connection, socket);
    requests->events++;
}

struct MHD_Daemon *requests_start(struct requests *requests, int listening_socket,
                                  unsigned idle_seconds)
{
    struct MHD_OptionItem limits[] = {
        {MHD_OPTION_LISTEN_SOCKET, listening_socket, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)requests->clients.limit + CLOSING_CLIENTS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, MOST_REQUEST_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    return MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request,
                            requests, MHD_OPTION_ARRAY, limits, MHD_OPTION_NOTIFY_CONNECTION,
                            on_connection, requests, MHD_OPTION_NOTIFY_COMPLETED, on_request_end,
                            requests, MHD_OPTION_END);
}

static bool waits_for(const struct client *client, enum page page, bool gzipped)
{
    return client->waiting && client->page == page && client->gzip == gzipped;
}

static bool is_wanted(const struct requests *requests, enum page page, bool gzipped)
{
    VECTOR_EACH (client, &requests->clients.list)
        if (waits_for(*client, page, gzipped))
            return true;
    return false;
}

static void resume(struct client *client)
{
    client->waiting = false;
    MHD_resume_connection(client->connection);
}

static void hand_out(struct requests *requests, enum page page, struct buffer *body, bool gzipped)
{
    size_t bytes = body->length;
    struct MHD_Response *response = response_of_page(page, body, gzipped);
    requests->last_body_number++;
    VECTOR_EACH (client, &requests->clients.list) {
        if (!waits_for(*client, page, gzipped))
            continue;
        (void)MHD_queue_response((*client)->connection, MHD_HTTP_OK, response);
        client_set_body(*client, requests->last_body_number, bytes);
        resume(*client);
    }
    MHD_destroy_response(response);
}

static void answer_with_page(struct requests *requests, enum page page, double began)
{
    bool gzipped = is_wanted(requests, page, true);
    if (!gzipped && !is_wanted(requests, page, false))
        return;
    struct buffer plain = {0};
    size_t *last_bytes = &requests->last_page_bytes[page];
    (void)buffer_reserve(&plain, *last_bytes + *last_bytes / 16);
    page_write(page, requests->collector, &requests->options, began, &plain);
    *last_bytes = plain.length;
    if (gzipped) {
        struct buffer packed = {0};
        gzip(&plain, &packed);
        hand_out(requests, page, &packed, true);
    }
    hand_out(requests, page, &plain, false);
}

void requests_answer_waiting(struct requests *requests)
{
    if (requests->waiting_count == 0)
        return;
    requests->waiting_count = 0;
    double began = monotonic_seconds();
    struct error error;
    if (collector_refresh(requests->collector, &error)) {
        for (unsigned page = 0; page < PAGE_COUNT; page++)
            answer_with_page(requests, (enum page)page, began);
        clients_limit_unsent(&requests->clients);
        return;
    }
    VECTOR_EACH (client, &requests->clients.list) {
        if (!(*client)->waiting)
            continue;
        (void)answer_line((*client)->connection, MHD_HTTP_SERVICE_UNAVAILABLE, error.message);
        resume(*client);
    }
}
