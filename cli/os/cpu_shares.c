/* Shares the CPUs out among lanes. */
#include "os/cpu_shares.h"

#include <math.h>

#include "util/file.h"

enum { MOST_BYTES = 65536 };

/* The file's first two numbers; 0 for any that it lacks. */
static void read_numbers(const char *folder, const char *name, double numbers[2])
{
    OWNED char *path = format_text("%s/%s", folder, name);
    SCOPED(buffer) text = {0};
    char *rest;
    (void)file_read(path, MOST_BYTES, &text, &(struct error){""});
    numbers[0] = strtod(buffer_text(&text), &rest);
    numbers[1] = strtod(rest, NULL);
}

/* The least quota from that group up, in CPUs. A container sees only the top of its path. */
static double quota_from(const char *mount, const char *group)
{
    OWNED char *folder = format_text("%s%s", mount, group);
    double least = INFINITY;
    for (char *end = strchr(folder, '\0'); end >= folder + strlen(mount);
         end = strrchr(folder, '/')) {
        *end = '\0';
        double both[2], quota[2], period[2];
        read_numbers(folder, "cpu.max", both);
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", period);
        least = fmin(least, both[0] > 0 ? both[0] / both[1] : INFINITY);
        least = fmin(least, quota[0] > 0 ? quota[0] / period[0] : INFINITY);
    }
    return least;
}

static double cgroup_quota(void)
{
    SCOPED(buffer) text = {0};
    (void)file_read("/proc/self/cgroup", MOST_BYTES, &text, &(struct error){""});
    double least = INFINITY;
    for (char *rest = text.data; rest;) {
        char *group = strsep(&rest, "\n");
        (void)strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        OWNED char *listed = format_text(",%s,", controllers);
        if (!*controllers || strstr(listed, ",cpu,"))
            least = fmin(least,
                         quota_from(*controllers ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup", group));
    }
    return least;
}

struct placed_cpu {
    size_t core, number;
};

static int by_core(const void *left, const void *right)
{
    const struct placed_cpu *a = left;
    const struct placed_cpu *b = right;
    return a->core != b->core ? (int)a->core - (int)b->core : (int)a->number - (int)b->number;
}

/* A core's hardware threads slow each other, so they go to one lane where they can. */
struct cpu_shares cpu_share_out(const cpu_set_t *cpus, size_t wanted)
{
    OWNED VECTOR(struct placed_cpu) placed = {0};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        OWNED char *folder = format_text("/sys/devices/system/cpu/cpu%zu/topology", cpu);
        double siblings[2];
        read_numbers(folder, "thread_siblings_list", siblings);
        *vector_push(&placed) = (struct placed_cpu){(size_t)siblings[0], cpu};
    }
    vector_sort(&placed, by_core);
    size_t usable = (size_t)fmin((double)placed.count, fmax(cgroup_quota(), 1));
    size_t count = wanted < usable ? wanted : usable;
    struct cpu_shares shares = {0};
    for (size_t i = 0; i < count; i++) {
        cpu_set_t *share = vector_push(&shares);
        for (size_t j = 0; j < usable / count; j++)
            CPU_SET(placed.items[i * (placed.count / count) + j].number, share);
    }
    return shares;
}

cpu_set_t cpus_of_thread(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    (void)sched_getaffinity(0, sizeof cpus, &cpus);
    return cpus;
}

bool cpus_keep_to(const cpu_set_t *cpus)
{
    return sched_setaffinity(0, sizeof *cpus, cpus) == 0;
}
