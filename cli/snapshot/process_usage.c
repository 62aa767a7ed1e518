/* Reads /proc/PID through one descriptor, so that every figure is of one process even if
   its PID is reused meanwhile. */
#include "snapshot/process_usage.h"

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

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum { FIELD_STATE = 3, FIELD_USER = 14, FIELD_SYSTEM = 15, FIELD_STARTED = 22, FIELD_RSS = 24 };

/* /proc may be that of an outer namespace, where this process has another number. */
static bool proc_shows_namespace(uint64_t pid_namespace)
{
    char self[32] = "";
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == pid_namespace &&
           readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

static bool read_fields(int folder, uint64_t fields[FIELD_RSS + 1])
{
    char text[1024];
    int file = openat(folder, "stat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    if (length <= 0)
        return false;
    text[length] = '\0';
    /* The name, in brackets, may itself hold brackets and spaces. */
    const char *at = strrchr(text, ')');
    for (int field = FIELD_STATE; at && field <= FIELD_RSS; field++)
        if ((at = strchr(at + 1, ' ')))
            fields[field] = strtoull(at + 1, NULL, 10);
    return at != NULL;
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
    uint64_t fields[FIELD_RSS + 1] = {0};
    struct timespec now;
    if (!read_fields(folder, fields) || clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        return absent("not visible in /proc");
    double ticks = (double)sysconf(_SC_CLK_TCK);
    double booted = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    return (struct process_usage){
        .cpu_seconds = (double)(fields[FIELD_USER] + fields[FIELD_SYSTEM]) / ticks,
        /* It reads 0 once the first thread has ended, even if others run on. */
        .rss_bytes =
            fields[FIELD_RSS] ? (double)fields[FIELD_RSS] * (double)sysconf(_SC_PAGESIZE) : NAN,
        .uptime_seconds = booted - (double)fields[FIELD_STARTED] / ticks,
        .open_descriptors = fields[FIELD_RSS] ? count_descriptors(folder) : NAN,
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
