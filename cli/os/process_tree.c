/* A process's descendants. All of /proc is scanned, since many kernels lack the
   `children` file. */
#include "os/process_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, numbered as in proc(5), and two of the kernel's task flags. */
enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER = 14,
    STAT_SYS = 15,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_RSS = 24,
    STAT_IGNORED = 33,
    TASK_EXITING = 0x4,
    TASK_FORKED_NO_EXEC = 0x40,
};

bool read_start(int folder, const char *path, char *text, size_t size)
{
    int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? -1 : read(descriptor, text, size - 1);
    if (descriptor >= 0)
        close(descriptor);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

bool proc_read(pid_t pid, const char *name, char *text, size_t size)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%ld/%s", (long)pid, name);
    return read_start(AT_FDCWD, path, text, size);
}

uint64_t proc_field(const char *text, const char *label)
{
    for (const char *found = text; (found = strstr(found, label)); found++)
        if (found == text || found[-1] == '\n')
            return strtoull(found + strlen(label), NULL, 10);
    return 0;
}

static bool parse_stat(char *text, struct tree_process *process)
{
    /* The name may itself hold spaces and parentheses. */
    char *name = strchr(text, '(');
    char *next = strrchr(text, ')');
    if (!name || !next || strlen(next) < 4)
        return false;
    *next = '\0';
    next += strlen(") S");
    uint64_t fields[STAT_IGNORED + 1] = {0};
    for (int i = STAT_PARENT; i <= STAT_IGNORED; i++)
        fields[i] = strtoull(next, &next, 10);
    *process = (struct tree_process){
        .pid = (pid_t)strtol(text, NULL, 10),
        .parent = (pid_t)fields[STAT_PARENT],
        .ended = (fields[STAT_FLAGS] & TASK_EXITING) && fields[STAT_THREADS] <= 1,
        .only_forked = fields[STAT_FLAGS] & TASK_FORKED_NO_EXEC,
        .disowns = fields[STAT_IGNORED] >> (SIGCHLD - 1) & 1,
        .start_ticks = fields[STAT_START],
        .rss_pages = fields[STAT_RSS],
        .user_ticks = fields[STAT_USER],
        .sys_ticks = fields[STAT_SYS],
        .reaped_user_ticks = fields[STAT_USER + 2],
        .reaped_sys_ticks = fields[STAT_SYS + 2],
        .minor_faults = fields[STAT_MINOR_FAULTS],
        .major_faults = fields[STAT_MAJOR_FAULTS],
        .reaped_minor_faults = fields[STAT_MINOR_FAULTS + 1],
        .reaped_major_faults = fields[STAT_MAJOR_FAULTS + 1],
    };
    memcpy(process->name, name + 1, strnlen(name + 1, sizeof process->name - 1));
    return true;
}

bool tree_process_read(pid_t pid, struct tree_process *process)
{
    char text[1024];
    return proc_read(pid, "stat", text, sizeof text) && parse_stat(text, process);
}

bool tree_process_read_at(int folder, struct tree_process *process)
{
    char text[1024];
    return read_start(folder, "stat", text, sizeof text) && parse_stat(text, process);
}

static bool list_all(struct process_tree *all)
{
    DIR *folder = opendir("/proc");
    bool ok = folder != NULL;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        struct tree_process process;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || !tree_process_read(pid, &process))
            continue;
        struct tree_process *slot = vector_try_push(all);
        ok = slot != NULL;
        if (ok)
            *slot = process;
    }
    if (folder)
        closedir(folder);
    return ok && all->count > 0;
}

bool process_tree_list(pid_t root, struct process_tree *tree)
{
    bool ok = list_all(tree);
    /* Breadth first: descendants are swapped to the front, and the rest is cut off. */
    size_t found = 0;
    for (size_t visited = 0; visited <= found; visited++) {
        pid_t parent = visited ? tree->items[visited - 1].pid : root;
        for (size_t i = found; i < tree->count; i++) {
            struct tree_process process = tree->items[i];
            if (process.parent == parent) {
                tree->items[i] = tree->items[found];
                tree->items[found++] = process;
            }
        }
    }
    tree->count = found;
    return ok;
}

uint64_t process_tree_rss_bytes(pid_t root)
{
    struct process_tree tree = {0};
    uint64_t pages = 0;
    (void)process_tree_list(root, &tree);
    VECTOR_EACH (process, &tree)
        pages += process->rss_pages;
    vector_free(&tree);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}
