/* The stage calls: names, handles, and each name's totals in the segment. */
#include <inttypes.h>
#include <tare/stage.h>

#include "base/name_table.h"
#include "base/utf8.h"
#include "instruments/library.h"
#include "instruments/probe_record.h"
#include "os/files.h"
#include "os/self.h"
#include "os/settings.h"
#include "probes/stage/stage_run.h"
#include "probes/stage/stage_wire.h"
#include "segment/segment.h"

/* A handle is a serial number above the index of its name. */
enum { NAME_BITS = 12, STAGE_LIMIT = 1 << NAME_BITS, RECENT_RUNS = 16, NOTES_LIMIT = 4095 };

struct named_stage {
    struct stage totals;
    struct buffer notes, hot_operation;
    uint64_t key;
    /* What a correction takes back out of the totals. */
    struct ended_run {
        uint64_t id, items, output_bytes;
    } recent[RECENT_RUNS];
};

static struct {
    struct name_table names;
    VECTOR(struct named_stage) stages;
    struct stage_run *open;
    uint64_t last_serial, last_thread;
    struct buffer scratch;
} all;

static THREAD_LOCAL uint64_t thread_number;

static struct named_stage *stage_of(uint64_t id)
{
    return &all.stages.items[id % STAGE_LIMIT];
}

static struct buffer *clear(struct buffer *buffer)
{
    if (buffer->failed)
        buffer_free(buffer);
    buffer_truncate(buffer, 0);
    return buffer;
}

static bool publish(struct named_stage *stage)
{
    stage->totals.notes = stage->notes.data;
    stage->totals.hot_operation = stage->hot_operation.data;
    stage_encode(&stage->totals, clear(&all.scratch));
    if (!all.scratch.failed)
        return probe_record_publish(stage->key, all.scratch.data, all.scratch.length);
    segment_flag(SEGMENT_LOST_DATA);
    return library_fail(OUT_OF_MEMORY);
}

static bool build_full_name(const char *name, struct buffer *full)
{
    const char *fault = stage_name_fault(name);
    if (fault)
        return library_fail("a stage's name %s", fault);
    const struct stage_run *outer = all.open;
    while (outer && outer->thread != thread_number)
        outer = outer->older;
    if (outer) {
        buffer_append_text(full, stage_of(outer->id)->totals.name);
        buffer_append_char(full, '/');
    }
    buffer_append_text(full, name);
    if (full->length > STAGE_FULL_NAME_LIMIT)
        return library_fail("stage \"%.60s\" is nested too deeply; is an outer one never ended?",
                            name);
    return !full->failed || library_fail(OUT_OF_MEMORY);
}

static struct named_stage *find_or_add(const struct buffer *name)
{
    static struct probe_record_type type = {
        .probe = STAGE_PROBE_NAME, .part = STAGE_PART_NAME, .word_count = 1};
    size_t index = name_table_find(&all.names, name->data, name->length);
    if (index != NAME_NOT_FOUND)
        return &all.stages.items[index];
    if (all.stages.count == STAGE_LIMIT) {
        library_fail("a process has at most %d names of stages", STAGE_LIMIT);
        return NULL;
    }
    uint64_t key = probe_record_new(&type, name->data);
    struct named_stage *stage = key ? vector_try_push(&all.stages) : NULL;
    index = stage ? name_table_add(&all.names, name->data, name->length) : NAME_NOT_FOUND;
    if (index == NAME_NOT_FOUND) {
        all.stages.count -= stage != NULL;
        probe_record_remove(key);
        library_fail(OUT_OF_MEMORY);
        return NULL;
    }
    stage->key = key;
    stage->totals.name = all.names.entries.items[index].name;
    return stage;
}

static uint64_t begin_run(const char *name)
{
    if (!thread_number)
        thread_number = ++all.last_thread;
    struct named_stage *stage =
        build_full_name(name, clear(&all.scratch)) ? find_or_add(&all.scratch) : NULL;
    if (!stage)
        return 0;
    struct stage_run *run = calloc(1, sizeof *run);
    if (!run)
        return library_fail(OUT_OF_MEMORY);
    run->id = ++all.last_serial << NAME_BITS | (uint64_t)(stage - all.stages.items);
    run->thread = thread_number;
    run->older = all.open;
    all.open = run;
    stage->totals.running++;
    stage->totals.began_ns = monotonic_ns();
    (void)publish(stage);
    stage_run_start(run);
    return run->id;
}

