/* Ctrl-C, SIGTERM and SIGHUP, turned into a request to wind the run up. */
#include "os/interrupt.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>

#include "os/seconds.h"
#include "util/memory.h"

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static atomic_int caught;
static atomic_uint caught_count;
static __thread unsigned set_aside_count;
static atomic_int bell = -1; /* readable from the first interrupt on, which wakes every thread */

static void note(int number)
{
    int saved = errno;
    caught = number;
    caught_count++;
    (void)eventfd_write(bell, 1);
    errno = saved;
}

void interrupt_catch(void)
{
    if (bell < 0)
        bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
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
    return caught_count > set_aside_count;
}

void interrupt_set_aside(bool aside)
{
    set_aside_count = aside ? caught_count : 0;
}

void interruptible_poll(struct pollfd *events, size_t count, double deadline)
{
    /* A bell that has rung can't tell of a new interrupt, so the thread looks now and then. */
    int listened = set_aside_count ? -1 : bell;
    double seconds = fmin(fmax(deadline - monotonic_seconds(), 0), listened < 0 ? 0.05 : 3600);
    struct timespec timeout = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    OWNED struct pollfd *all = allocate(count + 1, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = (struct pollfd){.fd = events[i].fd, .events = events[i].events};
    all[count] = (struct pollfd){.fd = listened, .events = POLLIN};
    (void)ppoll(all, count + 1, &timeout, NULL);
    memcpy(events, all, count * sizeof *all);
}

void interrupt_pass_on(void)
{
    if (caught) {
        (void)signal(caught, SIG_DFL);
        (void)raise(caught);
    }
}
