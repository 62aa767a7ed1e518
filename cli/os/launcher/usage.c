/* Adds up what the launcher's descendants used, as they are reaped. */
#include "os/launcher/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/process_tree.h"

void usage_open(struct usage_meter *meter)
{
    meter->io_descriptor = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
}

/* The counter is off in the launcher, which never execs. Each child inherits it, turns it
   on by its exec, and adds its count to the launcher's when it exits. Only user space is
   counted, since that needs no privilege. */
static int open_counter(uint64_t event)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof attributes,
        .config = event,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    long descriptor = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return descriptor < 0 ? -errno : (int)descriptor;
}

/* The count since the last call. */
static struct optional_count take_count(struct hardware_counter *counter)
{
    struct counter_reading start = counter->at_start;
    struct counter_reading *now = &counter->at_start;
    if (counter->descriptor < 0)
        return (struct optional_count){.error = -counter->descriptor};
    if (read(counter->descriptor, now, sizeof *now) != sizeof *now)
        return (struct optional_count){.error = EIO};
    uint64_t running_ns = now->running_ns - start.running_ns;
    if (!running_ns || running_ns < now->enabled_ns - start.enabled_ns)
        return (struct optional_count){.error = EBUSY};
    return (struct optional_count){.value = now->value - start.value};
}

void usage_begin(struct usage_meter *meter, bool with_counters)
{
    meter->total = (struct tree_usage){0};
    if (with_counters && !meter->has_counters) {
        meter->has_counters = true;
        meter->instructions.descriptor = open_counter(PERF_COUNT_HW_INSTRUCTIONS);
        meter->cycles.descriptor = open_counter(PERF_COUNT_HW_CPU_CYCLES);
    }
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

/* A zombie's own I/O file is root's alone to read, but reaping adds it to the parent's. */
pid_t usage_reap(struct usage_meter *meter, int *status)
{
    struct tree_usage *total = &meter->total;
    struct io_totals before = read_io(meter->io_descriptor);
    struct rusage used;
    pid_t pid = wait4(-1, status, WNOHANG | WUNTRACED | __WALL, &used);
    if (pid <= 0 || WIFSTOPPED(*status))
        return pid;
    add_rusage(total, &used);
    struct io_totals after = read_io(meter->io_descriptor);
    if (before.own_read <= 0 || after.own_read <= 0) {
        total->read_bytes.error = total->written_bytes.error = ENOENT;
        return pid;
    }
    total->read_bytes.value += after.read - before.read - (uint64_t)before.own_read;
    total->written_bytes.value += after.written - before.written;
    return pid;
}

struct tree_usage usage_end(struct usage_meter *meter)
{
    struct optional_count unasked = {.error = ENOENT};
    meter->total.instructions = meter->has_counters ? take_count(&meter->instructions) : unasked;
    meter->total.cycles = meter->has_counters ? take_count(&meter->cycles) : unasked;
    return meter->total;
}
