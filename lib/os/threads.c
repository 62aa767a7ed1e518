/* Signal masks and the ticker, on POSIX threads. */
#include "os/threads.h"

#include <sched.h>

#include "base/vector.h"
#include "os/clocks.h"

enum { SECOND_NS = 1000000000 };

void hold_back_signals(sigset_t *before)
{
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t held;
    sigfillset(&held);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&held, faults[i]);
    pthread_sigmask(SIG_BLOCK, &held, before);
}

void restore_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

void thread_yield(void)
{
    sched_yield();
}

/* A wait that a change of the date upsets only moves one tick. */
static void *keep_ticking(void *argument)
{
    struct ticker *ticker = argument;
    for (;;) {
        uint64_t ns = unix_ns() + ticker->interval_ns % SECOND_NS;
        struct timespec due = {(time_t)(ns / SECOND_NS + ticker->interval_ns / SECOND_NS),
                               (long)(ns % SECOND_NS)};
        if (sem_timedwait(&ticker->stop, &due) == 0)
            return NULL;
        ticker->tick(ticker->context);
    }
}

bool ticker_start(struct ticker *ticker, uint64_t interval_ns, void (*tick)(void *), void *context)
{
    *ticker = (struct ticker){.interval_ns = interval_ns, .tick = tick, .context = context};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sem_init(&ticker->stop, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&ticker->thread, NULL, keep_ticking, ticker);
    restore_signals(&before);
    return cause == 0;
}

void ticker_stop(struct ticker *ticker)
{
    sem_post(&ticker->stop);
    pthread_join(ticker->thread, NULL);
    sem_destroy(&ticker->stop);
}
