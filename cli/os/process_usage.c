/* Reads /proc/PID through one descriptor, so that every figure is of one process even if
   its PID is reused meanwhile. */
#include "os/process_usage.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "os/clocks.h"
#include "os/process_tree.h"
#include "util/text.h"

/* /proc may be that of an outer namespace, where this process has another number. */
static bool proc_shows_namespace(uint64_t pid_namespace)
{
    char self[32] = "";
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == pid_namespace &&
           readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

static double count_descriptors(int folder)
{
    int descriptor = openat(folder, "fd", O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    DIR *entries = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!entries) {
        if (descriptor >= 0)
            close(descriptor);
        return NAN;
    }
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(entries));)
        count += entry->d_name[0] != '.';
    closedir(entries);
    return (double)count;
}

static struct process_usage absent(const char *why)
{
    return (struct process_usage){NAN, NAN, NAN, NAN, why};
}

static struct process_usage read_folder(int folder)
{
    struct tree_process process;
    struct timespec now;
    if (!tree_process_read_at(folder, &process) || clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        return absent("not visible in /proc");
    double ticks = (double)sysconf(_SC_CLK_TCK);
    double booted = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    return (struct process_usage){
        .cpu_seconds = (double)(process.user_ticks + process.sys_ticks) / ticks,
        /* It reads 0 once the first thread has ended, even if others run on. */
        .rss_bytes =
            process.rss_pages ? (double)process.rss_pages * (double)sysconf(_SC_PAGESIZE) : NAN,
        .uptime_seconds = booted - (double)process.start_ticks / ticks,
        .open_descriptors = process.rss_pages ? count_descriptors(folder) : NAN,
    };
}

struct process_usage process_usage_read(const struct snapshot_process *process)
{
    if (!process->path || process->pid <= 0)
        return absent("not read from a segment");
    if (!process->alive)
        return absent("exited");
    if (!proc_shows_namespace(process->pid_namespace))
        return absent("in another PID namespace");
    char path[48];
    (void)snprintf(path, sizeof path, "/proc/%" PRId64, process->pid);
    int folder = open(path, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (folder < 0)
        return absent("not visible in /proc");
    struct process_usage usage = read_folder(folder);
    close(folder);
    return usage;
}

bool process_runs_since(uint64_t pid, uint64_t pid_namespace, uint64_t since_unix_ns)
{
    struct tree_process process;
    struct timespec now;
    double age = ((double)unix_ns() - (double)since_unix_ns) / 1e9;
    return pid <= INT32_MAX && proc_shows_namespace(pid_namespace) &&
           tree_process_read((pid_t)pid, &process) && !process.ended &&
           clock_gettime(CLOCK_BOOTTIME, &now) == 0 &&
           (double)process.start_ticks / (double)sysconf(_SC_CLK_TCK) <=
               (double)now.tv_sec + (double)now.tv_nsec / 1e9 - age + 0.001;
}

char *process_root_path(int64_t pid, const char *path)
{
    return format_text("/proc/%" PRId64 "/root%s", pid, path);
}
