/* Reads /proc/PID/maps and /proc/PID/status. */
#include "os/writers.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "os/segment_folder.h"
#include "os/self.h"

enum { OVERLAYFS_MAGIC = 0x794c7630 };

static FILE *open_in_proc(int64_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/%s", pid, name);
    return fopen(path, "re");
}

int64_t writer_inner_pid(int64_t pid)
{
    FILE *status = open_in_proc(pid, "status");
    if (!status)
        return 0;
    char *line = NULL;
    int64_t inner = 0;
    for (size_t size = 0; getline(&line, &size, status) > 0;)
        if (strncmp(line, "NSpid:\t", 7) == 0 && strchr(line + 7, '\t'))
            inner = strtoll(strrchr(line, '\t'), NULL, 10);
    free(line);
    fclose(status);
    return inner;
}

int writer_each_segment(int64_t pid, bool (*visit)(const char *path, uint64_t inode, void *context),
                        void *context)
{
    FILE *maps = open_in_proc(pid, "maps");
    if (!maps)
        return errno;
    char *line = NULL;
    bool found = false;
    for (size_t size = 0; !found && getline(&line, &size, maps) > 0;) {
        int inode_at = 0;
        (void)sscanf(line, "%*s rw-s %*s %*s %n", &inode_at);
        char *path = inode_at ? strchr(line, '/') : NULL;
        if (!path)
            continue;
        char *name = strrchr(path, '/') + 1;
        name[strcspn(name, " \n")] = '\0'; /* " (deleted)" may follow */
        found = folder_is_segment_name(name) &&
                visit(path, strtoull(line + inode_at, NULL, 10), context);
    }
    free(line);
    fclose(maps);
    return found ? 0 : ENOENT;
}

/* The device is no help: kernels differ in whether they show the overlay's or the one below. */
static bool has_inode(const char *path, uint64_t inode, void *file)
{
    (void)path;
    return inode == ((struct stat *)file)->st_ino;
}

bool writer_outlives_lock(int file, uint64_t pid, uint64_t pid_namespace)
{
    struct statfs system;
    struct stat status;
    if (fstatfs(file, &system) != 0 || system.f_type != OVERLAYFS_MAGIC ||
        fstat(file, &status) != 0)
        return false;
    if (pid_namespace == self_pid_namespace()) {
        /* A daemon that has changed its user hides its mappings. Sparing it is safe. */
        int error = writer_each_segment((int64_t)pid, has_inode, &status);
        return error == 0 || error == EACCES || error == EPERM;
    }
    DIR *processes = opendir("/proc");
    bool found = false;
    for (struct dirent *entry; processes && !found && (entry = readdir(processes));) {
        int64_t outer = strtoll(entry->d_name, NULL, 10);
        found = outer > 0 && (uint64_t)writer_inner_pid(outer) == pid &&
                writer_each_segment(outer, has_inode, &status) == 0;
    }
    if (processes)
        closedir(processes);
    return found;
}
