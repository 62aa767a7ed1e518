/* tare-launcher starts commands for tare, one at a time, and times them. It is small, so
   that they inherit no large peak RSS, and it adopts their orphans, so that none escapes.
   When tare goes, even by SIGKILL, it ends them all and removes the folders in its
   arguments. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "os/launcher/own_time.h"
#include "os/launcher/usage.h"
#include "os/process_tree.h"
#include "os/remove.h"

enum {
    TARE_SOCKET = STDIN_FILENO,
    ORPHAN_GRACE_MS = 1000, /* to finish unasked */
    TERM_GRACE_MS = 3000,   /* between SIGTERM and SIGKILL */
    KILL_PATIENCE_MS = 10000,
    RESCAN_MS = 20,
};

struct launcher {
    int child_signals;
    struct usage_meter meter;
    struct own_timer own;
    pid_t command; /* 0 once it is reaped */
    uint64_t started_ns;
    uint64_t woken_ns;
    struct launch_reply reply;
};

struct launch {
    struct launch_request request;
    int descriptors[3];
    char *texts;
    char **words; /* the folder, the program, the arguments, NULL, the environment, NULL */
};

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t now_ms(void)
{
    return now_ns() / 1000000;
}

/* Reaps whatever has ended, and says whether any process is left. */
static bool reap(struct launcher *launcher)
{
    int status;
    pid_t pid;
    while ((pid = usage_reap(&launcher->meter, &status)) > 0) {
        if (pid != launcher->command)
            continue;
        if (WIFSTOPPED(status)) {
            launcher->reply.wanted_terminal |=
                WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU;
            continue;
        }
        launcher->command = 0;
        launcher->reply.status = status;
        launcher->reply.wall_ns = launcher->woken_ns - launcher->started_ns;
    }
    return pid == 0;
}

/* Sleeps until a child changes or, if `listen`, until tare speaks; gives the latter. */
static bool await(struct launcher *launcher, bool listen, int timeout_ms)
{
    struct pollfd events[] = {{.fd = launcher->child_signals, .events = POLLIN},
                              {.fd = TARE_SOCKET, .events = POLLIN},
                              {.fd = launcher->own.timer, .events = POLLIN}};
    (void)poll(events, listen ? 3 : 1, timeout_ms);
    launcher->woken_ns = now_ns();
    struct signalfd_siginfo signal;
    if (events[0].revents && read(launcher->child_signals, &signal, sizeof signal) < 0)
        return false;
    return events[1].revents != 0;
}

/* Gives the processes that long to end, and says whether any is left. */
static bool outlast(struct launcher *launcher, bool listen, unsigned patience_ms)
{
    uint64_t deadline = now_ms() + patience_ms;
    while (reap(launcher)) {
        uint64_t now = now_ms();
        if (now >= deadline || await(launcher, listen, (int)(deadline - now)))
            return true;
    }
    return false;
}

static void signal_all(const struct launcher *launcher, int number)
{
    struct process_tree tree = {0};
    if (!process_tree_list(getpid(), &tree) && launcher->command)
        (void)kill(-launcher->command, number);
    VECTOR_EACH (process, &tree) {
        (void)kill(process->pid, number);
        (void)kill(process->pid, SIGCONT);
    }
    vector_free(&tree);
}

static bool tare_is_gone(void)
{
    struct pollfd event = {.fd = TARE_SOCKET};
    return poll(&event, 1, 0) > 0;
}

/* Signals are sent again and again, since a process may fork while the tree is listed. */
static void end_all(struct launcher *launcher)
{
    if (!reap(launcher))
        return;
    uint64_t deadline = now_ms() + TERM_GRACE_MS;
    signal_all(launcher, SIGTERM);
    while (outlast(launcher, false, RESCAN_MS) && now_ms() < deadline && !tare_is_gone())
        continue;
    deadline = now_ms() + KILL_PATIENCE_MS;
    while (reap(launcher) && now_ms() < deadline) {
        signal_all(launcher, SIGKILL);
        (void)outlast(launcher, false, RESCAN_MS);
    }
}

