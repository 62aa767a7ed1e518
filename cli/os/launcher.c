/* tare's end of a launcher. */
#include "os/launcher.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/companions.h"
#include "util/file.h"

/* In a group of its own, it survives whatever is sent to tare's, and can clean up. */
static int spawn(struct launcher *launcher, char *path, int its_socket)
{
    OWNED char **arguments = allocate(launcher->scratch->count + 3, sizeof(char *));
    arguments[0] = path;
    arguments[1] = (char[]){"--scratch"};
    for (size_t i = 0; i < launcher->scratch->count; i++)
        arguments[i + 2] = launcher->scratch->items[i];
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&actions) ||
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP) ||
        posix_spawn_file_actions_adddup2(&actions, its_socket, STDIN_FILENO))
        out_of_memory();
    int cause =
        posix_spawn(&launcher->pid, path, &actions, &attributes, arguments, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

bool launcher_open(struct launcher *launcher, struct error *error)
{
    OWNED char *path = companion_program("tare-launcher", error);
    int sockets[2];
    if (!path)
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail_errno(error, "can't make a socket");
    launcher->socket = sockets[0];
    int cause = spawn(launcher, path, sockets[1]);
    close(sockets[1]);
    if (cause) {
        close(sockets[0]);
        return fail(error, "can't start %s: %s", path, strerror(cause));
    }
    return !launcher->cpus ||
           sched_setaffinity(launcher->pid, sizeof(cpu_set_t), launcher->cpus) == 0 ||
           fail_errno(error, "can't pin commands to the CPUs given");
}

static void add_text(struct buffer *texts, const char *text)
{
    buffer_append(texts, text, strlen(text) + 1);
}

static bool is_changed(const struct text_pairs *changes, const char *variable)
{
    VECTOR_EACH (change, changes)
        if (text_starts_with(variable, change->key) && variable[strlen(change->key)] == '=')
            return true;
    return false;
}

static uint32_t add_environment(struct buffer *texts, const struct text_pairs *changes)
{
    uint32_t count = 0;
    for (char **variable = environ; *variable; variable++) {
        if (!is_changed(changes, *variable)) {
            add_text(texts, *variable);
            count++;
        }
    }
    VECTOR_EACH (change, changes) {
        if (change->value) {
            buffer_printf(texts, "%s=", change->key);
            add_text(texts, change->value);
            count++;
        }
    }
    return count;
}

static uint32_t add_command(struct buffer *texts, const struct job *job)
{
    add_text(texts, job->folder ? job->folder : "");
    add_text(texts, job->program ? job->program : "/bin/sh");
    if (job->program) {
        VECTOR_EACH (argument, job->arguments)
            add_text(texts, *argument);
        return (uint32_t)job->arguments->count;
    }
    add_text(texts, "sh");
    add_text(texts, "-c");
    add_text(texts, job->command);
    return 3;
}

static bool lost(struct error *error)
{
    return fail(error, "tare-launcher has gone: it was killed, or comes from another release");
}

static bool send_job(int socket, struct launch_request *request, const struct job *job,
                     const struct buffer *texts)
{
    int descriptors[] = {job->input, job->output, job->errors};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptors)] = {0};
    struct iovec parts[] = {{request, sizeof *request}, {texts->data, texts->length}};
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = 2,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof descriptors);
    memcpy(CMSG_DATA(rights), descriptors, sizeof descriptors);
    ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL) - (ssize_t)sizeof *request;
    return sent >= 0 && write_all(socket, texts->data + sent, texts->length - (size_t)sent);
}

bool launcher_start(struct launcher *launcher, const struct job *job, struct error *error)
{
    if (!launcher->pid && !launcher_open(launcher, error))
        return false;
    SCOPED(buffer) texts = {0};
    struct launch_request request = {
        .protocol = LAUNCH_PROTOCOL, .kind = job->kind, .shared = job->shared};
    request.argument_count = add_command(&texts, job);
    request.variable_count =
        add_environment(&texts, job->environment ? job->environment : &(struct text_pairs){0});
    request.text_bytes = texts.length;
    if (texts.failed)
        out_of_memory();
    launcher->busy = send_job(launcher->socket, &request, job, &texts);
    return launcher->busy || lost(error);
}

bool launcher_finish(struct launcher *launcher, struct launch_reply *reply, struct error *error)
{
    launcher->busy = false;
    return recv(launcher->socket, reply, sizeof *reply, MSG_WAITALL) == sizeof *reply ||
           lost(error);
}

bool launcher_stop(struct launcher *launcher, struct launch_reply *reply, struct error *error)
{
    if (!launcher->pid)
        return true;
    struct launch_request request = {.protocol = LAUNCH_PROTOCOL, .kind = LAUNCH_STOP};
    struct launch_reply done;
    if (send(launcher->socket, &request, sizeof request, MSG_NOSIGNAL) != sizeof request)
        return lost(error);
    return (!launcher->busy || launcher_finish(launcher, reply, error)) &&
           launcher_finish(launcher, &done, error);
}

void launcher_close(struct launcher *launcher)
{
    if (!launcher->pid)
        return;
    close(launcher->socket);
    (void)waitpid(launcher->pid, NULL, 0);
    launcher->pid = 0;
    launcher->busy = false;
}

bool launch_succeeded(const struct launch_reply *reply)
{
    return !reply->start_error && !reply->stopped && !reply->wanted_terminal && !reply->status;
}

void launch_describe(const struct launch_reply *reply, struct buffer *out)
{
    if (reply->start_error)
        buffer_printf(out, "could not be started (%s)", strerror(reply->start_error));
    else if (reply->wanted_terminal)
        buffer_append_text(out, "stopped to wait for the terminal, which commands can't use");
    else if (WIFSIGNALED(reply->status))
        buffer_printf(out, "killed by signal %d (%s)", WTERMSIG(reply->status),
                      strsignal(WTERMSIG(reply->status)));
    else
        buffer_printf(out, "exit status %d", WEXITSTATUS(reply->status));
}
