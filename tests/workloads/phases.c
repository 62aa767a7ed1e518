/* phases STEP...: a program with no instruments, for tare to profile. Each step is
   NAME=MILLISECONDS, and burns that much CPU time, or waits that long, in a function of its own. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define BURN(milliseconds, work)                                                                   \
    for (clock_t end = clock() + 1000 * (milliseconds); clock() < end;)                            \
        for (int i = 0; i < 100000; i++)                                                           \
    work

static volatile long sink;
static char block[1024];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

APART static void steady(long milliseconds)
{
    BURN(milliseconds, sink += i);
}

__attribute__((always_inline)) static inline void inlined(long milliseconds)
{
    BURN(milliseconds, sink ^= i);
}

APART static void outer(long milliseconds)
{
    inlined(milliseconds);
    sink++;
}

APART static void copying(long milliseconds)
{
    void *(*volatile set)(void *, int, size_t) = memset;
    BURN(milliseconds, set(block, i, sizeof block));
}

APART static void napping(long milliseconds)
{
    sink += usleep((useconds_t)milliseconds * 1000);
}

/* Any stop of the thread makes this call fail with EINTR. A frame of unknown size needs the frame
   pointer, which the sampler can only get by a stop. */
APART static void polling(long milliseconds)
{
    struct epoll_event events[milliseconds % 7 + 1];
    if (epoll_wait(epoll_create1(0), events, 1, (int)milliseconds) != 0)
        exit(9);
}

APART static void *working(void *milliseconds)
{
    BURN(*(long *)milliseconds, sink -= i);
    return NULL;
}

APART static void *idling(void *unused)
{
    pause();
    return unused;
}

APART static void *ticking(void *unused)
{
    while (usleep(3000) == 0)
        continue;
    return unused;
}

APART static void *locking(void *unused)
{
    pthread_mutex_lock(&lock);
    sink++;
    return unused;
}

static void take_step(const char *name, long amount)
{
    pthread_t thread;
    if (strcmp(name, "steady") == 0) {
        steady(amount);
    } else if (strcmp(name, "inlined") == 0) {
        outer(amount);
    } else if (strcmp(name, "copying") == 0) {
        copying(amount);
    } else if (strcmp(name, "napping") == 0) {
        napping(amount);
    } else if (strcmp(name, "polling") == 0) {
        polling(amount);
    } else if (strcmp(name, "thread") == 0) {
        pthread_create(&thread, NULL, working, &amount);
        pthread_join(thread, NULL);
    } else if (strcmp(name, "child") == 0) {
        if (fork() == 0)
            _exit(working(&amount) != NULL);
        wait(NULL);
    } else if (strcmp(name, "bystanders") == 0) {
        for (long i = 0; i < amount; i++)
            pthread_create(&thread, NULL, i ? idling : ticking, NULL);
    } else if (strcmp(name, "lock") == 0) {
        pthread_mutex_lock(&lock);
        pthread_create(&thread, NULL, locking, NULL);
        steady(amount);
        pthread_mutex_unlock(&lock);
        pthread_join(thread, NULL);
    } else if (strcmp(name, "count") == 0) {
        for (long i = 0; i < amount; i++)
            outer(0);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *amount = argv[i];
        const char *name = strsep(&amount, "=");
        take_step(name, amount ? atol(amount) : 0);
    }
    return 0;
}
