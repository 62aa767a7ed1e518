/* What the library needs of threads and signals, beyond pthreads' locks. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Blocks every signal but the faults, on this thread. Blocking a fault would end the process. */
void hold_back_signals(sigset_t *before);
void restore_signals(const sigset_t *before);

void thread_yield(void);

/* A thread that makes a call at an interval, and never takes one of the host's signals. */
struct ticker {
    pthread_t thread;
    sem_t stop;
    uint64_t interval_ns;
    void (*tick)(void *context);
    void *context;
};
bool ticker_start(struct ticker *ticker, uint64_t interval_ns, void (*tick)(void *), void *context);
/* Waits for the thread to end. */
void ticker_stop(struct ticker *ticker);
