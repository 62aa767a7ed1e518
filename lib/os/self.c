/* This process as Linux sees it. */
#include "os/self.h"

#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "os/clocks.h"
#include "os/files.h"

uint64_t self_pid(void)
{
    return (uint64_t)getpid();
}

const char *self_name(void)
{
    return program_invocation_short_name;
}

uint64_t self_pid_namespace(void)
{
    struct stat namespace;
    return stat("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0;
}

bool self_is_privileged(void)
{
    return getauxval(AT_SECURE) != 0;
}

void random_words(uint64_t words[2])
{
    if (getrandom(words, 16, GRND_NONBLOCK) == 16)
        return;
    words[0] = unix_ns() ^ (uintptr_t)words << 16;
    words[1] = monotonic_ns() ^ self_pid() << 40;
}

static bool find_field(const char *text, const char *label, uint64_t scale, uint64_t *value)
{
    const char *found = strstr(text, label);
    if (!found || !strchr(found + strlen(label), '\n'))
        return false;
    *value = strtoull(found + strlen(label), NULL, 10) * scale;
    return true;
}

bool self_read_rss(tare_rss *rss, uint64_t *cost)
{
    char text[4096] = "";
    *cost += file_read_once("/proc/self/status", text, sizeof text);
    return find_field(text, "\nVmHWM:", 1024, &rss->peak_bytes) &&
           find_field(text, "\nVmRSS:", 1024, &rss->total_bytes) &&
           find_field(text, "\nRssAnon:", 1024, &rss->anon_bytes) &&
           find_field(text, "\nRssFile:", 1024, &rss->file_bytes) &&
           find_field(text, "\nRssShmem:", 1024, &rss->shmem_bytes);
}

bool self_read_io(uint64_t *read_bytes, uint64_t *written_bytes, uint64_t *cost)
{
    char text[512] = "";
    *cost += file_read_once("/proc/self/io", text, sizeof text);
    return find_field(text, "rchar:", 1, read_bytes) &&
           find_field(text, "wchar:", 1, written_bytes);
}

bool self_reset_peak_rss(uint64_t *cost)
{
    bool done = file_append_once("/proc/self/clear_refs", "5", 1) == 1;
    *cost += done;
    return done;
}

static uint64_t to_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

bool self_read_usage(struct self_usage *usage)
{
    struct rusage own;
    struct rusage children;
    if (getrusage(RUSAGE_CHILDREN, &children) != 0 || getrusage(RUSAGE_SELF, &own) != 0)
        return false;
#define BOTH(field) ((uint64_t)own.field + (uint64_t)children.field)
    *usage = (struct self_usage){
        .user_ns = to_ns(own.ru_utime) + to_ns(children.ru_utime),
        .sys_ns = to_ns(own.ru_stime) + to_ns(children.ru_stime),
        .major_faults = BOTH(ru_majflt),
        .minor_faults = BOTH(ru_minflt),
        .block_in = BOTH(ru_inblock),
        .block_out = BOTH(ru_oublock),
        .context_switches = BOTH(ru_nvcsw) + BOTH(ru_nivcsw),
    };
#undef BOTH
    return true;
}

/* Under another allocator glibc's has no arena, not even after a malloc. */
static bool has_go_note(const char *notes, size_t size)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) + 4 <= size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        if (note->n_namesz >= 3 && memcmp(note + 1, "Go", 3) == 0)
            return true;
        at += sizeof *note + (note->n_namesz + 3UL) / 4 * 4 + (note->n_descsz + 3UL) / 4 * 4;
    }
    return false;
}

/* The first object is the program. */
static int look_for_go(struct dl_phdr_info *program, size_t size, void *found)
{
    (void)size;
    for (const ElfW(Phdr) *part = program->dlpi_phdr;
         part < program->dlpi_phdr + program->dlpi_phnum; part++) {
        const char *start = (char *)(program->dlpi_addr + part->p_vaddr); // NOLINT(*-int-to-ptr)
        if (part->p_type == PT_NOTE && has_go_note(start, part->p_memsz))
            *(bool *)found = true;
    }
    return 1;
}

bool self_is_go(void)
{
    bool is_go = false;
    dl_iterate_phdr(look_for_go, &is_go);
    return is_go;
}

bool self_read_allocator(uint64_t *held_bytes)
{
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
    struct mallinfo2 info = mallinfo2();
    if (info.arena == 0) {
        void *volatile block = malloc(1);
        free(block);
        info = mallinfo2();
    }
    *held_bytes = info.uordblks + info.hblkhd;
    return info.arena != 0;
#else
    (void)held_bytes;
    return false;
#endif
}

struct machine_facts self_machine(void)
{
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    struct machine_facts machine = {.os = "linux", .logical_cpus = cpus > 0 ? (uint64_t)cpus : 0};
    struct utsname system;
    if (uname(&system) == 0) {
        snprintf(machine.architecture, sizeof machine.architecture, "%s", system.machine);
        snprintf(machine.kernel, sizeof machine.kernel, "%s", system.release);
    }
    return machine;
}
