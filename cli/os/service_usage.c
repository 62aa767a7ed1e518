/* What a running service's processes have used so far. A process that ends passes its totals
   to whoever reaps it, so the sums over the tree and the launcher's reaped never fall. */
#include "os/service_usage.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "util/file.h"

static uint64_t tick_ns(void)
{
    return 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
}

/* The CPU clock is exact where /proc counts hundredths of a second. */
static uint64_t own_cpu_ns(const struct tree_process *process)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(process->pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
        return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
    return (process->user_ticks + process->sys_ticks) * tick_ns();
}

static void add_reaped(struct service_usage *usage, const struct tree_process *process)
{
    usage->cpu_ns += (process->reaped_user_ticks + process->reaped_sys_ticks) * tick_ns();
    usage->user_ticks += process->reaped_user_ticks;
    usage->sys_ticks += process->reaped_sys_ticks;
    usage->minor_faults += process->reaped_minor_faults;
    usage->major_faults += process->reaped_major_faults;
}

static uint64_t switches_of_threads(pid_t pid)
{
    OWNED char *folder = format_text("/proc/%ld/task", (long)pid);
    SCOPED(text_list) threads = {0};
    struct error gone;
    uint64_t switches = 0;
    (void)directory_list(folder, &threads, &gone);
    VECTOR_EACH (thread, &threads) {
        char text[8192];
        OWNED char *name = format_text("task/%s/status", *thread);
        (void)proc_read(pid, name, text, sizeof text);
        switches += proc_field(text, "voluntary_ctxt_switches:") +
                    proc_field(text, "nonvoluntary_ctxt_switches:");
    }
    return switches;
}

static void add_process(struct service_usage *usage, const struct tree_process *process)
{
    add_reaped(usage, process);
    usage->disowns |= process->disowns;
    usage->cpu_ns += own_cpu_ns(process);
    usage->user_ticks += process->user_ticks;
    usage->sys_ticks += process->sys_ticks;
    usage->minor_faults += process->minor_faults;
    usage->major_faults += process->major_faults;
    usage->context_switches += switches_of_threads(process->pid);
    char text[4096];
    (void)proc_read(process->pid, "status", text, sizeof text);
    uint64_t peak_rss_bytes = proc_field(text, "VmHWM:") * 1024;
    if (peak_rss_bytes > usage->peak_rss_bytes)
        usage->peak_rss_bytes = peak_rss_bytes;
    if (!proc_read(process->pid, "io", text, sizeof text))
        usage->lacks_io |= !process->ended;
    usage->read_bytes += proc_field(text, "rchar:");
    usage->written_bytes += proc_field(text, "wchar:");
    usage->block_in += proc_field(text, "read_bytes:") / 512;
    usage->block_out += proc_field(text, "write_bytes:") / 512;
}

void service_usage_read(pid_t launcher, struct service_usage *usage)
{
    struct tree_process own;
    (void)process_tree_list(launcher, &usage->processes);
    if (tree_process_read(launcher, &own))
        add_reaped(usage, &own);
    VECTOR_EACH (process, &usage->processes)
        add_process(usage, process);
}

/* Reaped children's time is told in ticks, of which each process may hide two. */
void service_usage_check(struct service_usage *usage, const struct service_usage *before,
                         struct tree_counter *clock)
{
    usage->counted = tree_counter_take(clock);
    usage->stolen_ns = stolen_ns();
    if (!before || usage->counted.error)
        return;
    uint64_t reported_ns = usage->cpu_ns > before->cpu_ns ? usage->cpu_ns - before->cpu_ns : 0;
    VECTOR_EACH (process, &usage->processes)
        reported_ns += process->reaped_minor_faults ? 2 * tick_ns() : 0;
    usage->lost_processes =
        work_was_lost(usage->counted.value, reported_ns, before->stolen_ns, usage->disowns);
}

/* The kernel turns every fatal signal into a pending SIGKILL. */
static bool is_doomed(pid_t pid)
{
    char text[4096];
    (void)proc_read(pid, "status", text, sizeof text);
    const char *pending = strstr(text, "\nSigPnd:");
    return pending && strtoull(pending + strlen("\nSigPnd:"), NULL, 16) >> (SIGKILL - 1) & 1;
}

bool service_usage_lost_process(const struct service_usage *before)
{
    VECTOR_EACH (process, &before->processes) {
        struct tree_process now;
        if (is_doomed(process->pid) || !tree_process_read(process->pid, &now) || now.ended)
            return true;
    }
    return false;
}

static bool is_among(const struct tree_process *process, const struct process_tree *tree)
{
    VECTOR_EACH (other, tree)
        if (other->pid == process->pid && other->start_ticks == process->start_ticks)
            return !other->ended;
    return false;
}

/* Forked workers come and go in a healthy server, and so does a wrapper script's `sleep`. */
const char *service_usage_restarted(const struct service_usage *before,
                                    const struct service_usage *after)
{
    VECTOR_EACH (old, &before->processes) {
        if (old->ended || old->only_forked || text_equals(old->name, "sleep") ||
            is_among(old, &after->processes))
            continue;
        VECTOR_EACH (new, &after->processes)
            if (!new->only_forked && text_equals(new->name, old->name) &&
                !is_among(new, &before->processes))
                return old->name;
    }
    return NULL;
}

void service_usage_write_pod(const struct service_usage *usage, const char *name,
                             uint64_t start_ticks, struct buffer *out)
{
    buffer_printf(out, "pod=%s\ncpu_ticks=%ju\nprocess_start_ticks=%ju\nrss_hwm_kib=%ju\n", name,
                  (uintmax_t)(usage->cpu_ns / tick_ns()), (uintmax_t)start_ticks,
                  (uintmax_t)(usage->peak_rss_bytes / 1024));
}
