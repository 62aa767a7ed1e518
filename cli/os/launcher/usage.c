/* Adds up what the launcher's descendants used, as they are reaped. */
#include "os/launcher/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "os/process_tree.h"

void usage_open(struct usage_meter *meter)
{
    meter->io_descriptor = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
}

void usage_begin(struct usage_meter *meter, bool with_counters)
{
    meter->total = (struct tree_usage){0};
    meter->reaped = 0;
    meter->saw_disowner = false;
    if (with_counters && !meter->has_counters) {
        meter->has_counters = true;
        meter->instructions = tree_counter_open(0, TREE_INSTRUCTIONS);
        meter->cycles = tree_counter_open(0, TREE_CYCLES);
        meter->clock = tree_counter_open(0, TREE_CPU_NS);
    }
    /* The reading is slow beside a short trial, and one that is a little old errs safely. */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t period = (int64_t)now.tv_sec * 50 + now.tv_nsec / 20000000;
    if (meter->clock.count && period != meter->stolen_period)
        meter->stolen_before_ns = stolen_ns();
    meter->stolen_period = period;
}

struct io_totals {
    uint64_t read, written;
    ssize_t own_read; /* what taking this reading adds to the next */
};

static struct io_totals read_io(int descriptor)
{
    char text[512];
    struct io_totals io = {.own_read = pread(descriptor, text, sizeof text - 1, 0)};
    text[io.own_read > 0 ? io.own_read : 0] = '\0';
    io.read = proc_field(text, "rchar:");
    io.written = proc_field(text, "wchar:");
    return io;
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static void add_rusage(struct tree_usage *total, const struct rusage *used)
{
    uint64_t peak_rss_bytes = (uint64_t)used->ru_maxrss * 1024;
    if (peak_rss_bytes > total->peak_rss_bytes)
        total->peak_rss_bytes = peak_rss_bytes;
    total->user_ns += nanoseconds(used->ru_utime);
    total->sys_ns += nanoseconds(used->ru_stime);
    total->minor_faults += (uint64_t)used->ru_minflt;
    total->major_faults += (uint64_t)used->ru_majflt;
    total->block_in += (uint64_t)used->ru_inblock;
    total->block_out += (uint64_t)used->ru_oublock;
    total->context_switches += (uint64_t)(used->ru_nvcsw + used->ru_nivcsw);
}

static bool is_newest_process(pid_t pid)
{
    char text[128];
    const char *last =
        read_start(AT_FDCWD, "/proc/loadavg", text, sizeof text) ? strrchr(text, ' ') : NULL;
    return last && strtol(last, NULL, 10) == pid;
}

/* Only until it is reaped does a process tell whether it had children. */
static void examine(struct usage_meter *meter, pid_t pid)
{
    struct tree_process ended;
    meter->total.has_several |= meter->reaped++ > 0;
    if (!meter->has_counters || !tree_process_read(pid, &ended))
        return;
    meter->total.has_several |= ended.reaped_minor_faults > 0;
    meter->saw_disowner |= ended.disowns && !is_newest_process(pid);
}

/* A zombie's own I/O file is root's alone to read, but reaping adds it to the parent's. */
pid_t usage_reap(struct usage_meter *meter, int *status)
{
    struct tree_usage *total = &meter->total;
    siginfo_t next = {0};
    if (waitid(P_ALL, 0, &next, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
        return -1;
    if (!next.si_pid)
        return 0;
    if (next.si_code != CLD_STOPPED)
        examine(meter, next.si_pid);
    struct io_totals before = read_io(meter->io_descriptor);
    struct rusage used;
    pid_t pid = wait4(next.si_pid, status, WNOHANG | WUNTRACED | __WALL, &used);
    if (pid <= 0 || WIFSTOPPED(*status))
        return pid;
    add_rusage(total, &used);
    struct io_totals after = read_io(meter->io_descriptor);
    /* A sandbox such as gVisor has the file, but never counts in it, not even this reading. */
    if (before.own_read <= 0 || after.read < before.read + (uint64_t)before.own_read) {
        total->read_bytes.error = total->written_bytes.error = ENOENT;
        return pid;
    }
    total->read_bytes.value += after.read - before.read - (uint64_t)before.own_read;
    total->written_bytes.value += after.written - before.written;
    return pid;
}

struct tree_usage usage_end(struct usage_meter *meter)
{
    struct tree_usage *total = &meter->total;
    total->instructions = tree_counter_take(&meter->instructions);
    total->cycles = tree_counter_take(&meter->cycles);
    /* Every program runs an instruction. */
    if (!total->instructions.error && !total->instructions.value)
        total->instructions.error = total->cycles.error = EBUSY;
    total->whole_cpu_ns = tree_counter_take(&meter->clock);
    uint64_t reported_ns = total->user_ns + total->sys_ns;
    total->lost_processes = total->whole_cpu_ns.error
                                ? meter->saw_disowner
                                : work_was_lost(total->whole_cpu_ns.value, reported_ns,
                                                meter->stolen_before_ns, meter->saw_disowner);
    total->lacks_events = !total->minor_faults;
    total->has_several |= total->lost_processes;
    if (!total->lost_processes)
        total->whole_cpu_ns = (struct optional_count){.value = reported_ns};
    return *total;
}
