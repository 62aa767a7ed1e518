/* Ctrl-C, SIGTERM and SIGHUP, turned into a request to wind the run up. */
#include "process/interrupt.h"

#include <math.h>
#include <signal.h>

#include "base/vector.h"
#include "util/timestamp.h"

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t caught;
static volatile sig_atomic_t is_set_aside;

static void note(int number)
{
    caught = number;
    is_set_aside = false;
}

void interrupt_catch(void)
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction old;
        sigaction(stop_signals[i], NULL, &old);
        bool under_nohup = stop_signals[i] == SIGHUP && old.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(stop_signals[i],
                      &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART}, NULL);
    }
    /* Were this inherited as ignored, children would vanish without their status. */
    (void)signal(SIGCHLD, SIG_DFL);
}

bool interrupted(void)
{
    return caught && !is_set_aside;
}

void interrupt_set_aside(bool aside)
{
    is_set_aside = aside;
}

void interruptible_poll(struct pollfd *events, size_t count, double deadline)
{
    for (size_t i = 0; i < count; i++)
        events[i].revents = 0;
    double seconds = fmin(fmax(deadline - monotonic_seconds(), 0), 3600);
    struct timespec timeout = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    /* Blocked until the wait begins, so that none slips in after the check. */
    sigset_t blocked;
    sigset_t usual;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaddset(&blocked, stop_signals[i]);
    sigprocmask(SIG_BLOCK, &blocked, &usual);
    if (!interrupted())
        (void)ppoll(events, count, &timeout, &usual);
    sigprocmask(SIG_SETMASK, &usual, NULL);
}

void interrupt_pass_on(void)
{
    if (caught) {
        (void)signal(caught, SIG_DFL);
        (void)raise(caught);
    }
}
