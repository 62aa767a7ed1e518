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

static bool build_full_name(uint64_t outer, const char *name, struct buffer *full)
{
    const char *fault = stage_name_fault(name);
    if (fault)
        return library_fail("a stage's name %s", fault);
    if (outer && outer % STAGE_LIMIT >= all.stages.count)
        return library_fail("a stage's parent must be a stage of this process");
    if (outer) {
        buffer_append_text(full, stage_of(outer)->totals.name);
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

static tare_stage begin_run(uint64_t outer, const char *name, uint64_t thread)
{
    struct named_stage *stage =
        build_full_name(outer, name, clear(&all.scratch)) ? find_or_add(&all.scratch) : NULL;
    struct stage_run *run = stage ? calloc(1, sizeof *run) : NULL;
    if (stage && !run)
        library_fail(OUT_OF_MEMORY);
    if (!run)
        return (tare_stage){0};
    run->id = ++all.last_serial << NAME_BITS | (uint64_t)(stage - all.stages.items);
    run->thread = thread;
    run->older = all.open;
    all.open = run;
    stage->totals.running++;
    stage->totals.began_ns = monotonic_ns();
    (void)publish(stage);
    stage_run_start(run);
    return (tare_stage){run->id};
}

tare_stage tare_stage_begin(const char *name)
{
    HOLD_LOCK(stages);
    if (!thread_number)
        thread_number = ++all.last_thread;
    const struct stage_run *outer = all.open;
    while (outer && outer->thread != thread_number)
        outer = outer->older;
    return begin_run(outer ? outer->id : 0, name, thread_number);
}

tare_stage tare_stage_begin_under(tare_stage parent, const char *name)
{
    HOLD_LOCK(stages);
    return begin_run(parent.id, name, 0);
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
static bool check_known(uint64_t id)
{
    return id && (*find_open(id) || find_ended(id) ||
                  library_fail("that run of a stage is another process's, or no longer among the "
                               "latest %d of its name",
                               RECENT_RUNS));
}

static bool check_open(uint64_t id)
{
    return check_known(id) && (*find_open(id) || library_fail("stage \"%.60s\" has ended already",
                                                              stage_of(id)->totals.name));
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

bool tare_stage_end(tare_stage stage, uint64_t items)
{
    uint64_t ended_ns = monotonic_ns();
    HOLD_LOCK(stages);
    if (!check_open(stage.id))
        return false;
    struct stage_run **place = find_open(stage.id);
    struct stage_run *run = *place;
    struct named_stage *named = stage_of(run->id);
    if (items || !amounts_have(&run->given, STAGE_ITEMS))
        amounts_set(&run->given, STAGE_ITEMS, items);
    struct stage cost = {0};
    stage_run_finish(run, all.open, ended_ns, &cost);
    named->recent[named->totals.amounts.values[STAGE_RUNS] % RECENT_RUNS] = (struct ended_run){
        run->id, cost.amounts.values[STAGE_ITEMS], cost.amounts.values[STAGE_OUTPUT]};
    if (!stage_add_runs(&named->totals, &cost))
        segment_flag(SEGMENT_LOST_DATA);
    doubt_peak(&named->totals.amounts, run);
    named->totals.running--;
    log_run(named->totals.name, run->start.values[STAGE_WALL], ended_ns);
    distribution_free(&cost.syncs);
    distribution_free(&cost.hot);
    *place = run->older;
    stage_run_free(run);
    return publish(named);
}

static bool set_figure(uint64_t id, enum stage_figure figure, uint64_t value)
{
    HOLD_LOCK(stages);
    if (!check_known(id))
        return false;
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

bool tare_stage_set_items(tare_stage stage, uint64_t items)
{
    return set_figure(stage.id, STAGE_ITEMS, items);
}

bool tare_stage_set_output(tare_stage stage, uint64_t bytes)
{
    return set_figure(stage.id, STAGE_OUTPUT, bytes);
}

static bool write_note(uint64_t id, const char *note, bool adds)
{
    HOLD_LOCK(stages);
    if (!check_known(id))
        return false;
    struct named_stage *stage = stage_of(id);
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

bool tare_stage_set_notes(tare_stage stage, const char *notes)
{
    return write_note(stage.id, notes ? notes : "", false);
}

bool tare_stage_add_note(tare_stage stage, const char *note)
{
    return write_note(stage.id, note ? note : "", true);
}

bool tare_stage_watch(tare_stage stage, tare_timer timer)
{
    HOLD_LOCK(stages);
    if (!check_open(stage.id))
        return false;
    struct stage_run *run = *find_open(stage.id);
    struct distribution so_far = {0};
    if (!read_timer(timer.id, &so_far, clear(&all.scratch)))
        return library_fail("a stage can watch only a timer that exists");
    distribution_free(&run->hot_at_start);
    run->hot_at_start = so_far;
    run->hot_key = timer.id;
    buffer_append_text(clear(&stage_of(run->id)->hot_operation), buffer_text(&all.scratch));
    return true;
}

static void add_to(struct stage_amounts *amounts, enum stage_figure figure, uint64_t amount)
{
    amounts_set(amounts, figure, saturating_add(amounts->values[figure], amount));
}

bool tare_stage_add_collector(tare_stage stage, uint64_t collections, uint64_t pause_ns,
                              uint64_t cpu_ns)
{
    HOLD_LOCK(stages);
    if (!check_known(stage.id))
        return false;
    struct stage_run *run = *find_open(stage.id);
    struct stage_amounts *amounts = run ? &run->given : &stage_of(stage.id)->totals.amounts;
    add_to(amounts, STAGE_GC_COLLECTIONS, collections);
    add_to(amounts, STAGE_GC_PAUSE, pause_ns);
    add_to(amounts, STAGE_GC_CPU, cpu_ns);
    return run || publish(stage_of(stage.id));
}

bool tare_stage_set_heap(tare_stage stage, tare_heap_figure figure, uint64_t value)
{
    static const enum stage_figure figures[] = {STAGE_ALLOCS, STAGE_ALLOC_BYTES, STAGE_HELD_HEAP,
                                                STAGE_PEAK_HEAP, STAGE_PEAK_HEAP};
    HOLD_LOCK(stages);
    if ((unsigned)figure >= COUNT_OF(figures))
        return library_fail("%d is not a tare_heap_figure", (int)figure);
    struct stage_run *run = *find_open(stage.id);
    if (!run)
        return check_open(stage.id); /* which says why not */
    amounts_set(&run->given, figures[figure], value);
    if (figures[figure] == STAGE_PEAK_HEAP)
        run->given_peak_is_sampled = figure == TARE_HEAP_SAMPLED_PEAK_BYTES;
    run->heap_source = HEAP_UNKNOWN;
    run->start.known &= ~(UINT64_C(1) << STAGE_ALLOCS | UINT64_C(1) << STAGE_ALLOC_BYTES);
    return true;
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
