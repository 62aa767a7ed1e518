/* Work that a process's own figures leave out. The argument names the kind. */
#include <aio.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char bytes[1000];

static void require(int holds)
{
    if (!holds)
        abort();
}

/* A worker that uses 0.3 s of CPU, and that nobody reaps. */
static void disown(void)
{
    (void)signal(SIGCHLD, SIG_IGN);
    if (fork() == 0) {
        while (clock() < CLOCKS_PER_SEC * 3 / 10)
            continue;
        _exit(0);
    }
    (void)wait(NULL);
}

static void serve(void)
{
    (void)signal(SIGCHLD, SIG_IGN);
    while (unlink("request") != 0)
        (void)usleep(5000);
    disown();
    close(creat("reply", 0600));
    pause();
}

/* 4,000 bytes each way. */
static void sockets(void)
{
    int ends[2];
    struct iovec part = {bytes, sizeof bytes};
    struct mmsghdr many = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
    require(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    require(send(ends[0], bytes, sizeof bytes, 0) > 0 &&
            sendto(ends[0], bytes, sizeof bytes, 0, NULL, 0) > 0 &&
            sendmsg(ends[0], &many.msg_hdr, 0) > 0 && sendmmsg(ends[0], &many, 1, 0) == 1);
    require(recv(ends[1], bytes, sizeof bytes, MSG_PEEK) > 0 &&
            recv(ends[1], bytes, sizeof bytes, 0) > 0 &&
            recvfrom(ends[1], bytes, sizeof bytes, 0, NULL, NULL) > 0 &&
            recvmsg(ends[1], &many.msg_hdr, 0) > 0 && recvmmsg(ends[1], &many, 1, 0, NULL) == 1);
}

/* 1,000 bytes each way by splice, and 500 more out by sendfile. */
static void spliced(void)
{
    int ends[2];
    int tube[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && pipe(tube) == 0);
    require(write(tube[1], bytes, sizeof bytes) == 1000 &&
            splice(tube[0], NULL, ends[0], NULL, 1000, SPLICE_F_NONBLOCK) == 1000 &&
            splice(ends[1], NULL, tube[1], NULL, 1000, 0) == 1000 &&
            sendfile(ends[0], open("/proc/self/exe", O_RDONLY), NULL, 500) == 500);
}

/* Five. syncfs counts even where it fails, which spares the machine's disk. */
static void syncs(void)
{
    int plain = open("plain", O_WRONLY | O_CREAT, 0600);
    int synced = open("synced", O_WRONLY | O_CREAT | O_DSYNC, 0600);
    require(syncfs(-1) != 0 && syscall(SYS_fdatasync, plain) == 0 && write(plain, bytes, 1) == 1 &&
            write(synced, bytes, 1) == 1 && pwrite(synced, bytes, 1, 0) == 1 &&
            pwritev2(plain, &(struct iovec){bytes, 1}, 1, 0, RWF_DSYNC) == 1);
}

static void queued(void)
{
    struct aiocb request = {.aio_fildes = open("plain", O_WRONLY | O_CREAT, 0600)};
    require(aio_fsync(O_SYNC, &request) == 0);
    (void)aio_suspend((const struct aiocb *[]){&request}, 1, NULL);
}

/* Three processes with 32 MiB each, all at once. */
static void crowd(void)
{
    enum { SIZE = 32 << 20 };
    int meeting[2];
    require(pipe(meeting) == 0);
    for (int i = 0; i < 3; i++) {
        if (fork() != 0)
            continue;
        volatile char *block = malloc(SIZE);
        for (size_t at = 0; block && at < SIZE; at += 4096)
            block[at] = 1;
        close(meeting[1]);
        require(read(meeting[0], bytes, 1) == 0);
        (void)usleep(700000);
        _exit(0);
    }
    close(meeting[1]);
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kinds[] = {{"disown", disown}, {"serve", serve}, {"sockets", sockets}, {"syncs", syncs},
                 {"queued", queued}, {"crowd", crowd}, {"spliced", spliced}};
    for (size_t i = 0; argc > 1 && i < sizeof kinds / sizeof kinds[0]; i++)
        if (strcmp(argv[1], kinds[i].name) == 0)
            kinds[i].run();
    return 0;
}
