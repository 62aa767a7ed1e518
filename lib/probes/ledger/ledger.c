/* A program's own ledger: a record of one trial, or the table that `tare run` would print. */
#include <errno.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <tare/ledger.h>
#include <time.h>
#include <unistd.h>

#include "base/utf8.h"
#include "instruments/library.h"
#include "instruments/own_snapshot.h"
#include "os/files.h"
#include "probes/ledger/ledger_facts.h"
#include "probes/stage/stage_readings.h"
#include "probes/stage/stage_wire.h"
#include "segment/segment.h"

struct tare_ledger {
    struct ledger_facts facts; /* its texts lie in the members below */
    struct snapshot_process texts;
    struct utsname system;
    char git_answer[GIT_ANSWER_SIZE];
    char corpus_sha256[SHA256_HEX_SIZE];
    char started_at[32];
    struct stage_amounts start;
};

static bool keep_text(tare_ledger *ledger, const char **field, const char *text)
{
    *field = text && *text ? process_copy_text(&ledger->texts, text) : NULL;
    return *field || !text || !*text || library_fail(OUT_OF_MEMORY);
}

static void describe_start(tare_ledger *ledger)
{
    struct ledger_facts *facts = &ledger->facts;
    if (uname(&ledger->system) == 0) {
        facts->os = "linux";
        facts->architecture = ledger->system.machine;
    }
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    facts->cpus = cpus > 0 ? (uint64_t)cpus : 0;
    time_t now = time(NULL);
    struct tm parts;
    if (gmtime_r(&now, &parts) &&
        strftime(ledger->started_at, sizeof ledger->started_at, "%Y-%m-%dT%H:%M:%SZ", &parts))
        facts->started_at = ledger->started_at;
    read_usage(&ledger->start);
    amounts_set(&ledger->start, STAGE_WALL, monotonic_ns());
}

static bool describe(tare_ledger *ledger, const tare_provenance *given)
{
    struct ledger_facts *facts = &ledger->facts;
    if (!keep_text(ledger, &facts->profile, given->profile) ||
        !keep_text(ledger, &facts->box, given->box) ||
        !keep_text(ledger, &facts->corpus, given->corpus) ||
        !keep_text(ledger, &facts->commit, given->commit))
        return false;
    facts->dirty = given->dirty;
    if (facts->corpus && corpus_measure(facts->corpus, &facts->corpus_bytes, ledger->corpus_sha256))
        facts->corpus_sha256 = ledger->corpus_sha256;
    else
        facts->corpus_bytes = 0;
    if (given->require_measured && ledger_why_smoke(facts))
        return library_fail("a measured ledger is required, but %s", ledger_why_smoke(facts));
    if (!facts->commit && ledger_ask_git(ledger->git_answer, &facts->dirty))
        facts->commit = ledger->git_answer;
    describe_start(ledger);
    return true;
}

tare_ledger *tare_ledger_new(const tare_provenance *provenance)
{
    own_allocations_begin();
    tare_ledger *ledger = calloc(1, sizeof *ledger);
    if (!ledger) {
        library_fail(OUT_OF_MEMORY);
    } else if (!describe(ledger, provenance ? provenance : &(tare_provenance){0})) {
        tare_ledger_free(ledger);
        ledger = NULL;
    }
    own_allocations_end();
    return ledger;
}

void tare_ledger_free(tare_ledger *ledger)
{
    if (!ledger)
        return;
    own_allocations_begin();
    process_free(&ledger->texts);
    free(ledger);
    own_allocations_end();
}

static void write_provenance(struct json_writer *json, const tare_ledger *ledger)
{
    const struct ledger_facts *facts = &ledger->facts;
    json_write_string(json, "tool", "libtare");
    json_write_optional_string(json, "started_at", facts->started_at);
    json_write_string(json, "stamp", ledger_stamp(facts));
    json_write_optional_string(json, "profile", facts->profile);
    if (facts->corpus) {
        json_begin_object(json, "corpus");
        json_write_string(json, "name", facts->corpus);
        if (facts->corpus_bytes)
            json_write_u64(json, "size_bytes", facts->corpus_bytes);
        json_write_optional_string(json, "sha256", facts->corpus_sha256);
        json_end_object(json);
    }
    json_begin_object(json, "candidate");
    json_write_string(json, "label", program_invocation_short_name);
    json_write_optional_string(json, "revision", facts->commit);
    if (facts->dirty)
        json_write_bool(json, "dirty", true);
    json_end_object(json);
    json_begin_object(json, "host");
    json_write_optional_string(json, "box", facts->box);
    json_write_optional_string(json, "os", facts->os);
    json_write_optional_string(json, "architecture", facts->architecture);
    json_write_optional_string(json, "kernel", facts->os ? ledger->system.release : NULL);
    if (facts->cpus)
        json_write_u64(json, "logical_cpus", facts->cpus);
    json_end_object(json);
}

