/* What the program does with signals outside a run. */
#include "os/signals.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "base/vector.h"

static void (*before_death)(void);

/* A handler, unlike SIG_IGN, is not inherited by the commands that tare starts. */
static void let_the_write_fail(int number)
{
    (void)number;
}

void signals_let_writes_fail(void)
{
    (void)signal(SIGPIPE, let_the_write_fail);
    (void)signal(SIGXFSZ, let_the_write_fail);
}

/* nohup's choice to ignore SIGHUP stands. */
int signals_open_stops(void)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&stops, SIGHUP);
    return sigprocmask(SIG_BLOCK, &stops, NULL) == 0 ? signalfd(-1, &stops, SFD_CLOEXEC) : -1;
}

static void call_and_die(int number)
{
    before_death();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void catch_if_fatal(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action = (struct sigaction){.sa_handler = call_and_die};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void signals_call_before_death(void (*last_words)(void))
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP,  SIGABRT, SIGBUS,
                                SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2, SIGALRM,  SIGTERM, SIGXCPU,
                                SIGPROF, SIGIO,   SIGPWR,  SIGSYS,  SIGVTALRM};
    before_death = last_words;
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        catch_if_fatal(fatal[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        catch_if_fatal(number);
}

void signals_suspend(void)
{
    struct sigaction own;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &own);
    kill(0, SIGTSTP);
    sigaction(SIGTSTP, &own, NULL);
}
