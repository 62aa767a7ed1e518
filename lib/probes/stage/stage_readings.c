/* What the kernel says of this process. No descriptor is kept, since a host may close them. */
#include "probes/stage/stage_readings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <tare/stage.h>
#include <unistd.h>

#include "instruments/library.h"
#include "instruments/probe_record.h"
#include "probes/stage/stage_wire.h"
#include "segment/folder.h"
#include "segment/segment.h"

enum reset_choice { RESET_AS_ENVIRONMENT_SAYS, RESET_ALLOWED, RESET_DENIED };

static enum reset_choice reset_choice;

/* The readings show in the very counts that they read. A forked child's counts start anew. */
static struct {
    uint64_t read_bytes, written_bytes;
} own_io;

static uint64_t process_key;

/* These files come whole in one read. */
static bool read_proc(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, size - 1);
    close(file);
    if (length <= 0)
        return false;
    text[length] = '\0';
    own_io.read_bytes += (uint64_t)length;
    return true;
}

static bool find_field(const char *text, const char *label, uint64_t scale, uint64_t *value)
{
    const char *found = strstr(text, label);
    if (!found || !strchr(found + strlen(label), '\n'))
        return false;
    *value = strtoull(found + strlen(label), NULL, 10) * scale;
    return true;
}

bool read_rss(tare_rss *rss)
{
    char text[4096];
    return read_proc("/proc/self/status", text, sizeof text) &&
           find_field(text, "\nVmHWM:", 1024, &rss->peak_bytes) &&
           find_field(text, "\nVmRSS:", 1024, &rss->total_bytes) &&
           find_field(text, "\nRssAnon:", 1024, &rss->anon_bytes) &&
           find_field(text, "\nRssFile:", 1024, &rss->file_bytes) &&
           find_field(text, "\nRssShmem:", 1024, &rss->shmem_bytes);
}

bool tare_rss_read(tare_rss *rss)
{
    if (!rss)
        return library_fail("tare_rss_read needs a place for the result");
    stages_lock();
    bool known = read_rss(rss);
    stages_unlock();
    return known || library_fail("/proc/self/status does not give the resident set");
}

void read_io(struct stage_amounts *totals)
{
    /* The file does not yet count the read that fetches it. */
    uint64_t own_read = own_io.read_bytes;
    char text[512];
    uint64_t read_bytes;
    uint64_t written_bytes;
    if (read_proc("/proc/self/io", text, sizeof text) &&
        find_field(text, "rchar:", 1, &read_bytes) &&
        find_field(text, "wchar:", 1, &written_bytes)) {
        amounts_set(totals, STAGE_READ, saturating_subtract(read_bytes, own_read));
        amounts_set(totals, STAGE_WRITTEN,
                    saturating_subtract(written_bytes, own_io.written_bytes));
    }
}

static uint64_t to_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

/* /proc/self/io can't leave out the children that were waited for, so nothing else does. */
void read_usage(struct stage_amounts *totals)
{
    struct rusage own;
    struct rusage children;
    if (getrusage(RUSAGE_CHILDREN, &children) != 0 || getrusage(RUSAGE_SELF, &own) != 0)
        return;
    uint64_t user_ns = to_ns(own.ru_utime) + to_ns(children.ru_utime);
    uint64_t sys_ns = to_ns(own.ru_stime) + to_ns(children.ru_stime);
    amounts_set(totals, STAGE_USER, user_ns);
    amounts_set(totals, STAGE_SYS, sys_ns);
    amounts_set(totals, STAGE_CPU, user_ns + sys_ns);
#define BOTH(field) ((uint64_t)own.field + (uint64_t)children.field)
    amounts_set(totals, STAGE_MAJOR_FAULTS, BOTH(ru_majflt));
    amounts_set(totals, STAGE_MINOR_FAULTS, BOTH(ru_minflt));
    amounts_set(totals, STAGE_BLOCK_IN, BOTH(ru_inblock));
    amounts_set(totals, STAGE_BLOCK_OUT, BOTH(ru_oublock));
    amounts_set(totals, STAGE_CONTEXT_SWITCHES, BOTH(ru_nvcsw) + BOTH(ru_nivcsw));
#undef BOTH
}

static uint64_t *process_words(void)
{
    static struct probe_record_type type = {
        .probe = STAGE_PROBE_NAME, .part = STAGE_PART_PROCESS, .word_count = STAGE_PROCESS_WORDS};
    if (!process_key)
        process_key = probe_record_new(&type, "process");
    return probe_record_shared_words(process_key);
}

void publish_own_io(void)
{
    uint64_t *words = process_words();
    if (!words)
        return;
    STORE_RELEASE(&words[STAGE_OWN_READ_WORD], own_io.read_bytes);
    STORE_RELEASE(&words[STAGE_OWN_WRITTEN_WORD], own_io.written_bytes);
}

void own_io_forget(void)
{
    own_io.read_bytes = own_io.written_bytes = 0;
}

void tare_stage_allow_peak_reset(bool allowed)
{
    stages_lock();
    reset_choice = allowed ? RESET_ALLOWED : RESET_DENIED;
    stages_unlock();
}

/* A runner gives its folder in place of 1. A process that leaves no segment there must not reset
   the mark, since the runner could not put the whole peak together again. */
static bool environment_allows_reset(void)
{
    const char *wanted = setting_text("TARE_RESET_PEAK");
    if (!wanted || *wanted != '/')
        return setting_is_on("TARE_RESET_PEAK");
    if (!process_words() || !library_lock())
        return false;
    struct file_problem problem = segment_problem();
    bool is_there = !problem.what && strcmp(problem.folder, wanted) == 0;
    library_unlock();
    return is_there;
}

bool reset_peak_rss(uint64_t mark)
{
    bool allowed = reset_choice == RESET_AS_ENVIRONMENT_SAYS ? environment_allows_reset()
                                                             : reset_choice == RESET_ALLOWED;
    uint64_t *words = allowed ? process_words() : NULL;
    if (!words)
        return false;
    if (mark > LOAD_RELAXED(&words[STAGE_SAVED_PEAK_WORD]))
        STORE_RELEASE(&words[STAGE_SAVED_PEAK_WORD], mark);
    int file = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool done = write(file, "5", 1) == 1;
    close(file);
    own_io.written_bytes += done;
    return done;
}
