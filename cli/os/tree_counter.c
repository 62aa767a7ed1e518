/* The kernel's counters over a process tree. */
#include "os/tree_counter.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/process_tree.h"

enum { PMU_TYPE_SHIFT = 32, MILLISECOND = 1000000 };

/* The counter is off in the launcher, which never execs. Each child inherits it, turns it
   on by its exec, and adds its count to the launcher's when it exits. Only user space is
   counted, since that needs no privilege; the clock runs in the kernel all the same. */
static void open_part(struct tree_counter *counter, pid_t pid, uint32_t type, uint64_t event)
{
    struct perf_event_attr attributes = {
        .type = type,
        .size = sizeof attributes,
        .config = event,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    long descriptor = syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        counter->error = errno;
    else
        counter->descriptors[counter->count++] = (int)descriptor;
}

/* Where a child has inherited all of its parent's events, the kernel may swap the two sets at a
   context switch. The child's exec would then use up the launcher's own `enable_on_exec`, and no
   later child would be counted. One event that is not inherited rules the swap out. */
static int open_anchor(pid_t pid)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    long descriptor = syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return descriptor > 0 ? (int)descriptor : 0;
}

/* A unit that counts for one kind of core lists its CPUs. */
static size_t list_core_kinds(uint64_t types[MOST_CORE_KINDS])
{
    size_t count = 0;
    DIR *units = opendir("/sys/bus/event_source/devices");
    for (const struct dirent *unit; units && count < MOST_CORE_KINDS && (unit = readdir(units));) {
        char path[sizeof unit->d_name + 8];
        char text[32];
        (void)snprintf(path, sizeof path, "%s/cpus", unit->d_name);
        if (!read_start(dirfd(units), path, text, sizeof text) || text[0] == '\n')
            continue;
        (void)snprintf(path, sizeof path, "%s/type", unit->d_name);
        if (read_start(dirfd(units), path, text, sizeof text))
            types[count++] = strtoull(text, NULL, 10);
    }
    if (units)
        closedir(units);
    return count;
}

struct tree_counter tree_counter_open(pid_t pid, enum tree_event event)
{
    struct tree_counter counter = {.anchor = open_anchor(pid)};
    if (event == TREE_CPU_NS) {
        open_part(&counter, pid, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
        return counter;
    }
    uint64_t which = event == TREE_CYCLES ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS;
    uint64_t types[MOST_CORE_KINDS];
    size_t kinds = list_core_kinds(types);
    for (size_t i = 0; kinds > 1 && i < kinds; i++)
        open_part(&counter, pid, PERF_TYPE_HARDWARE, types[i] << PMU_TYPE_SHIFT | which);
    /* An older kernel can't be asked for a kind, and then counts where it can. */
    if (!counter.count)
        open_part(&counter, pid, PERF_TYPE_HARDWARE, which);
    counter.error = counter.count ? 0 : counter.error;
    return counter;
}

/* Each part is enabled all the time, and runs while a process is on its kind of core. The parts
   are switched one after another, so their times may miss the whole by a hair. */
struct optional_count counter_gains_add_up(const struct counter_reading *gains, size_t count)
{
    struct counter_reading sum = {0};
    for (size_t i = 0; i < count; i++) {
        sum.value += gains[i].value;
        sum.running_ns += gains[i].running_ns;
        sum.enabled_ns =
            gains[i].enabled_ns > sum.enabled_ns ? gains[i].enabled_ns : sum.enabled_ns;
    }
    if (sum.running_ns + (count > 1 ? sum.enabled_ns / 1000 : 0) < sum.enabled_ns)
        return (struct optional_count){.error = EBUSY};
    return (struct optional_count){.value = sum.value};
}

struct optional_count tree_counter_take(struct tree_counter *counter)
{
    if (!counter->count)
        return (struct optional_count){.error = counter->error ? counter->error : ENOENT};
    struct counter_reading gains[MOST_CORE_KINDS];
    for (size_t i = 0; i < counter->count; i++) {
        struct counter_reading last = counter->last[i];
        struct counter_reading *now = &counter->last[i];
        if (read(counter->descriptors[i], now, sizeof *now) != sizeof *now)
            return (struct optional_count){.error = EIO};
        gains[i] =
            (struct counter_reading){now->value - last.value, now->enabled_ns - last.enabled_ns,
                                     now->running_ns - last.running_ns};
    }
    return counter_gains_add_up(gains, counter->count);
}

void tree_counter_close(struct tree_counter *counter)
{
    while (counter->count)
        close(counter->descriptors[--counter->count]);
    if (counter->anchor)
        close(counter->anchor);
    counter->anchor = 0;
}

uint64_t stolen_ns(void)
{
    enum { FIRST_STOLEN = 5, LAST_STOLEN = 7 }; /* irq, softirq and steal */
    char text[256];
    if (!read_start(AT_FDCWD, "/proc/stat", text, sizeof text))
        return 0;
    uint64_t ticks = 0;
    char *next = text + sizeof "cpu";
    for (int i = 0; i <= LAST_STOLEN; i++)
        ticks += strtoull(next, &next, 10) * (i >= FIRST_STOLEN);
    return ticks * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* Stolen time is told in hundredths of a second, and for the whole machine. Where there is other
   evidence of a loss, it is not taken to explain more than the processes' own time again. */
bool work_was_lost(uint64_t counted_ns, uint64_t reported_ns, uint64_t stolen_before_ns,
                   bool is_likely)
{
    uint64_t explained_ns = reported_ns + reported_ns / 50 + (is_likely ? 1U : 20U) * MILLISECOND;
    return counted_ns > explained_ns &&
           ((is_likely && counted_ns > 2 * explained_ns + 20U * MILLISECOND) ||
            counted_ns - explained_ns > stolen_ns() - stolen_before_ns);
}
