/* The facts about this machine that go into a record. */
#include "runner/prepare/host.h"

#include <stdio.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/text.h"

/* The value on the first line that has `key` before a colon. Reading no further matters,
   since the kernel may ask every CPU for its frequency. */
static char *cpu_fact(const char *key)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char *line = NULL;
    char *value = NULL;
    for (size_t size = 0; file && !value && getline(&line, &size, file) > 0;) {
        char *rest = line;
        if (text_equals(text_trim(strsep(&rest, ":")), key) && rest)
            value = copy_text(text_trim(rest));
    }
    free(line);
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
    char *maker = cpu_fact("CPU implementer");
    char *part = cpu_fact("CPU part");
    if (maker && part)
        model = format_text("implementer %s, part %s", maker, part);
    free(maker);
    free(part);
    return model;
}

static uint64_t configured(int name)
{
    long value = sysconf(name);
    return value > 0 ? (uint64_t)value : 0;
}

void host_describe(struct host *host, const char *folder)
{
    struct utsname system;
    if (uname(&system) == 0) {
        host->os = copy_text(text_equals(system.sysname, "Linux") ? "linux" : system.sysname);
        host->architecture = copy_text(system.machine);
        host->kernel = copy_text(system.release);
    }
    host->cpu_model = cpu_model();
    host->logical_cpus = configured(_SC_NPROCESSORS_ONLN);
    host->memory_bytes = configured(_SC_PHYS_PAGES) * configured(_SC_PAGESIZE);
    host->clock_ticks_per_second = configured(_SC_CLK_TCK);
    struct statvfs disk;
    if (statvfs(folder, &disk) == 0)
        host->disk_available_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
}
