/* Allocates in ways that are known. Each argument is NAME=COUNT. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile last;

/* Inlined, and never freed. */
static inline void hold(long mebibytes)
{
    for (long i = 0; i < mebibytes; i++)
        last = memset(malloc(1 << 20), 1, 1 << 20);
}

__attribute__((noinline)) static void *churn(void *count)
{
    for (long i = 0; i < *(long *)count; i++) {
        char *volatile copy = strdup("fifteen letters");
        free(copy);
    }
    return NULL;
}

/* Sixteen blocks, of which `at_once` are held together. */
__attribute__((noinline)) static void batch(long at_once)
{
    void *volatile blocks[16];
    for (long done = 0; done < 16; done += at_once) {
        for (long i = 0; i < at_once; i++)
            blocks[i] = calloc(1, 1 << 20);
        for (long i = 0; i < at_once; i++)
            free(blocks[i]);
    }
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        long amount;
        pthread_t thread;
        if (sscanf(arguments[i], "hold=%ld", &amount) == 1)
            hold(amount);
        if (sscanf(arguments[i], "batch=%ld", &amount) == 1)
            batch(amount);
        if (sscanf(arguments[i], "churn=%ld", &amount) == 1 &&
            pthread_create(&thread, NULL, churn, &amount) == 0)
            pthread_join(thread, NULL);
        if (sscanf(arguments[i], "child=%ld", &amount) == 1 && (fork() ? wait(NULL) < 0 : 1)) {
            churn(&amount);
            _exit(0);
        }
    }
}
