/* Taking short turns on one CPU. */
#include "os/launcher/turns.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHORT_SLICE_NS = 300000 };

/* The kernel's struct sched_attr, which only a recent libc declares. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns, deadline_ns, period_ns;
};

/* 0 stands for the kernel's own length. Before Linux 6.12 any other is ignored. */
static void ask_for_slice(uint64_t slice_ns)
{
    struct scheduling now = {0};
    if (syscall(SYS_sched_getattr, 0, &now, sizeof now, 0) != 0)
        return;
    now.slice_ns = slice_ns;
    (void)syscall(SYS_sched_setattr, 0, &now, 0);
}

bool turns_join(int cpu, cpu_set_t *usual)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)cpu, &one);
    if (sched_getaffinity(0, sizeof *usual, usual) != 0 ||
        sched_setaffinity(0, sizeof one, &one) != 0)
        return false;
    ask_for_slice(SHORT_SLICE_NS);
    return true;
}

void turns_leave(const cpu_set_t *usual)
{
    ask_for_slice(0);
    (void)sched_setaffinity(0, sizeof *usual, usual);
}
