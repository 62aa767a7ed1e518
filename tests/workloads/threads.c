/* threads COUNT BURN_MS HOLD_MS: each thread uses that much CPU time, and once all have, holds
   their one lock for that long. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t burnt;
static long burn_ms, hold_ms;

static void *work(void *unused)
{
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < burn_ms)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    pthread_barrier_wait(&burnt);
    pthread_mutex_lock(&lock);
    usleep((useconds_t)hold_ms * 1000);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[16];
    long count = argc == 4 ? atol(argv[1]) : 0;
    if (count < 1 || count > 16)
        return 99;
    burn_ms = atol(argv[2]);
    hold_ms = atol(argv[3]);
    pthread_barrier_init(&burnt, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 99;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
