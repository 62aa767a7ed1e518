/* The share of the machine that this process may use. */
#include "os/allowance.h"

#include <sched.h>

#include "os/files.h"
#include "util/file.h"
#include "util/pattern.h"

enum { MOST_TABLE_BYTES = 16 << 20 };

/* The file's first two numbers; 0 for one that is missing, "max" or -1. */
static uint64_t read_number(const char *folder, const char *name, uint64_t *second)
{
    char text[64];
    char *end;
    OWNED char *path = format_text("%s/%s", folder, name);
    long long first = file_read_once(path, text, sizeof text) ? strtoll(text, &end, 10) : 0;
    if (first > 0 && second)
        *second = strtoull(end, NULL, 10);
    return first > 0 ? (uint64_t)first : 0;
}

static void lower(uint64_t *limit, uint64_t value)
{
    if (value && value < *limit)
        *limit = value;
}

static void apply_group(struct allowance *allowance, const char *folder)
{
    uint64_t period = read_number(folder, "cpu.cfs_period_us", NULL);
    uint64_t quota =
        read_number(folder, period ? "cpu.cfs_quota_us" : "cpu.max", period ? NULL : &period);
    if (period)
        lower(&allowance->cpus, (quota + period - 1) / period);
    lower(&allowance->memory_bytes, read_number(folder, "memory.max", NULL));
    lower(&allowance->memory_bytes, read_number(folder, "memory.limit_in_bytes", NULL));
}

/* A mount shows the groups below its root, which in a container is the container's own. */
static void apply_mount(struct allowance *allowance, const struct match *mount, const char *group)
{
    struct span root = mount->groups[1];
    struct span place = mount->groups[2];
    bool is_below = root.length > 1 && strncmp(group, root.start, root.length) == 0;
    OWNED char *folder =
        format_text("%.*s%s", (int)place.length, place.start, group + (is_below ? root.length : 0));
    for (char *end = strchr(folder, '\0'); end && end >= folder + place.length;
         end = strrchr(folder, '/')) {
        *end = '\0';
        apply_group(allowance, folder);
    }
}

static bool mount_serves(const struct match *mount, const char *controllers)
{
    OWNED char *options =
        format_text(",%.*s,", (int)mount->groups[4].length, mount->groups[4].start);
    OWNED char *wanted = format_text(",%s,", controllers);
    return mount->groups[3].length ? !*controllers : strstr(options, wanted) != NULL;
}

struct allowance allowance_of_cgroups(const char *membership_path, const char *mounts_path)
{
    struct allowance allowance = {UINT64_MAX, UINT64_MAX};
    SCOPED(buffer) membership = {0};
    SCOPED(buffer) mounts = {0};
    struct error ignored;
    if (!file_read(membership_path, MOST_TABLE_BYTES, &membership, &ignored) ||
        !file_read(mounts_path, MOST_TABLE_BYTES, &mounts, &ignored))
        return allowance;
    for (char *rest = membership.data, *group; (group = strsep(&rest, "\n"));) {
        (void)strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group ||
            (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
            continue;
        struct match mount;
        for (const char *at = buffer_text(&mounts);
             pattern_find(PATTERN("^(?:\\S++ ){3}(\\S++) (\\S++) .* - cgroup(2?) \\S++ (\\S++)$"),
                          SPAN_OF(at), &mount);
             at = mount.groups[0].start + mount.groups[0].length)
            if (mount_serves(&mount, controllers))
                apply_mount(&allowance, &mount, group);
    }
    return allowance;
}

struct allowance allowance_read(void)
{
    struct allowance allowance = allowance_of_cgroups("/proc/self/cgroup", "/proc/self/mountinfo");
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        lower(&allowance.cpus, (uint64_t)CPU_COUNT(&allowed));
    return allowance;
}
