/* A program's own ledger: a record of one trial, or the table that `tare run` would print. */
#include <stdlib.h>
#include <tare/ledger.h>
#include <time.h>

#include "base/utf8.h"
#include "instruments/library.h"
#include "instruments/own_snapshot.h"
#include "os/clocks.h"
#include "os/files.h"
#include "os/self.h"
#include "probes/stage/stage_readings.h"
#include "probes/stage/stage_text.h"
#include "provenance/checkout.h"
#include "provenance/record_frame.h"
#include "provenance/stamp.h"

struct tare_ledger {
    struct provenance provenance; /* all that it points to lies in the members below */
    struct host host;
    struct snapshot_process texts;
    struct machine_facts machine;
    char corpus_sha256[SHA256_HEX_SIZE];
    char started_at[32];
    struct stage_amounts start;
};

static bool keep_text(tare_ledger *ledger, char **field, const char *text)
{
    *field = text && *text ? process_copy(&ledger->texts, text, strlen(text) + 1) : NULL;
    return *field || !text || !*text || library_fail(OUT_OF_MEMORY);
}

/* A privileged host's caller chooses its PATH, and git's configuration, which can run commands. */
static bool describe_checkout(tare_ledger *ledger, struct subject *subject)
{
    if (subject->revision || self_is_privileged())
        return true;
    struct buffer answer = {0};
    struct subject found = checkout_describe(NULL, &answer);
    subject->dirty = found.dirty;
    bool done = keep_text(ledger, &subject->revision, found.revision);
    buffer_free(&answer);
    return done;
}

static void describe_start(tare_ledger *ledger)
{
    ledger->machine = self_machine();
    ledger->host.os = ledger->machine.os;
    ledger->host.architecture = *ledger->machine.architecture ? ledger->machine.architecture : NULL;
    ledger->host.kernel = *ledger->machine.kernel ? ledger->machine.kernel : NULL;
    ledger->host.logical_cpus = ledger->machine.logical_cpus;
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)(unix_ns() / 1000000000)}, &parts) &&
        strftime(ledger->started_at, sizeof ledger->started_at, "%Y-%m-%dT%H:%M:%SZ", &parts))
        ledger->provenance.started_at = ledger->started_at;
    read_usage(&ledger->start);
    amounts_set(&ledger->start, STAGE_WALL, monotonic_ns());
}

static bool describe(tare_ledger *ledger, const tare_provenance *given)
{
    struct provenance *provenance = &ledger->provenance;
    struct corpus *corpus = &provenance->corpus;
    struct subject *subject = &provenance->subjects[SIDE_CANDIDATE];
    *provenance = (struct provenance){.tool = "libtare", .hosts = {&ledger->host, .count = 1}};
    *subject = (struct subject){.label = (char *)self_name(), .dirty = given->dirty};
    if (!keep_text(ledger, &provenance->profile, given->profile) ||
        !keep_text(ledger, &ledger->host.box, given->box) ||
        !keep_text(ledger, &corpus->name, given->corpus) ||
        !keep_text(ledger, &subject->revision, given->commit))
        return false;
    if (corpus->name && corpus_measure(corpus->name, &corpus->size_bytes, ledger->corpus_sha256))
        corpus->sha256 = ledger->corpus_sha256;
    else
        corpus->size_bytes = 0;
    provenance->stamp = (char *)provenance_stamp(provenance);
    if (given->require_measured && provenance_why_smoke(provenance))
        return library_fail("a measured ledger is required, but %s",
                            provenance_why_smoke(provenance));
    if (!describe_checkout(ledger, subject))
        return false;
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
    record_begin_outcome(json, NULL);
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
    record_begin(&json, "blocks");
    provenance_write(&json, &ledger->provenance);
    json_begin_array(&json, "trials");
    json_begin_object(&json, NULL);
    record_write_place(&json, "default", 1, SIDE_CANDIDATE, 1);
    write_outcome(&json, ledger, section);
    json_end_object(&json);
    json_end_array(&json);
    json_end_object(&json);
}

static void write_text(const tare_ledger *ledger, const struct stage_section *section,
                       struct buffer *out)
{
    buffer_append_printable(out, self_name());
    buffer_append_char(out, '\n');
    provenance_write_text(&ledger->provenance, out);
    stage_section_write_text(section, out);
}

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
    return done && own_text_write(&text, stream, "ledger");
}

bool tare_ledger_write_json(const tare_ledger *ledger, FILE *stream)
{
    return write_ledger(ledger, stream, write_json);
}

bool tare_ledger_write_text(const tare_ledger *ledger, FILE *stream)
{
    return write_ledger(ledger, stream, write_text);
}
