/* Counts the processes and programs that this one starts. One that is static, has lost its
   environment or can't make a segment never reports, and the shortfall tells the tool that a total
   would mislead. libc's own calls don't come by here, so each way in needs its own wrapper. */
#include <stdarg.h>

#include "account.h"

static void starting(void)
{
    (void)next_ready();
    account_add_started(1);
}

static int not_started(int result)
{
    account_add_started(-1);
    return result;
}

/* The fork handlers count the child, since daemon and forkpty run those too. */
INTERPOSED pid_t fork(void)
{
    (void)next_ready();
    pid_t child = real.fork();
    return child < 0 ? not_started(child) : child;
}

static int exec_path(const char *path, char *const arguments[], char *const environment[])
{
    starting();
    return not_started(real.execve(path, arguments, environment));
}

static int exec_searching(const char *name, char *const arguments[], char *const environment[])
{
    starting();
    return not_started(real.execvpe(name, arguments, environment));
}

INTERPOSED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec_path(path, arguments, environment);
}

INTERPOSED int execv(const char *path, char *const arguments[])
{
    return exec_path(path, arguments, environ);
}

INTERPOSED int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return exec_searching(name, arguments, environment);
}

INTERPOSED int execvp(const char *name, char *const arguments[])
{
    return exec_searching(name, arguments, environ);
}

INTERPOSED int fexecve(int file, char *const arguments[], char *const environment[])
{
    starting();
    return not_started(real.fexecve(file, arguments, environment));
}

#if __GLIBC_PREREQ(2, 34)
INTERPOSED int execveat(int folder, const char *path, char *const arguments[],
                        char *const environment[], int flags)
{
    starting();
    return not_started(real.execveat(folder, path, arguments, environment, flags));
}
#endif

enum list_kind { LIST_PLAIN, LIST_WITH_ENVIRONMENT, LIST_SEARCHING };

/* The arguments go on the stack, since this may be the child of a vfork. */
static int exec_list(enum list_kind kind, const char *program, const char *first, va_list rest)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    char **environment = kind == LIST_WITH_ENVIRONMENT ? va_arg(rest, char **) : environ;
    return (kind == LIST_SEARCHING ? exec_searching : exec_path)(program, arguments, environment);
}

#define EXEC_WITH_LIST(name, kind)                                                                 \
    INTERPOSED int name(const char *program, const char *first, ...)                               \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(kind, program, first, rest);                                        \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

EXEC_WITH_LIST(execl, LIST_PLAIN)
EXEC_WITH_LIST(execle, LIST_WITH_ENVIRONMENT)
EXEC_WITH_LIST(execlp, LIST_SEARCHING)

#define SPAWN(name)                                                                                \
    INTERPOSED int name(                                                                           \
        pid_t *child, const char *program, const posix_spawn_file_actions_t *actions,              \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])   \
    {                                                                                              \
        starting();                                                                                \
        int cause = real.name(child, program, actions, attributes, arguments, environment);        \
        return cause ? not_started(cause) : 0;                                                     \
    }

SPAWN(posix_spawn)
SPAWN(posix_spawnp)

INTERPOSED FILE *popen(const char *command, const char *mode)
{
    starting();
    FILE *stream = real.popen(command, mode);
    if (!stream)
        account_add_started(-1);
    return stream;
}

INTERPOSED int system(const char *command)
{
    starting();
    return real.system(command);
}
