/* send, recv and their kin, whose bytes the kernel leaves out of a process's I/O counts. */
#undef _FORTIFY_SOURCE
#include "sockets.h"

#include <errno.h>
#include <sys/stat.h>
#include <tare/counter.h>

#include "account.h"
#include "base/words.h"

static uint64_t sent_key, received_key;

void sockets_open(void)
{
    STORE_RELEASE(&sent_key, tare_counter_new(SENT_COUNTER_NAME, "Bytes through send.").id);
    STORE_RELEASE(&received_key, tare_counter_new(RECEIVED_COUNTER_NAME, "Bytes through recv.").id);
}

/* A peek leaves the bytes for a later call. */
static ssize_t count(const uint64_t *key, int flags, ssize_t bytes)
{
    if (bytes <= 0 || (flags & MSG_PEEK))
        return bytes;
    int saved_errno = errno;
    tare_heap_exclude_(1);
    if (!LOAD_ACQUIRE(key))
        heap_start();
    tare_counter_add((tare_counter){LOAD_ACQUIRE(key)}, (uint64_t)bytes);
    tare_heap_exclude_(-1);
    errno = saved_errno;
    return bytes;
}

static int count_each(const uint64_t *key, int flags, const struct mmsghdr *messages, int done)
{
    for (int i = 0; i < done; i++)
        (void)count(key, flags, messages[i].msg_len);
    return done;
}

#define COUNTED(key, name, parameters, ...)                                                        \
    INTERPOSED ssize_t name parameters                                                             \
    {                                                                                              \
        (void)next_ready();                                                                        \
        return count(&(key), flags, real.name(__VA_ARGS__));                                       \
    }

COUNTED(sent_key, send, (int to, const void *bytes, size_t size, int flags), to, bytes, size, flags)
COUNTED(sent_key, sendto,
        (int to, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG address,
         socklen_t length),
        to, bytes, size, flags, address, length)
COUNTED(sent_key, sendmsg, (int to, const struct msghdr *message, int flags), to, message, flags)
COUNTED(received_key, recv, (int from, void *bytes, size_t size, int flags), from, bytes, size,
        flags)
COUNTED(received_key, recvfrom,
        (int from, void *bytes, size_t size, int flags, __SOCKADDR_ARG address, socklen_t *length),
        from, bytes, size, flags, address, length)
COUNTED(received_key, recvmsg, (int from, struct msghdr *message, int flags), from, message, flags)
COUNTED(received_key, __recv_chk, (int from, void *bytes, size_t size, size_t room, int flags),
        from, bytes, size, room, flags)
COUNTED(received_key, __recvfrom_chk,
        (int from, void *bytes, size_t size, size_t room, int flags, __SOCKADDR_ARG address,
         socklen_t *length),
        from, bytes, size, room, flags, address, length)

INTERPOSED int sendmmsg(int to, struct mmsghdr *messages, unsigned most, int flags)
{
    (void)next_ready();
    return count_each(&sent_key, flags, messages, real.sendmmsg(to, messages, most, flags));
}

INTERPOSED int recvmmsg(int from, struct mmsghdr *messages, unsigned most, int flags,
                        struct timespec *timeout)
{
    (void)next_ready();
    return count_each(&received_key, flags, messages,
                      real.recvmmsg(from, messages, most, flags, timeout));
}

static bool is_socket(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && S_ISSOCK(status.st_mode);
}

/* One end is a pipe. sendfile needs no wrapper, since the kernel counts its bytes. */
INTERPOSED ssize_t splice(int from, loff_t *from_offset, int to, loff_t *to_offset, size_t size,
                          unsigned flags)
{
    (void)next_ready();
    const uint64_t *key = is_socket(to) ? &sent_key : is_socket(from) ? &received_key : NULL;
    ssize_t bytes = real.splice(from, from_offset, to, to_offset, size, flags);
    return key ? count(key, 0, bytes) : bytes;
}
