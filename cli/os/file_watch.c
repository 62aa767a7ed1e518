/* Watches through a seccomp filter, which a thread puts on itself and passes to the launchers that
   it starts. Unlike ptrace, that leaves debuggers and sanitizers working. */
#include "os/file_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NONE = -1 };

/* Which argument holds what. */
static const struct watched_call {
    int number;
    int folder, path, flags;
    enum file_use use;
} calls[] = {
    {SYS_execve, NONE, 0, NONE, USE_EXECUTE},
    {SYS_execveat, 0, 1, NONE, USE_EXECUTE},
    {SYS_openat, 0, 1, 2, USE_READ},
    {SYS_openat2, 0, 1, NONE, USE_READ},
    {SYS_exit_group, NONE, NONE, NONE, USE_READ},
#ifdef SYS_open
    {SYS_open, NONE, 0, 1, USE_READ},
#endif
};

struct file_watch {
    const struct launchers *launchers;
    file_seen *seen;
    exit_seen *exited;
    void *context;
    int listener, stop;
    sem_t has_listener;
    pthread_t server;
    bool has_launchers;
    atomic_bool is_armed;
};

static int install_filter(void)
{
    struct sock_filter steps[COUNT_OF(calls) + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        steps[i + 1] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)calls[i].number,
                                         (uint8_t)(COUNT_OF(calls) - i), 0);
    steps[COUNT_OF(calls) + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    steps[COUNT_OF(calls) + 2] =
        (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    struct sock_fprog filter = {COUNT_OF(steps), steps};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &filter);
}

static void *open_launchers(void *context)
{
    struct file_watch *watch = context;
    int listener = install_filter();
    if (listener < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        listener = install_filter();
    watch->listener = listener;
    sem_post(&watch->has_listener);
    struct error ignored;
    watch->has_launchers = listener >= 0;
    VECTOR_EACH (launcher, watch->launchers)
        watch->has_launchers = watch->has_launchers && launcher_open(*launcher, &ignored);
    return NULL;
}

static void tell(const struct file_watch *watch, const struct seccomp_notif *notice,
                 const struct watched_call *call)
{
    char name[PATH_MAX] = "";
    char program[PATH_MAX] = "";
    OWNED char *memory_path = format_text("/proc/%u/mem", notice->pid);
    OWNED char *program_path = format_text("/proc/%u/exe", notice->pid);
    if (readlink(program_path, program, sizeof program - 1) < 0)
        return;
    if (call->path == NONE) {
        if (watch->exited)
            watch->exited(watch->context, program, (uint8_t)notice->data.args[0]);
        return;
    }
    int memory = open(memory_path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return;
    ssize_t got = pread(memory, name, sizeof name - 1, (off_t)notice->data.args[call->path]);
    close(memory);
    if (got <= 0 || text_starts_with(name, "/proc/") || text_starts_with(name, "/sys/") ||
        (text_starts_with(name, "/dev/") && !text_starts_with(name, "/dev/shm/")))
        return;
    int folder = call->folder == NONE ? AT_FDCWD : (int)notice->data.args[call->folder];
    /* The path must still mean the same when the process is gone. */
    OWNED char *link = folder == AT_FDCWD ? format_text("/proc/%u/cwd", notice->pid)
                                          : format_text("/proc/%u/fd/%d", notice->pid, folder);
    char base[PATH_MAX] = "";
    if (*name != '/' && readlink(link, base, sizeof base - 1) < 0)
        return;
    OWNED char *path = format_text("%s%s%s", base, *base && *name ? "/" : "", name);
    bool writes = call->flags != NONE && (notice->data.args[call->flags] & O_ACCMODE) != O_RDONLY;
    watch->seen(watch->context, path, writes ? USE_WRITE : call->use, program);
}

static void *serve(void *context)
{
    struct file_watch *watch = context;
    struct pollfd events[] = {{.fd = watch->listener, .events = POLLIN},
                              {.fd = watch->stop, .events = POLLIN}};
    while (poll(events, 2, -1) < 0 || events[0].revents == POLLIN) {
        struct seccomp_notif notice = {0};
        if (!events[0].revents || ioctl(watch->listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(calls) && watch->is_armed; i++)
            if (calls[i].number == notice.data.nr)
                tell(watch, &notice, &calls[i]);
        struct seccomp_notif_resp answer = {.id = notice.id,
                                            .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        /* Before Linux 5.5 a call can't be let through, so no launcher starts. */
        if (ioctl(watch->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) != 0 && errno == EINVAL)
            (void)ioctl(watch->listener, SECCOMP_IOCTL_NOTIF_SEND,
                        &(struct seccomp_notif_resp){.id = notice.id, .error = -ENOSYS});
    }
    return NULL;
}

/* Signals are for the thread that runs the trial. */
static void start_thread(pthread_t *thread, void *(*work)(void *), struct file_watch *watch)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(thread, NULL, work, watch) != 0)
        out_of_memory();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct file_watch *file_watch_open(const struct launchers *launchers, file_seen *seen,
                                   exit_seen *exited, void *context)
{
    int stop = eventfd(0, EFD_CLOEXEC);
    if (stop < 0)
        return NULL;
    struct file_watch *watch = allocate(1, sizeof *watch);
    *watch = (struct file_watch){launchers, seen, exited, context, .stop = stop};
    sem_init(&watch->has_listener, 0, 0);
    pthread_t opener;
    start_thread(&opener, open_launchers, watch);
    while (sem_wait(&watch->has_listener) != 0)
        continue;
    if (watch->listener >= 0)
        start_thread(&watch->server, serve, watch);
    pthread_join(opener, NULL);
    watch->is_armed = true;
    if (watch->has_launchers)
        return watch;
    file_watch_close(watch);
    return NULL;
}

void file_watch_close(struct file_watch *watch)
{
    if (!watch)
        return;
    if (watch->listener >= 0) {
        (void)eventfd_write(watch->stop, 1);
        pthread_join(watch->server, NULL);
        close(watch->listener);
    }
    close(watch->stop);
    sem_destroy(&watch->has_listener);
    free(watch);
}
