/* malloc_loop THREADS PAIRS: each thread frees and allocates small blocks of mixed sizes, with
   nothing in between. Prints the nanoseconds for one pair on the slowest thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_THREADS = 16, LIVE_BLOCKS = 64 };

static size_t pairs;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *churn(void *result)
{
    void *blocks[LIVE_BLOCKS] = {0};
    double began_ns = now_ns();
    for (size_t i = 0; i < pairs; i++) {
        free(blocks[i % LIVE_BLOCKS]);
        blocks[i % LIVE_BLOCKS] = malloc(16 + i * 40 % 512);
    }
    *(double *)result = (now_ns() - began_ns) / (double)pairs;
    for (size_t i = 0; i < LIVE_BLOCKS; i++)
        free(blocks[i]);
    return NULL;
}

int main(int argc, char **argv)
{
    size_t count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    pairs = strtoul(argv[2], NULL, 10);
    pthread_t threads[MOST_THREADS];
    double results[MOST_THREADS];
    for (size_t i = 1; i < count; i++)
        if (pthread_create(&threads[i], NULL, churn, &results[i]) != 0)
            return 1;
    churn(&results[0]);
    double slowest = results[0];
    for (size_t i = 1; i < count; i++) {
        pthread_join(threads[i], NULL);
        slowest = results[i] > slowest ? results[i] : slowest;
    }
    printf("{\"pair_ns\": %.3f}\n", slowest);
    return 0;
}
