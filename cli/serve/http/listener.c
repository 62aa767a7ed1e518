/* Parses an address and binds to it. */
#include "serve/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>

#include "util/text.h"
#include "util/units.h"

/* Cuts `address` in place. */
static bool split_address(char *address, const char **host, const char **port, struct error *error)
{
    char *colon = strrchr(address, ':');
    *host = colon ? address : "127.0.0.1";
    *port = colon ? colon + 1 : address;
    uint64_t number;
    if (!parse_count(*port, &number, error) || number > UINT16_MAX || strchr(address, '/'))
        return fail(error, "expected HOST:PORT with a port up to 65535, "
                           "as in " DEFAULT_LISTEN_ADDRESS);
    if (!colon)
        return true;
    if (colon == address)
        return fail(error,
                    "name the host: 127.0.0.1%s for this machine alone, "
                    "or 0.0.0.0%s for the whole network",
                    colon, colon);
    *colon = '\0';
    if (address[0] == '[' && colon[-1] == ']') {
        colon[-1] = '\0';
        *host = address + 1;
    } else if (strchr(address, ':')) {
        return fail(error, "put an IPv6 address in brackets, as in [::1]:%s", *port);
    }
    return true;
}

static bool bind_to(struct listener *listener, const struct addrinfo *place, struct error *error)
{
    int descriptor = listener->socket =
        socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Without SO_REUSEADDR a restart would have to wait for the old connections to expire. */
    if (descriptor >= 0 &&
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(descriptor, place->ai_addr, place->ai_addrlen) == 0 &&
        listen(descriptor, SOMAXCONN) == 0) {
        struct sockaddr_storage bound = {0};
        socklen_t size = sizeof bound;
        char host[64] = "?";
        char port[8] = "?";
        if (getsockname(listener->socket, (struct sockaddr *)&bound, &size) == 0)
            (void)getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                              NI_NUMERICHOST | NI_NUMERICSERV);
        (void)snprintf(listener->address, sizeof listener->address,
                       bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
        return true;
    }
    if (errno == EADDRINUSE)
        return fail(error, "the port is already in use; stop the program or the other tare serve "
                           "that has it, or choose another with --listen");
    return fail(error, "%s", strerror(errno));
}

static bool resolve_and_bind(struct listener *listener, const char *host, const char *port,
                             struct error *error)
{
    struct addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *places = NULL;
    int result = getaddrinfo(host, port, &wanted, &places);
    if (result != 0)
        return fail(error, "%s", gai_strerror(result));
    /* "localhost" may have both kinds of address, and every client tries IPv4. */
    const struct addrinfo *place = places;
    while (place->ai_family != AF_INET && place->ai_next)
        place = place->ai_next;
    bool done = bind_to(listener, place->ai_family == AF_INET ? place : places, error);
    freeaddrinfo(places);
    return done;
}

bool listener_open(struct listener *listener, const char *address, struct error *error)
{
    OWNED char *copy = copy_text(address);
    const char *host;
    const char *port;
    return (split_address(copy, &host, &port, error) &&
            resolve_and_bind(listener, host, port, error)) ||
           fail_within(error, "can't listen on \"%s\"", address);
}