/* Times are since the ledger was opened, and the peak is the process's. */
static void write_totals(struct json_writer *json, const tare_ledger *ledger,
                         const struct stage_section *section)
{
    struct stage_amounts now = {0};
    struct stage whole = {0};
    read_usage(&now);
    amounts_set(&now, STAGE_WALL, monotonic_ns());
    for (enum stage_figure figure = STAGE_WALL; figure <= STAGE_SYS; figure++)
        if (amounts_have(&now, figure))
            amounts_set(&whole.amounts, figure, now.values[figure] - ledger->start.values[figure]);
    tare_rss rss;
    uint64_t saved = stage_section_peak_rss(section);
    if (tare_rss_read(&rss))
        amounts_set(&whole.amounts, STAGE_PEAK_RSS,
                    rss.peak_bytes > saved ? rss.peak_bytes : saved);
    for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++)
        stage_write_figure(json, stage_figure_types[figure].name, &whole, figure);
}

static const char *key_for(struct buffer *key, const struct stage *stage, const char *ending)
{
    buffer_truncate(key, 0);
    buffer_printf(key, "stage.%s.%s", stage->name, ending);
    return buffer_text(key);
}

static void write_outcome(struct json_writer *json, const tare_ledger *ledger,
                          const struct stage_section *section)
{
    struct buffer key = {0};
    json_begin_object(json, "outcome");
    json_write_string(json, "status", "completed");
    json_begin_object(json, "values");
    write_totals(json, ledger, section);
    for (size_t i = 0; i < section->count; i++)
        for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++)
            stage_write_figure(json,
                               key_for(&key, &section->stages[i], stage_figure_types[figure].name),
                               &section->stages[i], figure);
    json_end_object(json);
    json_begin_object(json, "notes");
    for (size_t i = 0; i < section->count; i++) {
        struct stage_note notes[STAGE_NOTE_COUNT];
        stage_list_notes(&section->stages[i], notes);
        for (size_t j = 0; j < STAGE_NOTE_COUNT; j++)
            json_write_optional_string(json, key_for(&key, &section->stages[i], notes[j].name),
                                       notes[j].text);
    }
    json_end_object(json);
    json_end_object(json);
    json->out->failed |= key.failed;
    buffer_free(&key);
}

static void write_json(const tare_ledger *ledger, const struct stage_section *section,
                       struct buffer *out)
{
    struct json_writer json = {.out = out, .expand_depth = 5};
    json_begin_object(&json, NULL);
    json_write_string(&json, "format", "tare-record");
    json_write_u64(&json, "format_version", 1);
    json_write_string(&json, "design", "blocks");
    write_provenance(&json, ledger);
    json_begin_array(&json, "trials");
    json_begin_object(&json, NULL);
    json_write_string(&json, "cell", "default");
    json_write_u64(&json, "round", 1);
    json_write_string(&json, "side", "candidate");
    json_write_u64(&json, "order", 1);
    write_outcome(&json, ledger, section);
    json_end_object(&json);
    json_end_array(&json);
    json_end_object(&json);
    if (out->length && out->data[out->length - 1] != '\n')
        buffer_append_char(out, '\n');
}

static void write_text(const tare_ledger *ledger, const struct stage_section *section,
                       struct buffer *out)
{
    buffer_append_printable(out, program_invocation_short_name);
    buffer_append_char(out, '\n');
    ledger_facts_write(&ledger->facts, out);
    stage_section_write_text(section, out);
}

/* The stream's own buffer is the program's allocation, so the write is not bracketed. */
static bool write_ledger(const tare_ledger *ledger, FILE *stream, __typeof__(write_text) *render)
{
    if (!ledger || !stream)
        return ledger && library_fail("writing a ledger needs a stream");
    struct snapshot_process process = {0};
    struct buffer text = {0};
    own_allocations_begin();
    bool done = own_process_read(&process);
    const struct stage_section *section = process_section(&process, &stage_probe);
    if (done)
        render(ledger, section ? section : &(struct stage_section){0}, &text);
    process_free(&process);
    own_allocations_end();
    char reason[80];
    if (text.failed)
        done = library_fail(OUT_OF_MEMORY);
    if (done &&
        (fwrite(buffer_text(&text), 1, text.length, stream) != text.length || fflush(stream) != 0))
        done = library_fail("can't write the ledger: %s", errno_text(errno, reason, sizeof reason));
    own_allocations_begin();
    buffer_free(&text);
    own_allocations_end();
    return done;
}

bool tare_ledger_write_json(const tare_ledger *ledger, FILE *stream)
{
    return write_ledger(ledger, stream, write_json);
}

bool tare_ledger_write_text(const tare_ledger *ledger, FILE *stream)
{
    return write_ledger(ledger, stream, write_text);
}
