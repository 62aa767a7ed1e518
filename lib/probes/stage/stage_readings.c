/* What the kernel says of this process. */
#include "probes/stage/stage_readings.h"

#include <tare/stage.h>

#include "instruments/library.h"
#include "instruments/probe_record.h"
#include "os/segment_folder.h"
#include "os/self.h"
#include "probes/stage/stage_wire.h"
#include "segment/segment.h"

enum reset_choice { RESET_AS_ENVIRONMENT_SAYS, RESET_ALLOWED, RESET_DENIED };

static enum reset_choice reset_choice;

/* The readings show in the very counts that they read. A forked child's counts start anew. */
static struct {
    uint64_t read_bytes, written_bytes;
} own_io;

static uint64_t process_key;

bool read_rss(tare_rss *rss)
{
    return self_read_rss(rss, &own_io.read_bytes);
}

bool tare_rss_read(tare_rss *rss)
{
    if (!rss)
        return library_fail("tare_rss_read needs a place for the result");
    HOLD_LOCK(stages);
    return read_rss(rss) || library_fail("the system does not give the resident set");
}

void read_io(struct stage_amounts *totals)
{
    /* The file does not yet count the read that fetches it. */
    uint64_t own_read = own_io.read_bytes;
    uint64_t read_bytes;
    uint64_t written_bytes;
    if (self_read_io(&read_bytes, &written_bytes, &own_io.read_bytes)) {
        amounts_set(totals, STAGE_READ, saturating_subtract(read_bytes, own_read));
        amounts_set(totals, STAGE_WRITTEN,
                    saturating_subtract(written_bytes, own_io.written_bytes));
    }
}

void read_usage(struct stage_amounts *totals)
{
    struct self_usage usage;
    if (!self_read_usage(&usage))
        return;
    amounts_set(totals, STAGE_USER, usage.user_ns);
    amounts_set(totals, STAGE_SYS, usage.sys_ns);
    amounts_set(totals, STAGE_CPU, usage.user_ns + usage.sys_ns);
    amounts_set(totals, STAGE_MAJOR_FAULTS, usage.major_faults);
    amounts_set(totals, STAGE_MINOR_FAULTS, usage.minor_faults);
    amounts_set(totals, STAGE_BLOCK_IN, usage.block_in);
    amounts_set(totals, STAGE_BLOCK_OUT, usage.block_out);
    amounts_set(totals, STAGE_CONTEXT_SWITCHES, usage.context_switches);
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
    HOLD_LOCK(stages);
    reset_choice = allowed ? RESET_ALLOWED : RESET_DENIED;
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
    return self_reset_peak_rss(&own_io.written_bytes);
}