tare_stage tare_stage_begin(const char *name)
{
    stages_lock();
    tare_stage stage = {begin_run(name)};
    stages_unlock();
    return stage;
}

/* Where the list of open runs holds it; that place holds NULL if it is not open. */
static struct stage_run **find_open(uint64_t id)
{
    struct stage_run **place = &all.open;
    while (*place && (*place)->id != id)
        place = &(*place)->older;
    return place;
}

static struct ended_run *find_ended(uint64_t id)
{
    for (size_t i = 0; id % STAGE_LIMIT < all.stages.count && i < RECENT_RUNS; i++)
        if (stage_of(id)->recent[i].id == id)
            return &stage_of(id)->recent[i];
    return NULL;
}

/* A failed begin has left its own message. */
static bool check_known(tare_stage stage)
{
    return stage.id &&
           (*find_open(stage.id) || find_ended(stage.id) ||
            library_fail("that run of a stage is another process's, or no longer among the "
                         "latest %d of its name",
                         RECENT_RUNS));
}

static bool check_open(tare_stage stage)
{
    return check_known(stage) &&
           (*find_open(stage.id) ||
            library_fail("stage \"%.60s\" has ended already", stage_of(stage.id)->totals.name));
}

/* For `tare run --profile`, which sorts perf's samples into stages by these times. */
static void log_run(const char *name, uint64_t began_ns, uint64_t ended_ns)
{
    const char *path = setting_text("TARE_STAGE_LOG");
    if (!path)
        return;
    buffer_printf(clear(&all.scratch), "%" PRIu64 " %" PRIu64 " %" PRIu64 " %s\n", self_pid(),
                  began_ns, ended_ns, name);
    if (file_append_once(path, buffer_text(&all.scratch), all.scratch.length) < 0)
        segment_flag(SEGMENT_LOST_DATA);
}

/* A run that did not raise the RSS mark may have peaked anywhere below it, so the peak of its
   name's other runs no longer stands for all. The slack is the noise in the kernel's counts. */
static void doubt_peak(struct stage_amounts *totals, const struct stage_run *run)
{
    enum { SLACK = 1 << 20 };
    uint64_t *peak = &totals->values[STAGE_PEAK_RSS];
    if (run->peak_rss_bytes || !amounts_have(totals, STAGE_PEAK_RSS))
        return;
    if (run->rss_mark > *peak + SLACK) {
        totals->known &= ~(UINT64_C(1) << STAGE_PEAK_RSS);
        *peak = 0;
    } else if (totals->values[STAGE_RSS] > *peak) {
        *peak = totals->values[STAGE_RSS];
    }
}

static bool end_run(struct stage_run **place, uint64_t items, uint64_t ended_ns)
{
    struct stage_run *run = *place;
    struct named_stage *stage = stage_of(run->id);
    if (items || !amounts_have(&run->given, STAGE_ITEMS))
        amounts_set(&run->given, STAGE_ITEMS, items);
    struct stage cost = {0};
    stage_run_finish(run, all.open, ended_ns, &cost);
    stage->recent[stage->totals.amounts.values[STAGE_RUNS] % RECENT_RUNS] = (struct ended_run){
        run->id, cost.amounts.values[STAGE_ITEMS], cost.amounts.values[STAGE_OUTPUT]};
    if (!stage_add_runs(&stage->totals, &cost))
        segment_flag(SEGMENT_LOST_DATA);
    doubt_peak(&stage->totals.amounts, run);
    stage->totals.running--;
    log_run(stage->totals.name, run->start.values[STAGE_WALL], ended_ns);
    distribution_free(&cost.syncs);
    distribution_free(&cost.hot);
    *place = run->older;
    stage_run_free(run);
    return publish(stage);
}

bool tare_stage_end(tare_stage stage, uint64_t items)
{
    uint64_t ended_ns = monotonic_ns();
    stages_lock();
    bool done = check_open(stage) && end_run(find_open(stage.id), items, ended_ns);
    stages_unlock();
    return done;
}

