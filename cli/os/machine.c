/* Facts about this machine. */
#include "os/machine.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "os/allowance.h"
#include "os/self.h"
#include "util/text.h"

/* The value on the first line that has `key` before a colon. Reading no further matters,
   since the kernel may ask every CPU for its frequency. */
static char *cpu_fact(const char *key)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    OWNED char *line = NULL;
    char *value = NULL;
    for (size_t size = 0; file && !value && getline(&line, &size, file) > 0;) {
        char *rest = line;
        if (text_equals(text_trim(strsep(&rest, ":")), key) && rest)
            value = copy_text(text_trim(rest));
    }
    if (file)
        (void)fclose(file);
    return value;
}

/* arm64 has no model name, only the numbers of the maker and the part. */
static char *cpu_model(void)
{
    char *model = cpu_fact("model name");
    if (model)
        return model;
    OWNED char *maker = cpu_fact("CPU implementer");
    OWNED char *part = cpu_fact("CPU part");
    return maker && part ? format_text("implementer %s, part %s", maker, part) : NULL;
}

static uint64_t configured(int name)
{
    long value = sysconf(name);
    return value > 0 ? (uint64_t)value : 0;
}

struct host machine_describe(const char *folder)
{
    struct machine_facts facts = self_machine();
    struct allowance allowed = allowance_read();
    uint64_t memory_bytes = configured(_SC_PHYS_PAGES) * configured(_SC_PAGESIZE);
    struct statvfs disk;
    uint64_t free_bytes = statvfs(folder, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
    return (struct host){.os = copy_text(facts.os),
                         .architecture = copy_text(facts.architecture),
                         .kernel = copy_text(facts.kernel),
                         .cpu_model = cpu_model(),
                         .logical_cpus = MIN(facts.logical_cpus, allowed.cpus),
                         .memory_bytes = MIN(memory_bytes, allowed.memory_bytes),
                         .disk_available_bytes = free_bytes,
                         .clock_ticks_per_second = machine_ticks_per_second()};
}

uint64_t machine_ticks_per_second(void)
{
    return configured(_SC_CLK_TCK);
}
