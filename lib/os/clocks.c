/* Linux's clocks. */
#include "os/clocks.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "os/files.h"

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

uint64_t coarse_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC_COARSE);
}

uint64_t unix_ns(void)
{
    return clock_ns(CLOCK_REALTIME);
}

bool monotonic_offset_ns(uint64_t *offset_ns)
{
    char text[128] = "";
    file_read_once("/proc/self/timens_offsets", text, sizeof text);
    char *rest = strstr(text, "monotonic");
    if (!rest)
        return false;
    *offset_ns = (uint64_t)strtoll(rest + strlen("monotonic"), &rest, 10) * 1000000000;
    *offset_ns += strtoull(rest, NULL, 10);
    return true;
}

bool kernel_trusts_cycles(void)
{
#if defined(__x86_64__)
    const char *wanted = "tsc\n";
#elif defined(__aarch64__)
    const char *wanted = "arch_sys_counter\n";
#else
    const char *wanted = "no clock source";
#endif
    char source[32];
    return file_read_once("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                          source, sizeof source) &&
           strcmp(source, wanted) == 0;
}
