/* The clock, less a thread's time on the CPU and its wait for it, grows only while it sleeps. But a
   wait is added when it ends, so a look at a runnable thread gives only bounds. */
#include "os/launcher/sleep_sum.h"

#include "os/process_tree.h"

/* Time that a hypervisor stole looks like sleep, but comes without a switch. */
static bool has_slept(struct sleep_sum *sum, pid_t pid)
{
    char text[8192];
    uint64_t before = sum->sleeps;
    if (proc_read(pid, "status", text, sizeof text))
        sum->sleeps = proc_field(text, "voluntary_ctxt_switches:");
    return sum->sleeps > before;
}

bool sleep_sum_look(struct sleep_sum *sum, pid_t pid, bool is_asleep, uint64_t now_ns)
{
    char text[128];
    char *rest;
    (void)proc_read(pid, "schedstat", text, sizeof text);
    uint64_t ran_ns = strtoull(text, &rest, 10);
    uint64_t awake_ns = ran_ns + strtoull(rest, NULL, 10);
    if (!ran_ns)
        return false;
    uint64_t most = now_ns - awake_ns;
    uint64_t least = is_asleep ? most : sum->looked_ns + (ran_ns - sum->ran_ns) - awake_ns;
    if (!sum->ran_ns || most < sum->away_ns) {
        sum->away_ns = most;
    } else if (least > sum->away_ns && (is_asleep || ran_ns > sum->ran_ns)) {
        sum->slept_ns += is_asleep || has_slept(sum, pid) ? least - sum->away_ns : 0;
        sum->away_ns = least;
    }
    sum->ran_ns = ran_ns;
    sum->looked_ns = now_ns;
    return true;
}
