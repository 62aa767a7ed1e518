/* Asks git for a ledger's commit. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/ledger/ledger_facts.h"

/* Without LD_PRELOAD, or libtare-heap would count git among the program's children. */
static char **environment_for_git(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **kept = (char **)calloc(count + 1, sizeof *kept);
    for (size_t i = 0, next = 0; kept && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            kept[next++] = environ[i];
    return kept;
}

/* With every tag excluded, git describes a commit by its hash. */
static bool start_git(int output, pid_t *child)
{
    char *arguments[] = {"git",         "describe", "--always", "--no-abbrev",
                         "--exclude=*", "--dirty",  NULL};
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    char **environment = environment_for_git();
    bool started =
        environment && posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawnp(child, "git", &actions, NULL, arguments, environment) == 0;
    posix_spawn_file_actions_destroy(&actions);
    free((void *)environment);
    return started;
}

/* git writes its one short line in one piece. */
bool ledger_ask_git(char commit[GIT_ANSWER_SIZE], bool *dirty)
{
    int ends[2];
    pid_t child;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    bool started = start_git(ends[1], &child);
    close(ends[1]);
    ssize_t got = started ? TEMP_FAILURE_RETRY(read(ends[0], commit, GIT_ANSWER_SIZE - 1)) : 0;
    if (started)
        (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    close(ends[0]);
    commit[got > 0 ? got : 0] = '\0';
    size_t length = strspn(commit, "0123456789abcdef");
    *dirty = commit[length] == '-';
    commit[length] = '\0';
    return length >= 40;
}
