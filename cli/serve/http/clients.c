/* Chooses which clients to drop. */
#include "serve/http/clients.h"

#include <sys/socket.h>

#include "os/seconds.h"

/* libmicrohttpd sees the end of the stream, and closes the connection in its own time. */
static void drop(struct client *client)
{
    (void)shutdown(client->socket, SHUT_RDWR);
    client->dropped = true;
    client->body_number = 0;
}

struct client *clients_add(struct clients *clients, struct MHD_Connection *connection, int socket)
{
    size_t open_count = 0;
    struct client *first = NULL;
    VECTOR_EACH (item, &clients->list) {
        struct client *other = *item;
        open_count += !other->dropped;
        if (!other->dropped && !other->waiting && (!first || other->since < first->since))
            first = other;
    }
    if (first && open_count >= clients->limit)
        drop(first);

    struct client *client = allocate(1, sizeof *client);
    *client =
        (struct client){.connection = connection, .socket = socket, .since = monotonic_seconds()};
    *vector_push(&clients->list) = client;
    return client;
}

void clients_remove(struct clients *clients, struct client *client)
{
    for (size_t i = 0; i < clients->list.count; i++)
        if (clients->list.items[i] == client)
            clients->list.items[i] = clients->list.items[--clients->list.count];
    free(client);
}

void client_set_body(struct client *client, uint64_t number, size_t bytes)
{
    client->body_number = number;
    client->body_bytes = bytes;
    client->since = monotonic_seconds();
}

static int compare_newest_body_first(const void *left, const void *right)
{
    const struct client *a = *(struct client *const *)left;
    const struct client *b = *(struct client *const *)right;
    return (a->body_number < b->body_number) - (a->body_number > b->body_number);
}

void clients_limit_unsent(struct clients *clients)
{
    vector_sort(&clients->list, compare_newest_body_first);
    uint64_t last_number = 0;
    size_t pages = 0;
    size_t bytes = 0;
    VECTOR_EACH (item, &clients->list) {
        struct client *client = *item;
        if (client->body_number == 0)
            break;
        if (client->body_number != last_number) {
            last_number = client->body_number;
            pages++;
            bytes += client->body_bytes;
        }
        if (pages > UNSENT_PAGES_ALWAYS_ALLOWED && bytes > MOST_UNSENT_BYTES)
            drop(client);
    }
}

void clients_drop_idle(struct clients *clients, double seconds)
{
    double now = monotonic_seconds();
    VECTOR_EACH (item, &clients->list) {
        struct client *client = *item;
        if (!client->waiting && client->body_number == 0 && now - client->since > seconds)
            drop(client);
    }
}
