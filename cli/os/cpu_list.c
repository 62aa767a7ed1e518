/* A list of CPUs as taskset takes it. */
#include "os/cpu_list.h"

#include "util/text.h"
#include "util/units.h"

static bool refuse_cpu(uint64_t cpu, const cpu_set_t *allowed, struct error *error)
{
    SCOPED(buffer) list = {0};
    for (size_t i = 0; i < CPU_SETSIZE; i++) {
        bool follows = i > 0 && CPU_ISSET(i - 1, allowed);
        if (CPU_ISSET(i, allowed) && !follows)
            buffer_printf(&list, "%s%zu", list.length ? "," : "", i);
        else if (CPU_ISSET(i, allowed) && !CPU_ISSET(i + 1, allowed))
            buffer_printf(&list, "-%zu", i);
    }
    return fail(error, "CPU %ju is not available; this process may use %s", (uintmax_t)cpu,
                buffer_text(&list));
}

static bool add_range(char *range, const cpu_set_t *allowed, cpu_set_t *cpus, const char *whole,
                      struct error *error)
{
    char *start = text_trim(strsep(&range, "-"));
    uint64_t first;
    uint64_t last;
    if (!parse_count(start, &first, error) ||
        !parse_count(range ? text_trim(range) : start, &last, error) || last < first)
        return fail(error, "\"%s\" is not a list of CPUs, such as 2, 0,2 or 4-7", whole);
    for (uint64_t cpu = first; cpu <= last; cpu++) {
        if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, allowed))
            return refuse_cpu(cpu, allowed, error);
        CPU_SET(cpu, cpus);
    }
    return true;
}

bool cpu_list_parse(const char *text, cpu_set_t *cpus, struct error *error)
{
    cpu_set_t allowed;
    CPU_ZERO(cpus);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return fail_errno(error, "can't tell which CPUs are available");
    OWNED char *copy = copy_text(text);
    bool ok = true;
    for (char *rest = copy; ok && rest;)
        ok = add_range(strsep(&rest, ","), &allowed, cpus, text, error);
    return ok;
}