/* A group of its own keeps Ctrl-C for tare, and the command's `kill 0` from tare. */
static int become_command(const struct launch *launch)
{
    sigset_t none;
    sigemptyset(&none);
    for (int i = 0; i < 3; i++)
        if (dup2(launch->descriptors[i], i) < 0)
            return errno;
    char **arguments = launch->words + 2;
    if (setpgid(0, 0) == 0 && (!*launch->words[0] || chdir(launch->words[0]) == 0) &&
        sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execvpe(launch->words[1], arguments, arguments + launch->request.argument_count + 1);
    return errno;
}

/* posix_spawn would map a stack and reset 64 signals inside the timed stretch. */
static void start(struct launcher *launcher, const struct launch *launch)
{
    volatile int start_error = 0;
    launcher->started_ns = now_ns();
    pid_t pid = vfork();
    if (pid == 0) {
        start_error = become_command(launch); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(127);
    }
    launcher->command = pid > 0 ? pid : 0;
    launcher->reply.start_error = pid > 0 ? start_error : errno;
}

static bool is_over(const struct launcher *launcher, enum launch_kind kind, bool processes_left)
{
    if (launcher->command)
        return launcher->reply.wanted_terminal;
    return kind != LAUNCH_SERVICE || launcher->reply.status != 0 || !processes_left;
}

static void run(struct launcher *launcher, const struct launch *launch)
{
    enum launch_kind kind = launch->request.kind;
    struct launch_reply *reply = &launcher->reply;
    usage_begin(&launcher->meter, kind == LAUNCH_MEASURED);
    struct shared_cpu shared = launch->request.shared;
    if (shared.is_given)
        reply->start_error = own_timer_begin(&launcher->own, shared.number, launch->descriptors[1]);
    if (!reply->start_error)
        start(launcher, launch);
    bool left = launcher->command != 0;
    while (!reply->stopped && !is_over(launcher, kind, left)) {
        bool tare_spoke = await(launcher, true, -1);
        left = reap(launcher);
        reply->stopped = tare_spoke && !is_over(launcher, kind, left);
        if (launcher->command)
            own_timer_look(&launcher->own);
    }
    own_timer_end(&launcher->own, &launcher->meter.total, left, reply);
    if (launcher->command || reply->stopped || kind == LAUNCH_SERVICE) {
        end_all(launcher);
    } else if (left && kind != LAUNCH_LASTING) {
        reply->outlived = true;
        reply->ended_orphans = outlast(launcher, true, ORPHAN_GRACE_MS);
        end_all(launcher);
    }
    reply->usage = usage_end(&launcher->meter);
}

static bool receive_texts(struct launch *launch)
{
    const struct launch_request *request = &launch->request;
    size_t first_variable = 2 + (size_t)request->argument_count + 1;
    size_t count = first_variable + request->variable_count;
    launch->texts = malloc(request->text_bytes);
    launch->words = calloc(count + 1, sizeof(char *));
    if (!launch->texts || !launch->words)
        return false;
    for (size_t done = 0; done < request->text_bytes;) {
        ssize_t got = read(TARE_SOCKET, launch->texts + done, request->text_bytes - done);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    char *text = launch->texts;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == first_variable)
            continue;
        launch->words[i] = text;
        text += strlen(text) + 1;
    }
    return true;
}

static bool receive(struct launch *launch)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof launch->descriptors)];
    struct iovec part = {&launch->request, sizeof launch->request};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(TARE_SOCKET, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != (ssize_t)part.iov_len ||
        launch->request.protocol != LAUNCH_PROTOCOL)
        return false;
    if (launch->request.kind == LAUNCH_STOP)
        return true;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (!rights || rights->cmsg_len != CMSG_LEN(sizeof launch->descriptors))
        return false;
    memcpy(launch->descriptors, CMSG_DATA(rights), sizeof launch->descriptors);
    return receive_texts(launch);
}

/* False once tare has gone. */
static bool serve_request(struct launcher *launcher)
{
    while (!await(launcher, true, -1))
        (void)reap(launcher);
    struct launch launch = {0};
    launcher->reply = (struct launch_reply){0};
    bool received = receive(&launch);
    if (received && launch.request.kind == LAUNCH_STOP) {
        end_all(launcher);
    } else if (received) {
        run(launcher, &launch);
        for (int i = 0; i < 3; i++)
            close(launch.descriptors[i]);
    }
    free(launch.texts);
    free(launch.words);
    return received && send(TARE_SOCKET, &launcher->reply, sizeof launcher->reply, MSG_NOSIGNAL) ==
                           sizeof launcher->reply;
}

int main(int argc, char **argv)
{
    int type;
    if (getsockopt(TARE_SOCKET, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        argc < 2 || strcmp(argv[1], "--scratch") != 0) {
        (void)fputs("tare-launcher is a part of tare, and does nothing by itself\n", stderr);
        return 2;
    }
    /* A signal meant for the whole job must not end the one process that can clean up. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    struct launcher launcher = {.child_signals = signalfd(-1, &signals, SFD_CLOEXEC),
                                .own.timer = -1};
    if (launcher.child_signals < 0) {
        perror("tare-launcher: signalfd");
        return 2;
    }
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1);
    usage_open(&launcher.meter);

    while (serve_request(&launcher))
        continue;
    end_all(&launcher);
    for (int i = 2; i < argc; i++)
        directory_remove(argv[i]);
    return 0;
}
