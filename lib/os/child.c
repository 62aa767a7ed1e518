/* A child writes to files in memory, not to pipes, which a daemon that it starts would hold open.
 */
#include "os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char **environment_without(const char *const *dropped)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **kept = (char **)calloc(count + 1, sizeof *kept);
    for (size_t i = 0, next = 0; kept && i < count; i++) {
        const char *const *start = dropped;
        while (*start && strncmp(environ[i], *start, strlen(*start)) != 0)
            start++;
        if (!*start)
            kept[next++] = environ[i];
    }
    return kept;
}

/* Above the standard three, which the host may have closed. */
static int open_capture(void)
{
    int file = memfd_create("tare", MFD_CLOEXEC);
    if (file < 0)
        return -1;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return moved;
}

static void close_capture(int file, struct buffer *into)
{
    char bytes[4096];
    ssize_t length;
    for (off_t at = 0; (length = pread(file, bytes, sizeof bytes, at)) > 0; at += length)
        buffer_append(into, bytes, (size_t)length);
    if (file >= 0)
        close(file);
}

static int spawn(const char *const *words, char **environment, int out, int errors, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    if (!environment || posix_spawn_file_actions_init(&actions))
        return ENOMEM;
    int cause = ENOMEM;
    if (!posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) &&
        !posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO) &&
        !posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO))
        cause = posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environment);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

int child_run(const char *const *words, const char *const *dropped, struct buffer *out,
              struct buffer *errors)
{
    char **environment = environment_without(dropped);
    int files[] = {open_capture(), open_capture()};
    pid_t child = 0;
    int status = 0;
    int cause = files[0] < 0 || files[1] < 0
                    ? errno
                    : spawn(words, environment, files[0], files[1], &child);
    while (!cause && waitpid(child, &status, 0) != child)
        cause = errno == EINTR ? 0 : errno;
    close_capture(files[0], out);
    close_capture(files[1], errors);
    free((void *)environment);
    return cause ? cause : status ? -1 : 0;
}
