/* The event loop: signals, connections, and the collector's tick. */
#include "serve/server.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/utf8.h"
#include "os/seconds.h"
#include "os/signals.h"
#include "serve/http/listener.h"
#include "serve/http/requests.h"
#include "util/file.h"

enum {
    TICK_SECONDS = 1,
    FAREWELL_SECONDS = 2,  /* for the pages that are on their way at a stop */
    OWN_DESCRIPTORS = 64,  /* kept back from clients, for segments and closing connections */
    GATHERING_ROUNDS = 32, /* libmicrohttpd accepts only a few connections in each */
};

struct server {
    struct requests requests;
    struct MHD_Daemon *daemon;
    struct pusher *pusher; /* or NULL */
    int signals;
};

static size_t client_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= MOST_CLIENTS + OWN_DESCRIPTORS)
        return MOST_CLIENTS;
    return limit.rlim_cur > OWN_DESCRIPTORS + 4 ? limit.rlim_cur - OWN_DESCRIPTORS : 4;
}

/* Gives whether a stop signal has come. */
static bool wait_for_events(const struct server *server, double until)
{
    double milliseconds = ceil(fmax(until - monotonic_seconds(), 0) * 1000);
    MHD_UNSIGNED_LONG_LONG wanted;
    if (MHD_get_timeout(server->daemon, &wanted) == MHD_YES)
        milliseconds = fmin(milliseconds, (double)wanted);
    struct pollfd sources[] = {
        {.fd = server->signals, .events = POLLIN},
        {.fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
         .events = POLLIN},
    };
    if (server->pusher)
        return pusher_wait(server->pusher, sources[0].fd, sources[1].fd, (int)milliseconds);
    return poll(sources, COUNT_OF(sources), (int)milliseconds) > 0 && sources[0].revents;
}

/* Takes in all that has arrived before it reads the folder. */
static void handle_events(struct server *server)
{
    struct requests *requests = &server->requests;
    for (unsigned round = 0; round < GATHERING_ROUNDS; round++) {
        uint64_t events = requests->events;
        (void)MHD_run(server->daemon);
        if (requests->events == events)
            break;
    }
    if (requests->waiting_count == 0)
        return;
    requests_answer_waiting(requests);
    (void)MHD_run(server->daemon);
}

static bool is_sending(const struct server *server)
{
    VECTOR_EACH (client, &server->requests.clients.list)
        if ((*client)->body_number || (*client)->waiting)
            return true;
    return false;
}

/* Lets those who have asked get their answers. */
static void say_farewell(struct server *server)
{
    server->signals = -1;
    server->pusher = NULL;
    handle_events(server);
    close_if_open(&(int){MHD_quiesce_daemon(server->daemon)});
    double deadline = monotonic_seconds() + FAREWELL_SECONDS;
    while (is_sending(server) && monotonic_seconds() < deadline) {
        (void)wait_for_events(server, server->requests.waiting_count ? 0 : deadline);
        handle_events(server);
    }
    requests_answer_waiting(&server->requests);
}

static bool serve(const struct server_settings *settings, struct collector *collector,
                  struct listener *listener, struct pusher *pusher, struct error *error)
{
    OWNED_FD int signals = signals_open_stops();
    struct server server = {
        .requests = {.collector = collector,
                     .options = settings->pages,
                     .clients = {.limit = client_limit()}},
        .pusher = pusher,
        .signals = signals,
    };
    if (pusher)
        pusher_attach(pusher, collector, &server.requests.options);
    if (server.signals < 0)
        return fail_errno(error, "can't wait for signals");
    server.daemon =
        requests_start(&server.requests, listener->socket, (unsigned)ceil(settings->idle_seconds));
    if (!server.daemon)
        return fail_errno(error, "can't start the HTTP server");
    listener->socket = -1;
    SCOPED(buffer) line = {0};
    buffer_append_printable(&line, settings->folder);
    (void)fprintf(stderr, "Serving %s at http://%s/metrics\n", buffer_text(&line),
                  listener->address);

    double tick_due = 0;
    while (!wait_for_events(&server, server.requests.waiting_count ? 0 : tick_due)) {
        handle_events(&server);
        if (pusher)
            pusher_work(pusher);
        if (monotonic_seconds() < tick_due)
            continue;
        clients_drop_idle(&server.requests.clients, settings->idle_seconds);
        collector_tick(collector);
        tick_due = monotonic_seconds() + TICK_SECONDS;
    }
    say_farewell(&server);
    MHD_stop_daemon(server.daemon);
    vector_free(&server.requests.clients.list);
    bool saved = collector_finish(collector, error);
    struct error unsent;
    if (!pusher || pusher_finish(pusher, &unsent))
        return saved;
    if (!saved)
        error_print(error);
    return fail(error, "%s", unsent.message);
}

bool server_run(const struct server_settings *settings, struct error *error)
{
    /* The port first: once the folder is taken, processes leave their segments in it. */
    struct listener listener = {.socket = -1};
    SCOPED(collector) collector = {0};
    SCOPED(pusher) pusher = {0};
    const char *url = settings->push.receiver.url;
    bool done = (!url || pusher_open(&pusher, &settings->push, error)) &&
                listener_open(&listener, settings->address, error) &&
                collector_open(&collector, settings->folder, error) &&
                serve(settings, &collector, &listener, url ? &pusher : NULL, error);
    close_if_open(&listener.socket);
    return done;
}