static bool correct(uint64_t id, enum stage_figure figure, uint64_t value)
{
    struct stage_run *run = *find_open(id);
    if (run) {
        amounts_set(&run->given, figure, value);
        return true;
    }
    struct ended_run *ended = find_ended(id);
    uint64_t *old = figure == STAGE_ITEMS ? &ended->items : &ended->output_bytes;
    struct stage_amounts *totals = &stage_of(id)->totals.amounts;
    amounts_set(totals, figure,
                saturating_add(saturating_subtract(totals->values[figure], *old), value));
    *old = value;
    return publish(stage_of(id));
}

static bool set_figure(tare_stage stage, enum stage_figure figure, uint64_t value)
{
    stages_lock();
    bool done = check_known(stage) && correct(stage.id, figure, value);
    stages_unlock();
    return done;
}

bool tare_stage_set_items(tare_stage stage, uint64_t items)
{
    return set_figure(stage, STAGE_ITEMS, items);
}

bool tare_stage_set_output(tare_stage stage, uint64_t bytes)
{
    return set_figure(stage, STAGE_OUTPUT, bytes);
}

static bool write_note(struct named_stage *stage, const char *note, bool adds)
{
    size_t kept = adds ? stage->notes.length : 0;
    const char *gap = kept ? "; " : "";
    if (adds && strstr(buffer_text(&stage->notes), note))
        return true;
    if (kept + strlen(gap) + strnlen(note, NOTES_LIMIT + 1) > NOTES_LIMIT)
        return library_fail("a stage's notes have at most %d bytes", NOTES_LIMIT);
    buffer_append_text(adds ? &stage->notes : clear(&stage->notes), gap);
    buffer_append_valid_utf8(&stage->notes, note, strlen(note));
    return publish(stage);
}

static bool change_notes(tare_stage stage, const char *note, bool adds)
{
    stages_lock();
    bool done = check_known(stage) && write_note(stage_of(stage.id), note ? note : "", adds);
    stages_unlock();
    return done;
}

bool tare_stage_set_notes(tare_stage stage, const char *notes)
{
    return change_notes(stage, notes, false);
}

bool tare_stage_add_note(tare_stage stage, const char *note)
{
    return change_notes(stage, note, true);
}

static bool watch(struct stage_run *run, tare_timer timer)
{
    struct distribution so_far = {0};
    if (!read_timer(timer.id, &so_far, clear(&all.scratch)))
        return library_fail("a stage can watch only a timer that exists");
    distribution_free(&run->hot_at_start);
    run->hot_at_start = so_far;
    run->hot_key = timer.id;
    buffer_append_text(clear(&stage_of(run->id)->hot_operation), buffer_text(&all.scratch));
    return true;
}

bool tare_stage_watch(tare_stage stage, tare_timer timer)
{
    stages_lock();
    bool done = check_open(stage) && watch(*find_open(stage.id), timer);
    stages_unlock();
    return done;
}

static void add_to(struct stage_amounts *amounts, enum stage_figure figure, uint64_t amount)
{
    amounts_set(amounts, figure, saturating_add(amounts->values[figure], amount));
}

bool tare_stage_add_collector(tare_stage stage, uint64_t collections, uint64_t pause_ns,
                              uint64_t cpu_ns)
{
    stages_lock();
    bool done = check_known(stage);
    if (done) {
        struct stage_run *run = *find_open(stage.id);
        struct stage_amounts *amounts = run ? &run->given : &stage_of(stage.id)->totals.amounts;
        add_to(amounts, STAGE_GC_COLLECTIONS, collections);
        add_to(amounts, STAGE_GC_PAUSE, pause_ns);
        add_to(amounts, STAGE_GC_CPU, cpu_ns);
        done = run || publish(stage_of(stage.id));
    }
    stages_unlock();
    return done;
}

/* The names stay, since the child has their records; those hold nothing until it publishes. */
void stages_forget(void)
{
    while (all.open) {
        struct stage_run *run = all.open;
        all.open = run->older;
        stage_run_free(run);
    }
    VECTOR_EACH (stage, &all.stages) {
        distribution_free(&stage->totals.syncs);
        distribution_free(&stage->totals.hot);
        buffer_free(&stage->notes);
        buffer_free(&stage->hot_operation);
        *stage = (struct named_stage){.totals.name = stage->totals.name, .key = stage->key};
    }
}
